package dev.backfill.table.delta;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Location;
import dev.backfill.io.FileAccess;
import dev.backfill.table.Replacement;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableShape;
import dev.backfill.time.TimeColumn;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** A Delta table that is written, at a path or under a catalog name. It may not exist yet. */
final class DeltaTarget implements StoredTable {

  static final String SESSION_TAG = "spark.databricks.delta.commitInfo.userMetadata";

  private final SparkSession spark;
  private final ZonedSessions sessions;
  private final FileAccess storage;
  private final Location location;
  private final AtomicBoolean markerRemoved = new AtomicBoolean();
  private @Nullable Route route;
  private @Nullable DeltaSnapshot snapshot;

  DeltaTarget(SparkSession spark, FileAccess storage, Location location) {
    this.spark = spark;
    this.sessions = new ZonedSessions(spark, location.writerZone());
    this.storage = storage;
    this.location = location;
    String path = location.path();
    this.route = path == null ? null : new ByPath(spark, storage, path);
  }

  @Override
  public synchronized Optional<Snapshot> latest() {
    Route found = route().orElse(null);
    if (found == null) {
      return Optional.empty();
    }
    snapshot = DeltaSnapshot.latest(sessions, found, snapshot).orElse(null);
    if (snapshot == null && found instanceof ByPath files) {
      requireVacant(files.path());
    }
    return Optional.ofNullable(snapshot);
  }

  @Override
  public void requireSupported() {
    latest().ifPresent(stored -> Features.requireSupported((DeltaSnapshot) stored));
    if (route().isEmpty() && CatalogNames.isUnity(spark, location.qualifier())) {
      throw BackfillException.refused(
          "Cannot create the table " + location + ".",
          "Unity Catalog takes a new table only with properties and a location of its own choosing.",
          "create it first, with the query's columns; for a managed table, with TBLPROPERTIES ('delta.feature.catalogManaged' = 'supported').");
    }
  }

  @Override
  public void requireWritable(TableShape shape) {
    Features.requireStorable(shape.layout());
    if (!(latest().orElse(null) instanceof DeltaSnapshot stored)
        || !(stored.route() instanceof ByName || Features.isUniForm(stored))) {
      return;
    }
    Route named = stored.route();
    TimeColumn time = shape.layout().time();
    if (time != null && !PlainCondition.existsFor(time)) {
      throw BackfillException.refused(
          "Cannot write the table " + named + ".",
          "its catalog takes only a range of values to replace, and the partition-format does not sort as time does.",
          "use a DATE, a TIMESTAMP, or a format with the year first, such as yyyy-MM-dd.");
    }
    if (sessions.isInDoubt()
        && named instanceof ByName hidden
        && hidden.hasAnyFeature(Set.of("generatedColumns"))) {
      throw BackfillException.refused(
          "Cannot write the table " + named + ".",
          "it may have generated columns, and its catalog does not show whether they depend on a time zone.",
          "set the table's writer-time-zone to the session zone of the jobs that write it.");
    }
  }

  @Override
  public String replace(StoredRows seen, Replacement replacement, String token) {
    new Overwrite(this, seen, replacement).commit(token);
    String folder = location.path();
    if (folder != null && !markerRemoved.getAndSet(true)) {
      new CreationMarker(storage, folder).remove();
    }
    try {
      // With another commit in between, the older id stays, and the next run looks at the rows.
      DeltaHistory log = log().orElseThrow();
      return log.versionsAfter(CommitLog.versionOf(seen.snapshotId()))
          .takeWhile(version -> log.token(version).equals(token))
          .mapToObj(log::stamp)
          .reduce(seen.snapshotId(), (earlier, later) -> later);
    } catch (Exception e) {
      // The commit has landed, and the older id is as safe.
      return seen.snapshotId();
    }
  }

  @Override
  public Optional<Stream<String>> tokensSince(String snapshotId) {
    long version = CommitLog.versionOf(snapshotId);
    DeltaHistory log = log().orElse(null);
    if (log == null || log.latestVersion() < 0) {
      return snapshotId.isEmpty() ? Optional.of(Stream.empty()) : Optional.empty();
    }
    boolean reachesBack =
        snapshotId.isEmpty() ? !log.stamp(0).isEmpty() : log.stamp(version).equals(snapshotId);
    return reachesBack
        ? Optional.of(log.versionsAfter(version).mapToObj(log::token))
        : Optional.empty();
  }

  @Override
  public boolean neverHad(String snapshotId) {
    long version = CommitLog.versionOf(snapshotId);
    return version >= 0
        && log()
            .filter(log -> version <= log.latestVersion() && !log.isOfAnotherTable(snapshotId))
            .isEmpty();
  }

  Optional<DeltaHistory> log() {
    return route().map(Route::history);
  }

  private synchronized Optional<Route> route() {
    if (route == null) {
      String name = requireNonNull(location.table());
      // A query's inputs are temporary views while it holds this monitor, and could shadow the
      // name.
      synchronized (spark) {
        if (spark.catalog().tableExists(name)) {
          route =
              CatalogNames.route(spark, storage, name)
                  .orElseThrow(
                      () ->
                          BackfillException.refused(
                              "Cannot write the table " + name + ".",
                              "it is not a Delta table.",
                              "convert it with CONVERT TO DELTA, or name a new table. Name an Iceberg table in an Iceberg catalog."));
        }
      }
    }
    return Optional.ofNullable(route);
  }

  private void requireVacant(String folder) {
    List<FileStatus> files = storage.list(folder);
    boolean holdsFiles =
        files.stream()
            .map(file -> file.getPath().getName())
            .anyMatch(name -> !name.startsWith("_") && !name.startsWith("."));
    // The log is asked again, because another writer may just have finished creating the table.
    if (holdsFiles
        && files.stream().noneMatch(CreationMarker::isValid)
        && new CommitLog(storage, folder).latestVersion() < 0) {
      throw BackfillException.refused(
          "Cannot write the table at " + folder + ".",
          "the folder holds files, but no Delta log.",
          "restore its _delta_log, convert it with CONVERT TO DELTA, or choose an empty folder.");
    }
  }

  void create(Dataset<Row> rows, List<String> partitioning, String token) {
    SparkSession session = WritingZone.fitFor(rows, sessions.ofWriters());
    DataFrameWriter<Row> writer =
        ZonedSessions.moved(rows, session, rows.schema())
            .write()
            .format("delta")
            .partitionBy(partitioning.toArray(String[]::new));
    if (TableShape.needsMapping(rows.schema())) {
      // As for the stage of a table whose owner has mapped its columns.
      writer.option(DeltaMetadata.COLUMN_MAPPING, "name");
    }
    String folder = location.path();
    if (folder == null) {
      // CREATE TABLE ignores the writer's userMetadata, and any option displaces the catalog's own.
      session.conf().set(SESSION_TAG, token);
      try {
        writer.mode("errorifexists").saveAsTable(requireNonNull(location.table()));
      } finally {
        session.conf().unset(SESSION_TAG);
      }
      return;
    }
    new CreationMarker(storage, folder).place();
    writer.option("userMetadata", token).mode("errorifexists").save(folder);
  }

  @Override
  public String toString() {
    return location.toString();
  }
}
