package dev.backfill.table.iceberg;

import dev.backfill.api.BackfillException;
import dev.backfill.io.Errors;
import dev.backfill.table.Snapshot;
import dev.backfill.table.TableShape;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** An Iceberg table's main branch at one moment. Its id is a {@link Stamp}. */
final class IcebergSnapshot implements Snapshot {
  private final SparkSession spark;
  private final Table table;
  private final Stamp stamp;
  private @Nullable Dataset<Row> rows;

  IcebergSnapshot(SparkSession spark, Table live) {
    Table frozen = new FrozenTable(live, "");
    this.spark = spark;
    this.stamp = Stamp.of(frozen);
    this.table = new FrozenTable(frozen, stamp.text());
  }

  Table table() {
    return table;
  }

  Stamp stamp() {
    return stamp;
  }

  @Override
  public String id() {
    return stamp.text();
  }

  @Override
  public String tableId() {
    return Stamp.idOf(table);
  }

  @Override
  public String description() {
    return stamp.snapshot() == Stamp.NO_SNAPSHOT
        ? "an Iceberg table with no snapshot"
        : "Iceberg snapshot " + stamp.snapshot();
  }

  @Override
  public synchronized Dataset<Row> rows() {
    if (rows == null) {
      try {
        rows = TableObjectProvider.read(spark, table);
      } catch (UnsupportedOperationException e) {
        throw BackfillException.refused(
            "Cannot read the Iceberg table " + table.name().replaceFirst("@.*", "") + ".",
            Errors.describe(e),
            "drop that column or store it in another type.",
            e);
      }
    }
    return rows;
  }

  @Override
  public Dataset<Row> plainFiles(String condition) {
    return rows();
  }

  @Override
  public long bytes() {
    return stamp.snapshot() == Stamp.NO_SNAPSHOT
        ? 0
        : Optional.ofNullable(table.currentSnapshot().summary())
            .map(summary -> summary.get(SnapshotSummary.TOTAL_FILE_SIZE_PROP))
            .map(Long::parseLong)
            .orElseGet(
                () ->
                    LiveFile.at(table, stamp.snapshot(), null, Window.ALL).stream()
                        .mapToLong(live -> live.file().fileSizeInBytes())
                        .sum());
  }

  @Override
  public Optional<Snapshot> at(String earlier) {
    return Stamp.parse(earlier)
        .filter(then -> stamp.hasTableAndColumnsOf(then) && table.snapshot(then.snapshot()) != null)
        .map(then -> new IcebergSnapshot(spark, FrozenTable.at(table, then.snapshot())));
  }

  @Override
  public List<String> lostInRebuild(TableShape shape) {
    return new ColumnChanges(table, shape).losses();
  }

  @Override
  public boolean isPartitionedBy(TimeColumn time) {
    return new FileTimes(table.schema(), time).areSeparatedBy(table.spec());
  }

  @Override
  public Changes changes(@Nullable TimeColumn time) {
    return new FileChanges(table, stamp, time);
  }
}
