package dev.backfill.source;

import dev.backfill.ledger.Digest;
import dev.backfill.plan.InputModel;
import dev.backfill.time.Grain;
import dev.backfill.time.Window;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;

/** An input's digest for each day or hour, from which that of any window follows. */
public final class InputDigests {
  private final NavigableMap<Instant, Digest> runningTotal = new TreeMap<>();
  private final Digest withoutTime;

  InputDigests(NavigableMap<Instant, Digest> units, Digest withoutTime) {
    Digest total = Digest.EMPTY;
    for (Map.Entry<Instant, Digest> unit : units.entrySet()) {
      total = total.plus(unit.getValue());
      runningTotal.put(unit.getKey(), total);
    }
    this.withoutTime = withoutTime;
  }

  /** The finest unit that windows of this kind can cut at. */
  public static Grain unitFor(InputModel input, Grain grain) {
    return grain == Grain.HOUR
            || input.reach().before().unit() == ChronoUnit.HOURS
            || input.reach().after().unit() == ChronoUnit.HOURS
        ? Grain.HOUR
        : Grain.DAY;
  }

  /** With more units that are known to have rows, though not which. */
  public InputDigests alsoPresentAt(List<Instant> starts) {
    NavigableMap<Instant, Digest> units = new TreeMap<>();
    runningTotal.forEach((start, total) -> units.put(start, total.minus(before(start))));
    starts.forEach(start -> units.putIfAbsent(start, Digest.EMPTY));
    return new InputDigests(units, withoutTime);
  }

  public long rowsWithoutTime() {
    return withoutTime.rows();
  }

  public Digest digest(Window window) {
    Digest within = before(window.end()).minus(before(window.start()));
    return window.equals(Window.ALL) ? within.plus(withoutTime) : within;
  }

  /** The starts of the units that have rows. */
  public NavigableSet<Instant> unitsIn(Window window) {
    return runningTotal.navigableKeySet().subSet(window.start(), true, window.end(), false);
  }

  private Digest before(Instant instant) {
    Map.Entry<Instant, Digest> last = runningTotal.lowerEntry(instant);
    return last == null ? Digest.EMPTY : last.getValue();
  }
}
