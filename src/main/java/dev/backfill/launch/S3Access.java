package dev.backfill.launch;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Uris;
import dev.backfill.spark.Databricks;
import dev.backfill.spark.LazySession;
import dev.backfill.table.delta.LogStores;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.spark.sql.SparkSession;

/** Readies a session for S3. */
public final class S3Access {
  private static final List<String> SCHEMES = List.of("s3", "s3a");

  private S3Access() {}

  /** Delta reads its log store from the context's settings, so it is chosen before Spark starts. */
  static Map<String, String> logStoreSettings(Map<String, String> given) {
    Map<String, String> settings = new TreeMap<>();
    for (String scheme : SCHEMES) {
      if (LogStores.chosen(key -> given.getOrDefault(key, ""), scheme).isEmpty()
          && knowsConditionalCreates()) {
        settings.put(LogStores.keyFor(scheme), LogStores.CONDITIONAL);
      }
    }
    return settings;
  }

  private static boolean knowsConditionalCreates() {
    return Arrays.stream(Options.class.getClasses())
        .anyMatch(type -> type.getSimpleName().equals("CreateFileOptionKeys"));
  }

  /** Hands {@code s3://} to S3A, unless the platform serves it already. */
  public static void serveS3Scheme(SparkSession spark) {
    if (!Databricks.hosts(spark)) {
      serveS3Scheme(spark.sparkContext().hadoopConfiguration());
    }
  }

  public static void serveS3Scheme(Configuration hadoop) {
    if (hadoop.get("fs.s3.impl") == null && !isServed("s3", hadoop)) {
      hadoop.set("fs.s3.impl", hadoop.get("fs.s3a.impl"));
    }
  }

  /** Refuses S3 locations that nothing can reach. Databricks has a file system of its own. */
  public static void check(LazySession session, Pipeline pipeline) {
    if (!session.isDatabricks()) {
      Uris.buckets(
              Stream.of(
                      Stream.of(pipeline.state()),
                      pipeline.stored().stream().map(table -> table.location().toString()),
                      pipeline.sources().values().stream()
                          .map(source -> source.location().toString()))
                  .flatMap(all -> all))
          .forEach(bucket -> requireConnector(bucket, session.hadoop()));
    }
  }

  private static void requireConnector(String bucket, Configuration hadoop) {
    if (!isServed(bucket.substring(0, bucket.indexOf(':')), hadoop)) {
      throw BackfillException.refused(
          "Cannot reach " + bucket + ".",
          "hadoop-aws and the AWS SDK are not on the class path.",
          "set BACKFILL_S3=1 for local.sh; give spark-submit the hadoop-aws of its Hadoop version in --packages.");
    }
  }

  private static boolean isServed(String scheme, Configuration hadoop) {
    try {
      FileSystem.getFileSystemClass(scheme, hadoop);
      return true;
    } catch (IOException | RuntimeException | NoClassDefFoundError e) {
      return false;
    }
  }
}
