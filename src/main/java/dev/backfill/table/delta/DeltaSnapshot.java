package dev.backfill.table.delta;

import dev.backfill.api.BackfillException;
import dev.backfill.io.Errors;
import dev.backfill.io.FileAccess;
import dev.backfill.spark.Databricks;
import dev.backfill.table.Snapshot;
import dev.backfill.table.TableShape;
import dev.backfill.time.Sql;
import dev.backfill.time.TimeColumn;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A Delta table at one version. Its id is the version's {@link DeltaHistory#stamp stamp}. */
public final class DeltaSnapshot implements Snapshot {
  private final Route route;
  private final long version;
  private final String stamp;
  private final ZonedSessions sessions;
  private final Dataset<Row> scan;
  private @Nullable Dataset<Row> rows;
  private @Nullable DeltaMetadata metadata;
  private @Nullable TableDefinition definition;

  private DeltaSnapshot(ZonedSessions sessions, Route route, long version, String stamp) {
    this.sessions = sessions;
    this.route = route;
    this.version = version;
    this.stamp = stamp;
    this.scan = at(sessions.ofPipeline(), version);
  }

  /**
   * The newest version, if there is any commit. {@code known} is reused while it is that version.
   */
  public static Optional<DeltaSnapshot> latest(
      SparkSession spark, FileAccess storage, String path, @Nullable DeltaSnapshot known) {
    return latest(new ZonedSessions(spark, null), new ByPath(spark, storage, path), known);
  }

  static Optional<DeltaSnapshot> latest(
      ZonedSessions sessions, Route route, @Nullable DeltaSnapshot known) {
    try {
      long version = route.history().latestVersion();
      if (version < 0) {
        return Optional.empty();
      }
      String stamp = route.history().stamp(version);
      return Optional.of(
          known != null && known.version == version && known.stamp.equals(stamp)
              ? known
              : new DeltaSnapshot(sessions, route, version, stamp));
    } catch (Exception e) {
      throw BackfillException.refused(
          "Cannot read the Delta table " + route + ".",
          Errors.describe(e),
          route instanceof ByPath
              ? "check the path and your access to it, or repair its _delta_log."
              : "check that the catalog lets you read the table and its history.",
          e);
    }
  }

  Route route() {
    return route;
  }

  /** The route by path. Only a rebuild asks for it without checking, so that is what is refused. */
  ByPath files() {
    if (route instanceof ByPath files) {
      return files;
    }
    throw BackfillException.refused(
        "Cannot rebuild the table " + route + " under new columns.",
        "its catalog forbids access by path, and only the log's files tell the generated columns, defaults and NOT NULL that a rebuild must keep.",
        "change the columns with ALTER TABLE and run again, or backfill into a new table.");
  }

  ZonedSessions sessions() {
    return sessions;
  }

  public long version() {
    return version;
  }

  @Override
  public String id() {
    return stamp;
  }

  @Override
  public String tableId() {
    return metadata().tableId();
  }

  @Override
  public String description() {
    return "Delta version " + version;
  }

  @Override
  public synchronized Dataset<Row> rows() {
    if (rows == null) {
      rows = inWritersZone();
    }
    return rows;
  }

  /** Delta reads a TIMESTAMP partition value that has no offset in the zone of the session. */
  private Dataset<Row> inWritersZone() {
    List<String> timestamps = sessions.differ() ? timestampPartitionColumns() : List.of();
    if (!timestamps.isEmpty() && !sessions.isInDoubt()) {
      SparkSession reader = sessions.ofPipeline();
      return reader.baseRelationToDataFrame(
          new ZonedScan(at(sessions.ofWriters(), version), reader, bytes()));
    }
    for (String column : timestamps) {
      // A value without an offset changes from an even hour to an odd one between these zones.
      if (!filesOfEvenHours(column, ZoneOffset.UTC)
          .equals(filesOfEvenHours(column, ZoneOffset.ofHours(1)))) {
        throw BackfillException.refused(
            "Cannot tell the times in the Delta table " + route + ".",
            "it is partitioned by the TIMESTAMP %s, whose values were stored without their zone."
                .formatted(column),
            "set writer-time-zone on that source or table: UTC if delta-rs wrote it, or else the session zone of the Spark job that did.");
      }
    }
    return scan;
  }

