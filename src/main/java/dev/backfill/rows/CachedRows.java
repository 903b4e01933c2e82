package dev.backfill.rows;

import static org.apache.spark.sql.functions.lit;

import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Rows in Spark's cache. */
public final class CachedRows {
  private CachedRows() {}

  /**
   * Caches the rows for this caller alone. Equal plans share a cache entry, so a random marker
   * keeps this one apart from another run's.
   */
  public static Dataset<Row> privately(Dataset<Row> rows) {
    return rows.where(lit(UUID.randomUUID().toString()).isNotNull()).persist();
  }
}
