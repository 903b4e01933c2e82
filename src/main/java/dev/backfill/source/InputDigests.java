package dev.backfill.source;

import dev.backfill.ledger.Digest;
import dev.backfill.plan.RowCounts;
import dev.backfill.time.Window;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;

/** An input's digest for each day or hour, from which that of any window follows. */
public final class InputDigests {
  private final NavigableMap<Instant, Digest> runningTotal = new TreeMap<>();
  private final Digest withoutTime;
  private final RowCounts counts;

  InputDigests(NavigableMap<Instant, Digest> units, Digest withoutTime, RowCounts counts) {
    this.counts = counts;
    Digest total = Digest.EMPTY;
    for (Map.Entry<Instant, Digest> unit : units.entrySet()) {
      total = total.plus(unit.getValue());
      runningTotal.put(unit.getKey(), total);
    }
    this.withoutTime = withoutTime;
  }

  /** Of the windows that were read, without the units that are only known to have rows. */
  public RowCounts counts() {
    return counts;
  }

  /** With more units that are known to have rows, though not which. */
  public InputDigests alsoPresentAt(List<Instant> starts) {
    NavigableMap<Instant, Digest> units = new TreeMap<>();
    runningTotal.forEach((start, total) -> units.put(start, total.minus(before(start))));
    starts.forEach(start -> units.putIfAbsent(start, Digest.EMPTY));
    return new InputDigests(units, withoutTime, counts);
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
