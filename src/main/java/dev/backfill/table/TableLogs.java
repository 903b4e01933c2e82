package dev.backfill.table;

import dev.backfill.config.Location;
import dev.backfill.time.TimeColumn;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What tables' logs tell without Spark. Each method throws {@link SparkNeeded} when in doubt. */
public interface TableLogs {
  /** The table as it is now, provided that nothing but its rows has changed since a landmark. */
  Followed follow(Location location, Landmark since);

  /** Absent where the folder is empty. */
  Optional<String> tableId(Location location);

  /** A table's newest snapshot, without its rows. */
  record Followed(String snapshotId, Function<@Nullable TimeColumn, Snapshot.Changes> changes) {}
}
