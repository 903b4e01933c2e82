package dev.backfill.launch;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Location;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.io.FileAccess;
import dev.backfill.spark.Databricks;
import dev.backfill.spark.LazySession;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** Readies a session for S3, and tells where two writers could lose a commit. */
public final class S3Access {
  private static final List<String> SCHEMES = List.of("s3", "s3a");
  private static final String CATALOG = "spark.sql.catalog.";
  private static final String OUR_STORE = "dev.backfill.ConditionalLogStore";

  /** Hadoop's option that creates a file only if it is absent. */
  public static final String IF_ABSENT = "fs.option.create.conditional.overwrite";

  private S3Access() {}

  /** Delta reads its log store from the context's settings, so it is chosen before Spark starts. */
  static Map<String, String> logStoreSettings(Map<String, String> given) {
    Map<String, String> settings = new TreeMap<>();
    for (String scheme : SCHEMES) {
      if (logStore(key -> given.getOrDefault(key, ""), scheme).isEmpty()
          && knowsConditionalCreates()) {
        settings.put(logStoreKey(scheme), OUR_STORE);
      }
    }
    return settings;
  }

  private static boolean knowsConditionalCreates() {
    return Arrays.stream(Options.class.getClasses())
        .anyMatch(type -> type.getSimpleName().equals("CreateFileOptionKeys"));
  }

  public static boolean createsConditionally(FileSystem fileSystem, Path path) throws IOException {
    return fileSystem.hasPathCapability(path, IF_ABSENT);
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

  /** Refuses S3 locations that nothing can reach, and returns a warning for each unsafe bucket. */
  public static List<String> check(LazySession session, Pipeline pipeline) {
    // Databricks has its own file system and its own safe log store.
    if (session.isDatabricks()) {
      return List.of();
    }
    List<String> written =
        Stream.concat(
                Stream.of(pipeline.state()),
                pipeline.stored().stream()
                    .map(TableSpec::location)
                    .filter(location -> !isIceberg(session, pipeline, location))
                    .map(location -> folder(session, location)))
            .toList();
    Stream<String> read =
        pipeline.sources().values().stream().map(source -> source.location().toString());
    buckets(Stream.concat(written.stream(), read))
        .forEach(bucket -> requireConnector(bucket, session.hadoop()));
    return Stream.concat(
            buckets(written.stream()).flatMap(bucket -> commitRisk(bucket, session).stream()),
            pipeline.stored().stream()
                .map(table -> table.location().qualifier())
                .filter(catalog -> !catalog.isEmpty())
                .distinct()
                .flatMap(catalog -> catalogRisk(session.get(), pipeline, catalog).stream()))
        .toList();
  }

  /** There, the catalog decides whose commit counts, and no log store. */
  private static boolean isIceberg(LazySession session, Pipeline pipeline, Location location) {
    String catalog = location.qualifier();
    return location.table() != null
        && (location.format() == Location.Format.ICEBERG
            || pipeline.catalogs().containsKey(catalog)
            || session.get().conf().get(CATALOG + catalog, "").contains("iceberg"));
  }

  private static Optional<String> catalogRisk(
      SparkSession spark, Pipeline pipeline, String catalog) {
    Map<String, String> own = pipeline.catalogs().get(catalog);
    UnaryOperator<String> property =
        key ->
            own == null
                ? spark.conf().get(CATALOG + catalog + "." + key, "")
                : own.getOrDefault(key, "");
    return buckets(Stream.of(property.apply("warehouse")))
        .filter(bucket -> property.apply("type").equalsIgnoreCase("hadoop"))
        .map(
            bucket ->
                "Commits to "
                    + bucket
                    + " can be lost if another job writes the same table at the same time."
                    + "\n  Cause: the Iceberg catalog "
                    + catalog
                    + " is of type hadoop, which needs an atomic rename."
                    + "\n  Fix: use a glue, rest or jdbc catalog; until then, let one job write at a time.")
        .findFirst();
  }

  private static Optional<String> commitRisk(String bucket, LazySession session) {
    String scheme = schemeOf(bucket);
    Optional<String> store =
        logStore(session::setting, scheme).filter(name -> !name.endsWith("S3SingleDriverLogStore"));
    if (store.isPresent() && !store.get().equals(OUR_STORE)) {
      return Optional.empty();
    }
    String risk =
        "Commits to "
            + bucket
            + " can be lost if another job writes the same table at the same time.";
    if (!new FileAccess(session.hadoop()).at(bucket + "/", S3Access::createsConditionally)) {
      return Optional.of(
          risk
              + "\n  Cause: this file system cannot create a file conditionally."
              + "\n  Fix: use S3A from Hadoop 3.4.2 (Spark 4.1, EMR 7.13) or Delta's DynamoDB log store; until then, let one job write at a time.");
    }
    if (store.isEmpty()) {
      return Optional.of(
          risk
              + "\n  Cause: the Spark session uses Delta's log store for a single driver."
              + "\n  Fix: start this job, and each other writer, with "
              + logStoreKey(scheme)
              + "="
              + OUR_STORE
              + " and without spark.delta.logStore.class.");
    }
    return Optional.empty();
  }

  private static void requireConnector(String bucket, Configuration hadoop) {
    if (!isServed(schemeOf(bucket), hadoop)) {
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

  /** Delta takes each key with or without its {@code spark.} prefix. */
  private static Optional<String> logStore(UnaryOperator<String> setting, String scheme) {
    return Stream.of("spark.delta.logStore.class", logStoreKey(scheme))
        .flatMap(key -> Stream.of(key, key.substring("spark.".length())))
        .map(setting)
        .filter(name -> !name.isEmpty())
        .findFirst();
  }

  private static String logStoreKey(String scheme) {
    return "spark.delta.logStore." + scheme + ".impl";
  }

  /** Where a table's files are, or for a new catalog table, the warehouse that will hold them. */
  private static String folder(LazySession session, Location location) {
    String name = location.table();
    if (name == null) {
      return location.toString();
    }
    SparkSession spark = session.get();
    // tableExists parses the name, so nothing but a name reaches the statement.
    if (!spark.catalog().tableExists(name)) {
      return spark.conf().get("spark.sql.warehouse.dir");
    }
    return spark.sql("DESCRIBE TABLE EXTENDED " + name).collectAsList().stream()
        .filter(row -> row.getString(0).equals("Location"))
        .map(row -> row.getString(1))
        .reduce("", (column, detail) -> detail);
  }

  private static Stream<String> buckets(Stream<String> locations) {
    return locations
        .filter(
            location -> SCHEMES.stream().anyMatch(scheme -> location.startsWith(scheme + "://")))
        .map(location -> schemeOf(location) + "://" + new Path(location).toUri().getAuthority())
        .distinct();
  }

  private static String schemeOf(String uri) {
    return uri.substring(0, uri.indexOf(':'));
  }
}
