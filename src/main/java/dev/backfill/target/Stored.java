package dev.backfill.target;

import dev.backfill.config.TableSpec;
import dev.backfill.rows.Held;
import dev.backfill.rows.Layout;
import dev.backfill.rows.Summaries;
import dev.backfill.rows.Summary;
import dev.backfill.storage.DeltaPin;
import dev.backfill.time.Partition;
import java.util.Collection;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * What some partitions of a table held at one version.
 *
 * @param pin absent when the table does not exist
 * @param layout in the stored columns
 * @param rows at least those of the partitions; absent with the pin
 */
public record Stored(
    @Nullable DeltaPin pin, Layout layout, Summaries summaries, @Nullable Dataset<Row> rows) {
  private static final int MANY_PARTITIONS = 16;
  private static final long SMALL_TABLE_BYTES = 64L << 20;

  /** {@code planned} stands in for the layout of a table that does not exist. */
  public static Stored read(
      Target target, TableSpec spec, Layout planned, Collection<Partition> partitions) {
    return read(target, spec, planned, partitions, false);
  }

  /**
   * As {@link #read}, but the rows of many small files are held for a backup until {@link
   * #release}.
   */
  public static Stored hold(
      Target target, TableSpec spec, Layout planned, Collection<Partition> partitions) {
    return read(
        target, spec, planned, partitions, spec.backup() && partitions.size() >= MANY_PARTITIONS);
  }

  private static Stored read(
      Target target,
      TableSpec spec,
      Layout planned,
      Collection<Partition> partitions,
      boolean mayHold) {
    DeltaPin pin = target.pin().orElse(null);
    if (pin == null) {
      return new Stored(null, planned, new Summaries(Map.of()), null);
    }
    Layout layout = Shape.layoutOf(spec, planned.time().zone(), pin.rows().schema());
    Dataset<Row> cut = layout.cut(pin.rows(), partitions);
    Dataset<Row> rows = mayHold && pin.bytes() < SMALL_TABLE_BYTES ? Held.privately(cut) : cut;
    return new Stored(pin, layout, Summaries.of(rows, layout), rows);
  }

  public Summary of(Partition partition) {
    return summaries.of(partition);
  }

  public String stamp() {
    return pin == null ? "" : pin.stamp();
  }

  public long version() {
    return pin == null ? -1 : pin.version();
  }

  public void release() {
    if (rows != null) {
      rows.unpersist();
    }
  }
}
