package dev.backfill.service;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Location;
import dev.backfill.config.Pipeline;
import dev.backfill.io.FileAccess;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import dev.backfill.table.delta.CommitLog;
import dev.backfill.table.delta.DeltaFormat;
import dev.backfill.table.iceberg.IcebergFormat;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Gives each table and source to its format: Iceberg in an Iceberg catalog, and otherwise Delta.
 */
final class Formats implements TableFormat {
  private static final String ICEBERG_CATALOG = "org.apache.iceberg.spark.SparkCatalog";

  private final Pipeline pipeline;
  private final SparkSession spark;
  private final SparkSession base;
  private final FileAccess files;
  private final boolean hasIceberg =
      Formats.class.getClassLoader().getResource(ICEBERG_CATALOG.replace('.', '/') + ".class")
          != null;
  private @Nullable IcebergFormat icebergFormat;

  /** {@code base} has the caller's session. */
  Formats(SparkSession spark, SparkSession base, FileAccess files, Pipeline pipeline) {
    this.spark = spark;
    this.base = base;
    this.files = files;
    this.pipeline = pipeline;
  }

  /** Changes with each commit to the Delta table in a folder, and starts with its snapshot's id. */
  static String stateOf(FileAccess files, String path) {
    return new CommitLog(files, path).state();
  }

  private synchronized @Nullable IcebergFormat iceberg() {
    if (icebergFormat == null && hasIceberg) {
      icebergFormat = new IcebergFormat(spark, base, pipeline);
    }
    return icebergFormat;
  }

  @Override
  public StoredTable table(Location location) {
    return of(location).table(location);
  }

  @Override
  public Optional<Snapshot> snapshot(Location location) {
    return of(location).snapshot(location);
  }

  @Override
  public boolean leavesOptionsToSpark(Location location) {
    return of(location).leavesOptionsToSpark(location);
  }

  private TableFormat of(Location location) {
    IcebergFormat iceberg = iceberg();
    DeltaFormat delta = new DeltaFormat(spark, files);
    if (location.table() == null) {
      return delta;
    }
    boolean wantsIceberg = location.format() == Location.Format.ICEBERG;
    if (iceberg == null
        && (wantsIceberg || pipeline.catalogs().containsKey(location.qualifier()))) {
      throw BackfillException.refused(
          "Cannot use the Iceberg table " + location + ".",
          "Iceberg's runtime is not on the class path.",
          "set BACKFILL_ICEBERG=1 for local.sh and spark-submit.sh, or pass the iceberg-spark-runtime for your Spark in --packages.");
    }
    if (iceberg != null && iceberg.covers(location)) {
      if (location.format() == Location.Format.DELTA) {
        throw BackfillException.refused(
            "Cannot write " + location + " as a Delta table.",
            "its name lies in an Iceberg catalog.",
            "set format = iceberg, or name a table in another catalog.");
      }
      return iceberg;
    }
    if (wantsIceberg) {
      throw BackfillException.refused(
          "Cannot write " + location + " as an Iceberg table.",
          "its name lies in no Iceberg catalog.",
          "start it with the name of one that the pipeline file defines under catalogs, or that the cluster defines as "
              + ICEBERG_CATALOG
              + ".");
    }
    return delta;
  }
}
