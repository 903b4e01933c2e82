package dev.backfill.launch;

import static java.util.Map.entry;

import dev.backfill.io.QuickLocalFileSystem;
import java.util.Map;

/** Spark settings for one machine. They would slow a cluster, so only a local session gets them. */
final class LocalSettings {
  private LocalSettings() {}

  static Map<String, String> forCores(int cores) {
    return Map.ofEntries(
        entry("spark.master", "local[" + cores + "]"),
        entry("spark.ui.enabled", "false"),
        entry("spark.ui.showConsoleProgress", "false"),
        entry("spark.sql.ui.explainMode", "simple"),
        entry("spark.driver.host", "127.0.0.1"),
        entry("spark.driver.bindAddress", "127.0.0.1"),
        entry("spark.sql.shuffle.partitions", String.valueOf(cores)),
        entry("spark.databricks.delta.snapshotPartitions", "1"),
        entry("spark.sql.sources.parallelPartitionDiscovery.threshold", "100000"),
        entry("spark.sql.artifact.isolation.enabled", "false"),
        // Driver and executor share this cache here, and one batch compiles more than its default
        // 100 classes.
        entry("spark.sql.codegen.cache.maxEntries", "500"),
        entry("spark.hadoop.fs.file.impl", QuickLocalFileSystem.class.getName()));
  }
}
