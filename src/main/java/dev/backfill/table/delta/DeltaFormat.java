package dev.backfill.table.delta;

import dev.backfill.config.Location;
import dev.backfill.io.FileAccess;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;

/** Delta Lake, reached through its public API and its open log protocol. */
public final class DeltaFormat implements TableFormat {
  private final SparkSession spark;
  private final FileAccess files;

  public DeltaFormat(SparkSession spark, FileAccess files) {
    this.spark = spark;
    this.files = files;
  }

  @Override
  public StoredTable table(Location location) {
    return new DeltaTarget(spark, files, location);
  }

  @Override
  public Optional<Snapshot> snapshot(Location location) {
    String name = location.table();
    Optional<Route> route =
        name == null
            ? Optional.ofNullable(location.path()).map(path -> new ByPath(spark, files, path))
            : CatalogNames.route(spark, files, name);
    return route.flatMap(
        found ->
            DeltaSnapshot.latest(new ZonedSessions(spark, location.writerZone()), found, null));
  }
}
