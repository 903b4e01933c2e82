package dev.backfill.plan;

import dev.backfill.ledger.InputMark;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;

/**
 * How many rows an input has in each day or hour of some windows. One without a time has them all
 * at the start of 1970.
 *
 * @param units by its start, each unit that has rows
 */
public record RowCounts(
    Windows windows, Grain unit, NavigableMap<Instant, InputMark.Oldest> units) {
  /** The finest unit that windows of this kind can cut at. */
  public static Grain unitFor(InputModel input, Grain grain) {
    return grain == Grain.HOUR
            || input.reach().before().unit() == ChronoUnit.HOURS
            || input.reach().after().unit() == ChronoUnit.HOURS
        ? Grain.HOUR
        : Grain.DAY;
  }

  public boolean covers(Windows wanted, Grain by) {
    return unit == by && wanted.list().stream().allMatch(windows::covers);
  }

  public NavigableMap<Instant, InputMark.Oldest> in(Window window) {
    return units.subMap(window.start(), true, window.end(), false);
  }

  public long rowsIn(Window window) {
    return in(window).values().stream().mapToLong(InputMark.Oldest::rows).sum();
  }

  public Optional<InputMark.Oldest> oldestIn(Window window) {
    return Optional.ofNullable(in(window).firstEntry()).map(Map.Entry::getValue);
  }

  /** The times among the wanted ones that have rows, in whole units. */
  Windows timesIn(Windows wanted, ZoneId zone) {
    return Windows.covering(
            units.keySet().stream().map(start -> Partition.containing(start, unit, zone)).toList())
        .intersect(wanted);
  }

  /** Where counts come from. */
  public interface Counter {
    /** The answer covers the windows, and may cover more. Throws {@link Unreadable}. */
    RowCounts count(InputModel input, Windows windows, Grain unit);
  }

  /** Some of the rows cannot be read. A batch finds the partitions that they belong to. */
  public static final class Unreadable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Unreadable(Exception cause) {
      super(cause.getMessage(), cause);
    }
  }
}
