package dev.backfill.table;

import dev.backfill.config.Location;
import java.util.Optional;

/** A kind of table, such as Delta: how its tables are found, read and written. */
public interface TableFormat {
  /** A table to write, which need not exist yet. */
  StoredTable table(Location location);

  /**
   * A table to read, as it is now; empty if the location holds none of this format, or one whose
   * history cannot be relied on.
   */
  Optional<Snapshot> snapshot(Location location);

  /** Whether a source there that has reader options is left to Spark's reader, and not refused. */
  default boolean leavesOptionsToSpark(Location location) {
    return false;
  }
}
