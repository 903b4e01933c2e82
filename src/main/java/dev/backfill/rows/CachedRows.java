package dev.backfill.rows;

import static org.apache.spark.sql.functions.lit;

import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Rows in Spark's cache. */
public final class CachedRows {
  private CachedRows() {}

  /** The cache is shared by equal plans; a marker keeps this copy apart from another run's. */
  public static Dataset<Row> privately(Dataset<Row> rows) {
    return rows.where(lit(UUID.randomUUID().toString()).isNotNull()).persist();
  }
}
