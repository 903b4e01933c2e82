package dev.backfill.table.iceberg;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Location;
import dev.backfill.config.Pipeline;
import dev.backfill.io.Errors;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.expressions.Expressions;

/** Finds the Iceberg catalog that a table's name lies in. */
final class Catalogs {
  /** A catalog holds connections, so all commands of a JVM share it. */
  private static final Map<List<Object>, Catalog> OPEN = new ConcurrentHashMap<>();

  private final SparkSession base;
  private final Pipeline pipeline;

  Catalogs(SparkSession base, Pipeline pipeline) {
    this.base = base;
    this.pipeline = pipeline;
  }

  boolean isInPipeline(Location location) {
    return pipeline.catalogs().containsKey(location.qualifier());
  }

  Optional<CatalogEntry> entry(Location location) {
    String name = location.table();
    if (name == null) {
      return Optional.empty();
    }
    try {
      return isInPipeline(location)
          ? Optional.of(inPipeline(location.qualifier(), name))
          : inCluster(name);
    } catch (Exception | LinkageError e) {
      throw BackfillException.refused(
          "Cannot open the catalog of " + name + ".",
          Errors.describe(e, pipeline),
          "check the name, the catalog's properties, and that its driver or client is on the class path.",
          e);
    }
  }

  /** Opened without Spark, whose settings would show the catalog's secrets in its UI. */
  private CatalogEntry inPipeline(String catalog, String name) {
    Map<String, String> properties = requireNonNull(pipeline.catalogs().get(catalog));
    String[] parts = Expressions.column(name).fieldNames();
    return new CatalogEntry(
        OPEN.computeIfAbsent(
            List.of(catalog, properties),
            key ->
                CatalogUtil.buildIcebergCatalog(
                    catalog, properties, base.sessionState().newHadoopConf())),
        TableIdentifier.of(Arrays.copyOfRange(parts, 1, parts.length)),
        name);
  }

  private Optional<CatalogEntry> inCluster(String name) {
    List<String> parts = List.of(Expressions.column(name).fieldNames());
    Spark3Util.CatalogAndIdentifier found =
        base.withActive(() -> Spark3Util.catalogAndIdentifier(base, parts));
    return found.catalog() instanceof SparkCatalog iceberg
        ? Optional.of(
            new CatalogEntry(
                iceberg.icebergCatalog(),
                Spark3Util.identifierToTableIdentifier(found.identifier()),
                name))
        : Optional.empty();
  }
}
