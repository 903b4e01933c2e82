package dev.backfill.service;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Location;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.config.Uris;
import dev.backfill.io.FileAccess;
import dev.backfill.spark.LazySession;
import dev.backfill.table.delta.LogStores;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** Finds the places on S3 where two writers could lose a commit, in silence. */
public final class UnsafeCommits {
  private static final String CATALOG = "spark.sql.catalog.";
  private static final String OR_ALONE =
      " Or, if no other job or backfill ever writes there at the same time, set only-writer = true.";

  private UnsafeCommits() {}

  /** Refuses to write there, unless the pipeline says that nobody else does. */
  public static void refuse(LazySession session, Pipeline pipeline) {
    // Databricks has its own file system and its own safe log store.
    if (pipeline.onlyWriter() || session.isDatabricks()) {
      return;
    }
    for (TableSpec table : pipeline.stored()) {
      String catalog = table.location().qualifier();
      if (!catalog.isEmpty()) {
        requireSafeCatalog(session.get(), pipeline, catalog);
      }
    }
    Uris.buckets(
            Stream.concat(
                Stream.of(pipeline.state()),
                pipeline.stored().stream()
                    .map(TableSpec::location)
                    .filter(location -> !isIceberg(session, pipeline, location))
                    .map(location -> folder(session, location))))
        .forEach(bucket -> requireSafeLogStore(bucket, session));
  }

  private static void requireSafeCatalog(SparkSession spark, Pipeline pipeline, String catalog) {
    Map<String, String> own = pipeline.catalogs().get(catalog);
    UnaryOperator<String> property =
        key ->
            own == null
                ? spark.conf().get(CATALOG + catalog + "." + key, "")
                : own.getOrDefault(key, "");
    String bucket = Uris.buckets(Stream.of(property.apply("warehouse"))).findFirst().orElse(null);
    if (bucket != null
        && (property.apply("type").equalsIgnoreCase("hadoop")
            || property.apply("catalog-impl").endsWith(".HadoopCatalog"))) {
      throw refusal(
          bucket,
          "the Iceberg catalog " + catalog + " is of type hadoop, which needs an atomic rename.",
          "use a glue, rest or jdbc catalog.");
    }
  }

  private static void requireSafeLogStore(String bucket, LazySession session) {
    String scheme = bucket.substring(0, bucket.indexOf(':'));
    Optional<String> store =
        LogStores.chosen(session::setting, scheme)
            .filter(name -> !name.matches(".*\\.(S3SingleDriver|Local|HDFS)LogStore"));
    if (store.isPresent() && !store.get().equals(LogStores.CONDITIONAL)) {
      return;
    }
    if (!new FileAccess(session.hadoop()).at(bucket + "/", LogStores::createsConditionally)) {
      throw refusal(
          bucket,
          "this file system cannot create a file conditionally.",
          "use S3A from Hadoop 3.4.2 (Spark 4.1, EMR 7.13) or Delta's DynamoDB log store.");
    }
    if (store.isEmpty()) {
      throw refusal(
          bucket,
          "the Spark session uses Delta's log store for a single driver.",
          "start this job, and each other writer, with %s=%s and without spark.delta.logStore.class."
              .formatted(LogStores.keyFor(scheme), LogStores.CONDITIONAL));
    }
  }

  private static BackfillException refusal(String bucket, String cause, String fix) {
    return BackfillException.refused(
        "Cannot write to "
            + bucket
            + ", where a commit can be lost if another job writes at the same time.",
        cause,
        fix + OR_ALONE);
  }

  /** There, the catalog decides whose commit counts, and no log store. */
  private static boolean isIceberg(LazySession session, Pipeline pipeline, Location location) {
    String catalog = location.qualifier();
    return location.table() != null
        && (location.format() == Location.Format.ICEBERG
            || pipeline.catalogs().containsKey(catalog)
            || session.get().conf().get(CATALOG + catalog, "").contains("iceberg"));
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
}
