package dev.backfill;

import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import java.util.UUID;
/** Builds the tests' session from the product's own local settings. */
public final class TestSessions {
  private TestSessions() {}

  public static SparkSession create() {
    SparkSession.Builder builder = SparkSession.builder();
    LocalSettings.forCores(2).forEach(builder::config);
    return builder
        .config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
        .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
        .config("spark.sql.warehouse.dir", Path.of("target", "catalog-" + UUID.randomUUID()).toAbsolutePath().toString())
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.datetime.java8API.enabled", "true")
        // Compiling and re-planning cost more than they save on a handful of rows.
        .config("spark.sql.codegen.wholeStage", "false")
        .config("spark.sql.adaptive.enabled", "false")
        .config("spark.sql.shuffle.partitions", "1")
        .config("spark.sql.codegen.cache.maxEntries", "2000")
        .getOrCreate();
  }
}
