package dev.backfill.table.delta;

import static java.util.Objects.requireNonNull;

import dev.backfill.config.Location;
import dev.backfill.io.FileAccess;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Delta Lake, reached through its public API and its open log protocol. */
public final class DeltaFormat implements TableFormat {
  private static final Logger LOG = LoggerFactory.getLogger(DeltaFormat.class);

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
    if (name == null) {
      return at(new ByPath(spark, files, requireNonNull(location.path())), location);
    }
    try {
      return CatalogNames.route(spark, files, name).flatMap(route -> at(route, location));
    } catch (Exception e) {
      // A row filter, a mask or a materialized view has no history to ask. A timeout is no such
      // answer.
      if (ExceptionUtils.getThrowableList(e).stream()
          .noneMatch(
              cause ->
                  cause instanceof AnalysisException
                      || cause instanceof UnsupportedOperationException)) {
        throw e;
      }

      LOG.info("{} is read without its history", name, e);
      return Optional.empty();
    }
  }

  private Optional<Snapshot> at(Route route, Location location) {
    return DeltaSnapshot.latest(new ZonedSessions(spark, location.writerZone()), route, null)
        .filter(table -> route instanceof ByName || Features.unknownIn(table).isEmpty())
        .map(table -> table);
  }
}
