package dev.backfill.source;

import dev.backfill.table.Snapshot;
import dev.backfill.time.Grain;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The stamps of a table at one snapshot, from its history. */
final class TableStamps implements Stamps {
  private final String snapshotId;
  private final Function<@Nullable TimeColumn, Snapshot.Changes> history;
  private final @Nullable TimeColumn time;
  private final @Nullable TimeColumn storedTime;
  private Snapshot.@Nullable Changes changes;

  /** {@code time} is as queries see it, and {@code storedTime} as the history shows it. */
  TableStamps(
      String snapshotId,
      Function<@Nullable TimeColumn, Snapshot.Changes> history,
      @Nullable TimeColumn time,
      @Nullable TimeColumn storedTime) {
    this.snapshotId = snapshotId;
    this.history = history;
    this.time = time;
    this.storedTime = storedTime;
  }

  @Override
  public String stamp(Window window) {
    return changes().stamp(inStoredTime(window)).orElse(snapshotId);
  }

  @Override
  public boolean mayHaveChanged(String stamp, Window window) {
    if (!stamp.isEmpty() && stamp.equals(snapshotId)) {
      return false;
    }
    return changes().touch(stamp, inStoredTime(window));
  }

  @Override
  public boolean mayHaveLost(String stamp, Window window) {
    return mayHaveChanged(stamp, window) && changes().remove(stamp, inStoredTime(window));
  }

  @Override
  public boolean isFading(String stamp, Window window) {
    return changes().outdate(stamp, inStoredTime(window));
  }

  @Override
  public boolean wasRetypedSince(String stamp) {
    return changes().retype(stamp);
  }

  /** A cast between dates and times may move a row, but only within its day. */
  private Window inStoredTime(Window window) {
    return time == null || time.equals(storedTime)
        ? window
        : window.widenedTo(Grain.DAY, time.zone());
  }

  private synchronized Snapshot.Changes changes() {
    if (changes == null) {
      changes = history.apply(storedTime);
    }
    return changes;
  }
}
