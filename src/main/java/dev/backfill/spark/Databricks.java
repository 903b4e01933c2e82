package dev.backfill.spark;

import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Tells whether this is Databricks, which has its own file systems and its own Delta. */
public final class Databricks {
  private Databricks() {}

  public static boolean isIn(Map<String, String> environment) {
    return environment.containsKey("DATABRICKS_RUNTIME_VERSION");
  }

  public static boolean hosts(SparkSession spark) {
    return isIn(System.getenv())
        || spark.conf().contains("spark.databricks.clusterUsageTags.sparkVersion");
  }
}
