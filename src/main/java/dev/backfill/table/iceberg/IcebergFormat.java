package dev.backfill.table.iceberg;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Location;
import dev.backfill.config.Pipeline;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import java.util.Optional;
import org.apache.iceberg.IcebergBuild;
import org.apache.iceberg.Table;
import org.apache.spark.sql.SparkSession;

/** Apache Iceberg, in a catalog that the pipeline file or the cluster defines. */
public final class IcebergFormat implements TableFormat {
  private final SparkSession spark;
  private final Catalogs catalogs;

  /** {@code base} is the caller's session, which holds the cluster's catalogs. */
  public IcebergFormat(SparkSession spark, SparkSession base, Pipeline pipeline) {
    this.spark = spark;
    this.catalogs = new Catalogs(base, pipeline);
  }

  /** Whether a name lies in an Iceberg catalog. */
  public boolean covers(Location location) {
    return catalogs.entry(location).isPresent();
  }

  @Override
  public StoredTable table(Location location) {
    return new IcebergTarget(spark, entry(location));
  }

  /** A cluster's catalog may hold a view under the name, or mean a branch by it. */
  @Override
  public Optional<Snapshot> snapshot(Location location) {
    CatalogEntry entry = entry(location);
    Optional<Table> stored = entry.load();
    if (stored.filter(CatalogEntry::plansOnServer).isPresent() && catalogs.isInPipeline(location)) {
      throw entry.serverPlansScans();
    }
    Optional<Snapshot> found =
        stored
            .filter(table -> !CatalogEntry.plansOnServer(table))
            .map(table -> new IcebergSnapshot(spark, table));
    if (found.isEmpty() && catalogs.isInPipeline(location)) {
      throw BackfillException.refused(
          "Cannot read " + location + ".",
          "the catalog " + location.qualifier() + " has no such table.",
          "correct the name. A view, a branch or a tag can be read only from a catalog that the cluster defines.");
    }
    return found;
  }

  @Override
  public boolean leavesOptionsToSpark(Location location) {
    return !catalogs.isInPipeline(location);
  }

  private CatalogEntry entry(Location location) {
    if (Table.class.getResource("/org/apache/iceberg/TableUtil.class") == null) {
      throw BackfillException.refused(
          "Cannot use the Iceberg table " + location + ".",
          "this Spark has Iceberg %s, and backfill needs 1.8 or later."
              .formatted(IcebergBuild.version()),
          "use a newer iceberg-spark-runtime; on EMR, release 7.10 or later.");
    }
    if (location.writerZone() != null) {
      throw BackfillException.refused(
          "Cannot use writer-time-zone on " + location + ".",
          "it is an Iceberg table, whose times do not depend on its writers' zone.",
          "remove the key.");
    }
    return catalogs.entry(location).orElseThrow();
  }
}