  List<String> timestampPartitionColumns() {
    return Arrays.stream(scan.schema().fields())
        .filter(field -> field.dataType().equals(DataTypes.TimestampType))
        .map(StructField::name)
        .filter(name -> partitionColumns().contains(name))
        .toList();
  }

  /** Reads only the log, and no data file. */
  private Set<String> filesOfEvenHours(String column, ZoneId zone) {
    return new HashSet<>(
        Arrays.asList(
            at(sessions.in(zone), version)
                .where("pmod(unix_seconds(%s), 7200) < 3600".formatted(Sql.name(column)))
                .inputFiles()));
  }

  @Override
  public StructType schemaToSave() {
    return Rebuild.saved(this);
  }

  @Override
  public List<String> lostInRebuild(TableShape shape) {
    return new Rebuild(this, shape).losses();
  }

  synchronized TableDefinition definition() {
    if (definition == null) {
      definition = route.definition(version, scan.schema());
    }
    return definition;
  }

  /** As they are now, which may be after this version. */
  List<String> clusteringColumns() {
    Row detail = files().detail();
    int at = detail.fieldIndex("clusteringColumns");
    return detail.isNullAt(at) ? List.of() : detail.getList(at);
  }

  @Override
  public Dataset<Row> plainFiles(String condition) {
    // Databricks rejects a Parquet read in a Delta table's folder.
    return route instanceof ByPath files && !Databricks.hosts(sessions.ofPipeline())
        ? PlainFiles.of(rows(), files.path(), metadata(), condition).orElseGet(this::rows)
        : rows();
  }

  @Override
  public Optional<Snapshot> at(String earlier) {
    long wanted = CommitLog.versionOf(earlier);
    return wanted >= 0 && route.history().stamp(wanted).equals(earlier)
        ? Optional.of(new DeltaSnapshot(sessions, route, wanted, earlier))
        : Optional.empty();
  }

  List<String> partitionColumns() {
    return metadata().partitionColumns();
  }

  @Override
  public long bytes() {
    return metadata().bytes();
  }

  @Override
  public boolean isPartitionedBy(TimeColumn time) {
    return route instanceof ByPath
        && !mapsColumns()
        && time.columns().stream()
            .allMatch(column -> partitionColumns().stream().anyMatch(column::equalsIgnoreCase));
  }

  @Override
  public Changes changes(@Nullable TimeColumn time) {
    if (route instanceof ByName named) {
      Map<String, Boolean> kept = new ConcurrentHashMap<>();
      return (since, window) ->
          !kept.computeIfAbsent(since, key -> named.history().keptItsRows(since, version));
    }
    return new LogChanges(files().history(), version, mapsColumns() ? null : time, this::columnsAt);
  }

  /** Empty where that version is gone, or where a mapped column may have taken another's name. */
  private Optional<StructType> columnsAt(long earlier) {
    try {
      return mapsColumns()
          ? Optional.empty()
          : Optional.of((earlier == version ? scan : at(sessions.ofPipeline(), earlier)).schema());
    } catch (Exception e) {
      return Optional.empty();
    }
  }

  private Dataset<Row> at(SparkSession spark, long wanted) {
    return route.read(spark.read().option("versionAsOf", wanted));
  }

  /** With column mapping the log uses physical names, which may be another column's logical one. */
  private boolean mapsColumns() {
    return metadata().mapsColumns();
  }

  synchronized DeltaMetadata metadata() {
    if (metadata == null) {
      metadata = route.metadata(version);
    }
    return metadata;
  }
}
