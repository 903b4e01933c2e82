package dev.backfill.spark;

import dev.backfill.time.Partition;
import java.util.Collection;
import org.apache.spark.sql.SparkSession;

/** Names this thread's Spark jobs in the cluster's UI. */
public final class JobLabels {
  private JobLabels() {}

  public static void set(SparkSession spark, String table, Collection<Partition> partitions) {
    spark.sparkContext().setJobDescription("backfill " + table + " " + Partition.fold(partitions));
  }
}
