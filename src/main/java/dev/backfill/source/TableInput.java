package dev.backfill.source;

import dev.backfill.rows.SafeCast;
import dev.backfill.rows.TimeColumns;
import dev.backfill.table.Snapshot;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Windows;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A table at one snapshot. Its history tells what changed. */
public final class TableInput implements StampedInput {
  private final Snapshot snapshot;
  private final UnaryOperator<Dataset<Row>> columns;
  private final Dataset<Row> rows;
  private final @Nullable TimeColumn time;
  private final @Nullable TimeColumn storedTime;
  private final TableStamps stamps;

  /** {@code columns} chooses and casts those that queries see. */
  public TableInput(
      Snapshot snapshot, UnaryOperator<Dataset<Row>> columns, @Nullable TimeColumn time) {
    this.snapshot = snapshot;
    this.columns = columns;
    this.rows = columns.apply(snapshot.rows());
    this.time = time;
    this.storedTime = time == null ? null : asStored(time, snapshot.rows());
    this.stamps = new TableStamps(snapshot.id(), snapshot::changes, time, storedTime);
  }

  @Override
  public Optional<InputMemo> memo() {
    return snapshot
        .landmark()
        .map(
            landmark ->
                new InputMemo(types(), time, new InputMemo.OfTable(landmark, storedTime), null));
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
                .allMatch(
                    name -> SafeCast.isSame(typeOf(rows, name), typeOf(snapshot.rows(), name)));
    return time != null && isStoredForm && isLaidOutByTime()
        ? columns.apply(snapshot.rowsForManyQueries(time.withinOrTimelessSql(windows)))
        : rows;
  }

  private static DataType typeOf(Dataset<Row> frame, String column) {
    return SafeCast.field(frame.schema(), column)
        .map(StructField::dataType)
        .orElse(DataTypes.NullType);
  }

  @Override
  public Stamps stamps() {
    return stamps;
  }

  public boolean isAt(Snapshot other) {
    return snapshot.id().equals(other.id());
  }

  /** The history shows values in the type that the table stores, whatever type queries see. */
  private static TimeColumn asStored(TimeColumn time, Dataset<Row> stored) {
    return time.columns().size() == 1 && SafeCast.isTemporal(typeOf(stored, time.columns().get(0)))
        ? TimeColumns.in(stored.schema(), time.columns(), null, time.zone(), "the table", "")
        : time;
  }

  @Override
  public String version() {
    return snapshot.description();
  }

  @Override
  public boolean isLaidOutByTime() {
    return time != null && snapshot.isPartitionedBy(time);
  }

  @Override
  public OptionalLong bytes() {
    return OptionalLong.of(snapshot.bytes());
  }
}
