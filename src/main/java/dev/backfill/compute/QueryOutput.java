package dev.backfill.compute;

import static org.apache.spark.sql.functions.col;

import dev.backfill.rows.Layout;
import dev.backfill.rows.Summary;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;

/**
 * What a table's query gave for some partitions.
 *
 * @param pieces the rows in scratch storage, each marked with the partition that it was computed
 *     for, or NULL in a span
 * @param summaries of the partitions that came out whole
 * @param errors of the others that were tried
 * @param incomplete those in which a partial backfill keeps rows that the query does not give
 */
record QueryOutput(
    List<String> pieces,
    Map<Partition, Summary> summaries,
    Map<Partition, String> errors,
    long strayRows,
    Set<Partition> incomplete) {
  static Dataset<Row> marked(Scratch scratch, List<String> pieces, Layout layout) {
    return scratch
        .get(pieces, layout.schema().add(Layout.PARTITION, DataTypes.StringType))
        .withColumn(Layout.PARTITION, col(Layout.PARTITION).cast("long"));
  }

  /** Without the rows that strayed from another partition's query. */
  static Dataset<Row> rows(Scratch scratch, List<String> pieces, Layout layout) {
    return own(
        scratch.get(pieces, layout.schema().add(Layout.PARTITION, DataTypes.StringType)), layout);
  }

  /** The same, of rows that are marked as those of a piece. */
  static Dataset<Row> own(Dataset<Row> marked, Layout layout) {
    Column mark = col(Layout.PARTITION).cast("long");
    return marked
        .where(mark.isNull().or(mark.equalTo(layout.partitionOfRow())))
        .drop(Layout.PARTITION);
  }
}
