package dev.backfill;

import dev.backfill.storage.QuickLocalFileSystem;
import java.util.Map;

/** Spark settings for one machine. They would slow a cluster, so only a local session gets them. */
final class LocalSettings {
  private LocalSettings() {}

  static Map<String, String> forCores(int cores) {
    return Map.of(
        "spark.master", "local[" + cores + "]",
        "spark.ui.enabled", "false",
        "spark.ui.showConsoleProgress", "false",
        "spark.driver.host", "127.0.0.1",
        "spark.driver.bindAddress", "127.0.0.1",
        "spark.sql.shuffle.partitions", String.valueOf(cores),
        "spark.databricks.delta.snapshotPartitions", "1",
        "spark.sql.sources.parallelPartitionDiscovery.threshold", "100000",
        "spark.sql.artifact.isolation.enabled", "false",
        "spark.hadoop.fs.file.impl", QuickLocalFileSystem.class.getName());
  }
}
