package dev.backfill.table;

import dev.backfill.config.TableSpec;
import dev.backfill.rows.CachedRows;
import dev.backfill.rows.Layout;
import dev.backfill.rows.Summaries;
import dev.backfill.rows.Summary;
import dev.backfill.time.Partition;
import java.util.Collection;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * What some partitions of a table held at one snapshot.
 *
 * @param snapshot absent when the table does not exist
 * @param layout in the stored columns
 * @param rows those of the partitions; absent with the snapshot
 */
public record StoredRows(
    @Nullable Snapshot snapshot, Layout layout, Summaries summaries, @Nullable Dataset<Row> rows) {
  private static final int MANY_PARTITIONS = 16;
  private static final long SMALL_TABLE_BYTES = 64L << 20;

  /** {@code planned} stands in for the layout of a table that does not exist. */
  public static StoredRows read(
      StoredTable table, TableSpec spec, Layout planned, Collection<Partition> partitions) {
    return read(table, spec, planned, partitions, false);
  }

  /** As {@link #read}, but many small files stay cached for the backup, until {@link #release}. */
  public static StoredRows hold(
      StoredTable table, TableSpec spec, Layout planned, Collection<Partition> partitions) {
    return read(
        table, spec, planned, partitions, spec.backup() && partitions.size() >= MANY_PARTITIONS);
  }

  private static StoredRows read(
      StoredTable table,
      TableSpec spec,
      Layout planned,
      Collection<Partition> partitions,
      boolean mayHold) {
    Snapshot snapshot = table.latest().orElse(null);
    if (snapshot == null) {
      return new StoredRows(null, planned, new Summaries(Map.of()), null);
    }
    Layout layout =
        TableShape.layoutOf(spec, planned.zone(), snapshot.rows().schema()).within(planned.scope());
    Dataset<Row> cut = layout.cut(snapshot.rows(), partitions);
    Dataset<Row> rows = mayHold && snapshot.bytes() < SMALL_TABLE_BYTES ? cached(cut) : cut;
    return new StoredRows(snapshot, layout, Summaries.of(rows, layout), rows);
  }

  /** Iceberg would make a task of every four files, however small, and each use would run all. */
  private static Dataset<Row> cached(Dataset<Row> rows) {
    return CachedRows.privately(
        rows.coalesce(rows.sparkSession().sparkContext().defaultParallelism()));
  }

  public Summary of(Partition partition) {
    return summaries.of(partition);
  }

  /** "" when the table does not exist. */
  public String snapshotId() {
    return snapshot == null ? "" : snapshot.id();
  }

  public void release() {
    if (rows != null) {
      rows.unpersist();
    }
  }
}
