package dev.backfill.table.delta;

import dev.backfill.api.BackfillException;
import dev.backfill.io.Errors;
import dev.backfill.io.FileAccess;
import dev.backfill.table.Snapshot;
import dev.backfill.table.TableShape;
import dev.backfill.time.Sql;
import dev.backfill.time.TimeColumn;
import io.delta.tables.DeltaTable;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A Delta table at one version. Its id is the version's {@link CommitLog#stamp stamp}. */
public final class DeltaSnapshot implements Snapshot {
  private final String path;
  private final CommitLog log;
  private final long version;
  private final String stamp;
  private final ZonedSessions sessions;
  private final Dataset<Row> scan;
  private @Nullable Dataset<Row> rows;
  private @Nullable DeltaMetadata facts;
  private @Nullable TableDefinition definition;

  private DeltaSnapshot(ZonedSessions sessions, String path, CommitLog log, long version) {
    this.sessions = sessions;
    this.path = path;
    this.log = log;
    this.version = version;
    this.stamp = log.stamp(version);
    this.scan = at(sessions.ofPipeline(), path, version);
  }

  /**
   * The newest version, if there is any commit. {@code known} is reused while it is that version.
   */
  public static Optional<DeltaSnapshot> latest(
      SparkSession spark, FileAccess storage, String path, @Nullable DeltaSnapshot known) {
    return latest(new ZonedSessions(spark, null), storage, path, known);
  }

  static Optional<DeltaSnapshot> latest(
      ZonedSessions sessions, FileAccess storage, String path, @Nullable DeltaSnapshot known) {
    try {
      CommitLog log = new CommitLog(storage, path);
      long version = log.latestVersion();
      if (version < 0) {
        return Optional.empty();
      }
      boolean current =
          known != null && known.version == version && known.stamp.equals(log.stamp(version));
      return current
          ? Optional.ofNullable(known)
          : Optional.of(new DeltaSnapshot(sessions, path, log, version));
    } catch (Exception e) {
      throw BackfillException.refused(
          "Cannot read the Delta table at " + path + ".",
          Errors.describe(e),
          "check the path and your access to it, or repair its _delta_log.",
          e);
    }
  }

  /** Where a catalog table's files are, if it is a Delta table. */
  static Optional<String> locate(SparkSession spark, String table) {
    return isDeltaInCatalog(spark, table)
        ? Optional.of(DeltaTable.forName(spark, table).detail().first().<String>getAs("location"))
        : Optional.empty();
  }

  private static boolean isDeltaInCatalog(SparkSession spark, String table) {
    return spark
        .sql("DESCRIBE TABLE EXTENDED IDENTIFIER(:name)", Map.<String, Object>of("name", table))
        .collectAsList()
        .stream()
        .anyMatch(
            row ->
                "Provider".equals(row.getString(0)) && "delta".equalsIgnoreCase(row.getString(1)));
  }

  String path() {
    return path;
  }

  CommitLog log() {
    return log;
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
    return facts().tableId();
  }

  @Override
  public String description() {
    return "Delta version " + version;
  }

  @Override
  public synchronized Dataset<Row> rows() {
    if (rows == null) {
      rows = asItsWritersMeantIt();
    }
    return rows;
  }

  /** Delta reads a TIMESTAMP partition value that has no offset in the zone of the session. */
  private Dataset<Row> asItsWritersMeantIt() {
    List<String> timestamps = sessions.differ() ? timestampPartitionColumns() : List.of();
    if (!timestamps.isEmpty() && !sessions.isInDoubt()) {
      SparkSession reader = sessions.ofPipeline();
      return reader.baseRelationToDataFrame(
          new ZonedScan(at(sessions.ofWriters(), path, version), reader, bytes()));
    }
    for (String column : timestamps) {
      // A value without an offset changes from an even hour to an odd one between these zones.
      if (!filesOfEvenHours(column, ZoneOffset.UTC)
          .equals(filesOfEvenHours(column, ZoneOffset.ofHours(1)))) {
        throw BackfillException.refused(
            "Cannot tell the times in the Delta table at " + path + ".",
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

  /** Asks the log alone. */
  private Set<String> filesOfEvenHours(String column, ZoneId zone) {
    return new HashSet<>(
        Arrays.asList(
            at(sessions.in(zone), path, version)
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
      definition = TableDefinition.at(sessions.ofPipeline(), log, version);
    }
    return definition;
  }

  /** As they are now, which may be after this version. */
  List<String> clusteringColumns() {
    Row detail = DeltaTable.forPath(sessions.ofPipeline(), path).detail().first();
    int at = detail.fieldIndex("clusteringColumns");
    return detail.isNullAt(at) ? List.of() : detail.getList(at);
  }

  @Override
  public Dataset<Row> rowsForManyQueries(String condition) {
    return PlainFiles.of(rows(), path, facts(), condition).orElseGet(this::rows);
  }

  List<String> partitionColumns() {
    return facts().partitionColumns();
  }

  @Override
  public long bytes() {
    return facts().bytes();
  }

  @Override
  public boolean isPartitionedBy(TimeColumn time) {
    return !mapsColumns()
        && time.columns().stream()
            .allMatch(column -> partitionColumns().stream().anyMatch(column::equalsIgnoreCase));
  }

  @Override
  public Changes changes(@Nullable TimeColumn time) {
    return new LogChanges(
        log, version, mapsColumns() ? null : time, scan.schema(), this::columnsAt);
  }

  /** Empty where that version is gone, or where a mapped column may have taken another's name. */
  private Optional<StructType> columnsAt(long earlier) {
    try {
      return mapsColumns()
          ? Optional.empty()
          : Optional.of(at(sessions.ofPipeline(), path, earlier).schema());
    } catch (Exception e) {
      return Optional.empty();
    }
  }

  private static Dataset<Row> at(SparkSession spark, String path, long version) {
    return spark.read().format("delta").option("versionAsOf", version).load(path);
  }

  /** With column mapping the log uses physical names, which may be another column's logical one. */
  private boolean mapsColumns() {
    return facts().mapsColumns();
  }

  private synchronized DeltaMetadata facts() {
    if (facts == null) {
      facts =
          log.checksum(version)
              .flatMap(DeltaMetadata::inChecksum)
              .orElseGet(() -> DeltaMetadata.described(sessions.ofPipeline(), path));
    }
    return facts;
  }
}
