package dev.backfill.query.proof;

import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds the stretch of time in which a test holds, by trying times around a partition: close
 * together near it, and further apart away from it.
 */
final class TimeSearch {
  private static final Map<ChronoUnit, Integer> STEPS =
      Map.of(
          ChronoUnit.HOURS, 48,
          ChronoUnit.DAYS, 400,
          ChronoUnit.WEEKS, 160,
          ChronoUnit.MONTHS, 60,
          ChronoUnit.YEARS, 100);

  /** A test that still holds this many years away has no bound on that side. */
  private static final int OPEN_YEARS = 50;

  private final NavigableSet<Instant> samples = new TreeSet<>();
  private final Window bounded;

  TimeSearch(Partition partition) {
    for (ZonedDateTime edge : List.of(partition.start(), partition.end())) {
      STEPS.forEach(
          (unit, steps) -> {
            for (int step = -steps; step <= steps; step++) {
              samples.add(edge.plus(step, unit).toInstant());
            }
          });
    }
    this.bounded =
        new Window(
            partition.start().minusYears(OPEN_YEARS).toInstant(),
            partition.end().plusYears(OPEN_YEARS).toInstant());
  }

  /**
   * From the first second that passes the test to the last; empty if none does. The last second is
   * left out, so that {@code <} and {@code <=} a window's end both stay inside the window.
   */
  Optional<Window> where(Predicate<Instant> test) {
    return samples.stream()
        .filter(test)
        .findFirst()
        .map(
            first -> {
              Instant last =
                  samples.descendingSet().stream().filter(test).findFirst().orElse(first);
              Instant start =
                  first.isBefore(bounded.start())
                      ? Window.DAWN
                      : edge(first, samples.lower(first), test);
              Instant end =
                  last.isAfter(bounded.end())
                      ? Window.DUSK
                      : edge(last, samples.higher(last), test);
              return new Window(start, end.isAfter(start) ? end : start.plusSeconds(1));
            });
  }

  /** The times that pass a test together with the first or the last of some other times. */
  Optional<Window> from(Window others, BiPredicate<Instant, Instant> test) {
    return Stream.of(others.start(), others.end().minusSeconds(1))
        .flatMap(other -> where(time -> test.test(time, other)).stream())
        .reduce(Window::span)
        // Here the last second counts: a match may lie exactly on the far bound.
        .map(
            times ->
                times.hasEnd() ? new Window(times.start(), times.end().plusSeconds(1)) : times);
  }

  /** The last second that passes, on the way from one that does to one that does not. */
  private static Instant edge(Instant passes, Instant fails, Predicate<Instant> test) {
    long inside = passes.getEpochSecond();
    long outside = fails.getEpochSecond();
    while (Math.abs(outside - inside) > 1) {
      long middle = inside + (outside - inside) / 2;
      if (test.test(Instant.ofEpochSecond(middle))) {
        inside = middle;
      } else {
        outside = middle;
      }
    }
    return Instant.ofEpochSecond(inside);
  }
}
