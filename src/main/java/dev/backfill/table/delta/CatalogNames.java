package dev.backfill.table.delta;

import static java.util.stream.Collectors.joining;

import dev.backfill.io.FileAccess;
import dev.backfill.time.Sql;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalog.Table;

/** Finds the Delta table behind a name, and the route to it that its catalog allows. */
final class CatalogNames {
  private static final Set<String> METASTORES = Set.of("spark_catalog", "hive_metastore");

  private CatalogNames() {}

  /** Empty if the table is no Delta table. */
  static Optional<Route> route(SparkSession spark, FileAccess storage, String name) {
    if (!isDelta(spark, name)) {
      return Optional.empty();
    }
    Table table = described(spark, name);
    ByName byName =
        new ByName(
            spark,
            Stream.of(
                    Stream.of(table.catalog()),
                    Stream.of(table.namespace()),
                    Stream.of(table.name()))
                .flatMap(parts -> parts)
                .map(Sql::name)
                .collect(joining(".")));
    boolean isInMetastore =
        METASTORES.contains(table.catalog()) && !isUnity(spark, table.catalog());
    if ((!isInMetastore && !table.tableType().equals("EXTERNAL"))
        || byName.hasAnyFeature(Features.OF_CATALOGS)) {
      return Optional.of(byName);
    }
    ByPath byPath =
        new ByPath(
            spark, storage, byName.history().detail().<String>getAs("location"), byName.name());
    return Optional.of(isReadable(byPath) ? byPath : byName);
  }

  /** A catalog may hold the only credentials, as Unity Catalog and Lake Formation do. */
  private static boolean isReadable(ByPath route) {
    try {
      return route.history().latestVersion() >= 0;
    } catch (Exception e) {
      return false;
    }
  }

  /** Whether it is Unity Catalog's own plug-in, as outside Databricks. */
  static boolean isUnity(SparkSession spark, String catalog) {
    return spark.conf().get("spark.sql.catalog." + catalog, "").contains("unitycatalog");
  }

  private static Table described(SparkSession spark, String name) {
    try {
      return spark.catalog().getTable(name);
    } catch (AnalysisException e) {
      return ExceptionUtils.<Table>rethrow(e);
    }
  }

  private static boolean isDelta(SparkSession spark, String table) {
    return spark
        .sql("DESCRIBE TABLE EXTENDED IDENTIFIER(:name)", Map.<String, Object>of("name", table))
        .collectAsList()
        .stream()
        .anyMatch(
            row ->
                "Provider".equals(row.getString(0)) && "delta".equalsIgnoreCase(row.getString(1)));
  }
}
