package dev.backfill.testing;

import org.apache.iceberg.spark.actions.SparkActions;
import org.apache.spark.sql.SparkSession;

/** What other jobs do to keep a table small. */
public final class Upkeep {
  private Upkeep() {}

  public static void compact(Warehouse warehouse, Home home, String table) {
    if (home == Home.ICEBERG) {
      SparkActions.get(SharedSpark.session())
          .rewriteDataFiles(Lake.table(warehouse.name(table)))
          .option("rewrite-all", "true")
          .execute();
    } else {
      warehouse.query("OPTIMIZE @" + table);
    }
  }

  /** Deletes all files that the table no longer holds; with Iceberg, its history goes too. */
  public static void dropOldFiles(Warehouse warehouse, Home home, String table) {
    if (home == Home.ICEBERG) {
      Lake.table(warehouse.name(table)).expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
      return;
    }
    SparkSession session = SharedSpark.session().newSession();
    GovernedCatalog.defineIn(session);
    session.conf().set("spark.databricks.delta.retentionDurationCheck.enabled", "false");
    session.conf().set("spark.sql.sources.parallelPartitionDiscovery.parallelism", "1");
    session.withActive(() -> session.sql("VACUUM " + warehouse.name(table) + " RETAIN 0 HOURS"));
  }
}
