package dev.backfill.source;

import dev.backfill.rows.SafeCast;
import dev.backfill.rows.TimeColumns;
import dev.backfill.table.Snapshot;
import dev.backfill.time.Grain;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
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
public final class TableInput implements Input {
  private final Snapshot snapshot;
  private final UnaryOperator<Dataset<Row>> columns;
  private final Dataset<Row> rows;
  private final @Nullable TimeColumn time;
  private final @Nullable TimeColumn storedTime;
  private Snapshot.@Nullable Changes changes;

  /** {@code columns} chooses and casts those that queries see. */
  public TableInput(
      Snapshot snapshot, UnaryOperator<Dataset<Row>> columns, @Nullable TimeColumn time) {
    this.snapshot = snapshot;
    this.columns = columns;
    this.rows = columns.apply(snapshot.rows());
    this.time = time;
    this.storedTime = time == null ? null : asStored(time, snapshot.rows());
  }

  @Override
  public Optional<String> pin() {
    return Optional.of(snapshot.id());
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
  public Dataset<Row> plainFiles(Windows windows) {
    boolean isStoredForm =
        time != null
            && time.columns().stream()
                .allMatch(
                    name -> SafeCast.isSame(typeOf(rows, name), typeOf(snapshot.rows(), name)));
    if (time == null) {
      return columns.apply(snapshot.plainFiles("true"));
    }
    return isStoredForm
        ? columns.apply(snapshot.plainFiles(time.withinOrTimelessSql(windows)))
        : rows;
  }

  private static DataType typeOf(Dataset<Row> frame, String column) {
    return SafeCast.field(frame.schema(), column)
        .map(StructField::dataType)
        .orElse(DataTypes.NullType);
  }

  @Override
  public String stamp(Window window) {
    return changes().stamp(inStoredTime(window)).orElse(snapshot.id());
  }

  @Override
  public boolean mayHaveChanged(String stamp, Window window) {
    return !stamp.equals(snapshot.id()) && changes().touch(stamp, inStoredTime(window));
  }

  @Override
  public boolean mayHaveLost(String stamp, Window window) {
    return mayHaveChanged(stamp, window) && changes().remove(stamp, inStoredTime(window));
  }

  @Override
  public boolean needsRenewal(String stamp, Window window) {
    return changes().outdate(stamp, inStoredTime(window));
  }

  @Override
  public Optional<Input> at(String stamp) {
    return snapshot.at(stamp).map(earlier -> new TableInput(earlier, columns, time));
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
      changes = snapshot.changes(storedTime);
    }
    return changes;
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
