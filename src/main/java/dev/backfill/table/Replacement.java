package dev.backfill.table;

import dev.backfill.rows.Summaries;
import dev.backfill.time.Partition;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * New rows for some partitions.
 *
 * @param rows in the shape's columns; those of other partitions are ignored
 */
public record Replacement(
    TableShape shape, Dataset<Row> rows, List<Partition> partitions, Summaries summaries) {
  public Replacement only(List<Partition> some) {
    return new Replacement(shape, rows, some, summaries);
  }
}
