package dev.backfill.table;

import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A table held at one point of its history, so that what is recorded is what was read. */
public interface Snapshot {
  /** Opaque outside its format: ids are not ordered, and can only be compared for equality. */
  String id();

  /** Stays the same for the table's life; a table that is dropped and created anew gets another. */
  String tableId();

  /** For people: "Delta version 12". */
  String description();

  Dataset<Row> rows();

  /** At least the rows that meet a condition, as Parquet files where that is exact. */
  Dataset<Row> plainFiles(String condition);

  long bytes();

  /** The same table at an earlier stamp, if its history still has that. */
  Optional<Snapshot> at(String stamp);

  /** The columns with all that {@link TableShape#restoring} needs to bring them back. */
  default StructType schemaToSave() {
    return rows().schema();
  }

  /**
   * What a rebuild in a shape would not keep, each as a part of a sentence. Refuses a rebuild that
   * cannot work.
   */
  default List<String> lostInRebuild(TableShape shape) {
    return List.of();
  }

  /** Whether {@link #changes} tell the time of each changed file from its partition values. */
  boolean isPartitionedBy(TimeColumn time);

  /** What changed up to this snapshot. Without a time column, any change touches every window. */
  Changes changes(@Nullable TimeColumn time);

  /** Answers from a table's history, without reading rows. */
  interface Changes {
    /** False only if the window's rows are certainly those of the earlier snapshot. */
    boolean touch(String sinceSnapshotId, Window window);

    /** False only if the window certainly still has every row of the earlier snapshot. */
    default boolean remove(String sinceSnapshotId, Window window) {
      return touch(sinceSnapshotId, window);
    }

    /** A stamp of one window, to store instead of the snapshot's id, if the format has one. */
    default Optional<String> stamp(Window window) {
      return Optional.empty();
    }

    /** Whether to store a newer stamp, since this one depends on history that may soon expire. */
    default boolean outdate(String stamp, Window window) {
      return false;
    }

    /** Whether the history shows that a column had another type at the earlier snapshot. */
    default boolean retype(String sinceSnapshotId) {
      return false;
    }
  }
}
