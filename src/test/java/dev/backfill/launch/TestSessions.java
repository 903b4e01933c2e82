package dev.backfill.launch;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigSyntax;
import dev.backfill.spark.EarlySettings;
import dev.backfill.spark.LazySession;
import dev.backfill.testing.GovernedFileSystem;
import java.io.File;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/** Builds the tests' session from the product's own settings. */
public final class TestSessions {
  private TestSessions() {}

  public static SparkSession create() {
    SparkSession.Builder builder = SparkSession.builder();
    Sessions.additionsTo(new SparkConf(false)).forEach(builder::config);
    if (hasComet()) {
      ConfigFactory.parseFile(
              new File("submit-scripts/lib/comet.conf"),
              ConfigParseOptions.defaults().setSyntax(ConfigSyntax.PROPERTIES))
          .entrySet()
          .forEach(
              setting ->
                  builder.config(setting.getKey(), setting.getValue().unwrapped().toString()));
    }
    return builder
        .master("local[2]")
        .config(
            "spark.sql.warehouse.dir",
            Path.of("target", "catalog-" + UUID.randomUUID()).toAbsolutePath().toString())
        .config("spark.hadoop.fs.governed.impl", GovernedFileSystem.class.getName())
        .config("spark.hadoop.fs.governed.impl.disable.cache", "true")
        .config("spark.delta.logStore.governed.impl", "io.delta.storage.LocalLogStore")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.datetime.java8API.enabled", "true")
        // Compiling and re-planning cost more than they save on a handful of rows.
        .config("spark.sql.codegen.wholeStage", "false")
        .config("spark.sql.codegen.factoryMode", "NO_CODEGEN")
        .config("spark.sql.adaptive.enabled", "false")
        .config("spark.sql.shuffle.partitions", "1")
        .config("spark.sql.codegen.cache.maxEntries", "2000")
        // OpenedFiles knows a scan by its whole path.
        .config("spark.sql.maxMetadataStringLength", "1000")
        .getOrCreate();
  }

  /** It is on the class path with {@code -DwithComet}. */
  public static boolean hasComet() {
    return TestSessions.class.getResource("/org/apache/spark/CometPlugin.class") != null;
  }

  /** With nothing changed for small data, for the benchmark's baselines. */
  public static SparkSession asTheJobDoes() {
    return Sessions.open();
  }

  /** An engine that has yet to ask for a session, and that tells when it does. */
  public static LazySession asleep(SparkSession spark, Runnable onStart) {
    Properties system = new Properties();
    Stream.of(spark.sparkContext().getConf().getAll())
        .forEach(setting -> system.put(setting._1(), setting._2()));
    Optional<EarlySettings> earlySettings = Sessions.earlySettings(system);
    return LazySession.onDemand(
        () -> {
          onStart.run();
          return spark;
        },
        () -> earlySettings);
  }
}
