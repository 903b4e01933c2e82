package dev.backfill.source;

import dev.backfill.rows.SafeCast;
import dev.backfill.storage.DeltaPin;
import dev.backfill.storage.LogChanges;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A Delta table at one version. Its log tells what changed. */
public final class DeltaInput implements Input {
  private final DeltaPin pin;
  private final UnaryOperator<Dataset<Row>> columns;
  private final Dataset<Row> rows;
  private final @Nullable TimeColumn time;
  private @Nullable LogChanges changes;

  /** {@code columns} chooses and casts those that queries see. */
  public DeltaInput(DeltaPin pin, UnaryOperator<Dataset<Row>> columns, @Nullable TimeColumn time) {
    this.pin = pin;
    this.columns = columns;
    this.rows = columns.apply(pin.rows());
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
  public Dataset<Row> rowsForManyQueries(Windows windows) {
    boolean isStoredForm =
        time != null
            && time.columns().stream()
                .allMatch(name -> SafeCast.isSame(typeOf(rows, name), typeOf(pin.rows(), name)));
    return time != null && isStoredForm && isLaidOutByTime()
        ? columns.apply(pin.rowsForManyQueries(time.withinOrTimelessSql(windows)))
        : rows;
  }

  private static DataType typeOf(Dataset<Row> frame, String column) {
    return SafeCast.field(frame.schema(), column)
        .map(StructField::dataType)
        .orElse(DataTypes.NullType);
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
