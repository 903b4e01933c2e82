package dev.backfill.time;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A set of instants, kept as the fewest windows, in order. */
public final class Windows {
  public static final Windows NONE = of(List.of());
  public static final Windows ALL = of(List.of(Window.ALL));

  private final NavigableMap<Instant, Window> byStart = new TreeMap<>();

  private Windows() {}

  public static Windows of(Collection<Window> windows) {
    Windows merged = new Windows();
    Window open = null;
    for (Window next : windows.stream().sorted(Comparator.comparing(Window::start)).toList()) {
      if (next.start().isBefore(next.end())) {
        open = open != null && !next.start().isAfter(open.end()) ? open.span(next) : next;
        merged.byStart.put(open.start(), open);
      }
    }
    return merged;
  }

  public static Windows covering(Collection<Partition> partitions) {
    return of(partitions.stream().map(Partition::window).toList());
  }

  public List<Window> list() {
    return List.copyOf(byStart.values());
  }

  public boolean isEmpty() {
    return byStart.isEmpty();
  }

  public Windows plus(Windows other) {
    return other.isEmpty()
        ? this
        : of(Stream.concat(list().stream(), other.list().stream()).toList());
  }

  public Windows intersect(Windows other) {
    List<Window> shared = new ArrayList<>();
    for (Window mine : byStart.values()) {
      Instant from = requireNonNullElse(other.byStart.floorKey(mine.start()), mine.start());
      for (Window theirs : other.byStart.subMap(from, mine.end()).values()) {
        mine.intersect(theirs).ifPresent(shared::add);
      }
    }
    return of(shared);
  }

  public boolean overlaps(Window window) {
    Map.Entry<Instant, Window> last = byStart.lowerEntry(window.end());
    return last != null && last.getValue().overlaps(window);
  }

  public boolean covers(Window window) {
    Map.Entry<Instant, Window> first = byStart.floorEntry(window.start());
    return first != null && !first.getValue().end().isBefore(window.end());
  }

  public boolean contains(Instant instant) {
    return covers(new Window(instant, instant.plusNanos(1)));
  }

  public Windows minus(Windows other) {
    List<Window> gaps = new ArrayList<>();
    Instant from = Instant.MIN;
    for (Window window : other.byStart.values()) {
      gaps.add(new Window(from, window.start()));
      from = window.end();
    }
    gaps.add(new Window(from, Instant.MAX));
    return intersect(of(gaps));
  }
}
