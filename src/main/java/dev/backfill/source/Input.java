package dev.backfill.source;

import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.Arrays;
import java.util.Collection;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A source or an upstream table, pinned: it shows the same rows for as long as it is held. */
public interface Input {
  StructType schema();

  /** Those of its columns that have these names in lower case, or with null all. */
  default StructType schemaOf(@Nullable Collection<String> columns) {
    return columns == null
        ? schema()
        : new StructType(
            Arrays.stream(schema().fields())
                .filter(field -> columns.contains(field.name().toLowerCase(Locale.ROOT)))
                .toArray(StructField[]::new));
  }

  /** Names the state of the rows in a window; empty where only a digest can tell it. */
  String stamp(Window window);

  /** False only if the window's rows are certainly those that the stamp was taken of. */
  boolean mayHaveChanged(String stamp, Window window);

  /** False only if the window certainly still has every row that the stamp was taken of. */
  default boolean mayHaveLost(String stamp, Window window) {
    return mayHaveChanged(stamp, window);
  }

  /**
   * Whether a stamp that still holds must be renewed now, since it could soon no longer be judged.
   */
  default boolean needsRenewal(String stamp, Window window) {
    return false;
  }

  /** Whether its history shows that a column has changed its type since the stamp was taken. */
  default boolean wasRetypedSince(String stamp) {
    return false;
  }

  /** The input as it was when the stamp was taken, if it keeps its past. Reading it may fail. */
  default Optional<Input> at(String stamp) {
    return Optional.empty();
  }

  /** Its snapshot's id or the hash of its list of files, where that alone decides its rows. */
  default Optional<String> pin() {
    return Optional.empty();
  }

  /** Absent when it is always read whole. */
  @Nullable TimeColumn time();

  /** At least the rows in the windows, and those that have no time. */
  Dataset<Row> rows(Windows windows);

  /**
   * The same rows, as Parquet files where that is exact. Those are quicker to query often, and
   * Comet reads them.
   */
  default Dataset<Row> plainFiles(Windows windows) {
    return rows(windows);
  }

  /**
   * Where {@link #rows} raises an error for a column that a file lacks, the same rows with NULL for
   * it. A digest reads every column, and must not stop a query that does not need that one.
   */
  default Optional<Dataset<Row>> rowsToDigest(Windows windows) {
    return Optional.empty();
  }

  /** The pinned state in words. */
  String version();

  /** Whether its files are laid out by time, so that stamps are exact without a digest. */
  default boolean isLaidOutByTime() {
    return false;
  }

  /**
   * Whether reading it twice is worse than holding it: text must be parsed, and a database may move
   * on.
   */
  default boolean isCostly() {
    return false;
  }

  /** The size of all its files, where that is known. */
  default OptionalLong bytes() {
    return OptionalLong.empty();
  }

  default boolean tellsChanges() {
    return true;
  }
}
