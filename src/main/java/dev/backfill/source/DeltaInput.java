package dev.backfill.source;

import dev.backfill.storage.DeltaPin;
import dev.backfill.storage.LogChanges;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.OptionalLong;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A Delta table at one version. Its log tells what changed. */
public final class DeltaInput implements Input {
  private final DeltaPin pin;
  private final Dataset<Row> rows;
  private final @Nullable TimeColumn time;
  private @Nullable LogChanges changes;

  /** The rows are the pin's, perhaps with fewer columns. */
  public DeltaInput(DeltaPin pin, Dataset<Row> rows, @Nullable TimeColumn time) {
    this.pin = pin;
    this.rows = rows;
    this.time = time;
  }

  @Override
  public StructType schema() {
    return rows.schema();
  }

  @Override
  public @Nullable TimeColumn time() {
    return time;
  }

  @Override
  public Dataset<Row> rows(Windows windows) {
    return rows;
  }

  @Override
  public String stamp(Window window) {
    return pin.stamp();
  }

  @Override
  public synchronized boolean mayHaveChanged(String stamp, Window window) {
    if (!stamp.isEmpty() && stamp.equals(pin.stamp())) {
      return false;
    }
    if (changes == null) {
      changes = pin.changes(time);
    }
    return changes.touch(stamp, window);
  }

  @Override
  public String version() {
    return "Delta version " + pin.version();
  }

  @Override
  public boolean isLaidOutByTime() {
    return time != null && pin.isPartitionedBy(time);
  }

  @Override
  public OptionalLong bytes() {
    return OptionalLong.of(pin.bytes());
  }
}
