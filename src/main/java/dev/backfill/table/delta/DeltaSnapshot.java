package dev.backfill.table.delta;

import dev.backfill.api.BackfillException;
import dev.backfill.io.Errors;
import dev.backfill.io.FileAccess;
import dev.backfill.table.Snapshot;
import dev.backfill.time.TimeColumn;
import io.delta.tables.DeltaTable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** A Delta table at one version. Its id is the version's {@link CommitLog#stamp stamp}. */
public final class DeltaSnapshot implements Snapshot {
  private final String path;
  private final CommitLog log;
  private final long version;
  private final String stamp;
  private final Dataset<Row> rows;
  private @Nullable DeltaMetadata facts;

  private DeltaSnapshot(SparkSession spark, String path, CommitLog log, long version) {
    this.path = path;
    this.log = log;
    this.version = version;
    this.stamp = log.stamp(version);
    this.rows = at(spark, path, version);
  }

  /**
   * The newest version, if there is any commit. {@code known} is reused while it is that version.
   */
  public static Optional<DeltaSnapshot> latest(
      SparkSession spark, FileAccess storage, String path, @Nullable DeltaSnapshot known) {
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
          : Optional.of(new DeltaSnapshot(spark, path, log, version));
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
  public Dataset<Row> rows() {
    return rows;
  }

  @Override
  public Dataset<Row> rowsForManyQueries(String condition) {
    return PlainFiles.of(rows, path, facts(), condition).orElse(rows);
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
    return new LogChanges(log, version, mapsColumns() ? null : time, this::hadSameColumns);
  }

  /** RESTORE, for one, writes the table's metadata again whether or not it differs. */
  private boolean hadSameColumns(long earlier) {
    try {
      return !mapsColumns()
          && at(rows.sparkSession(), path, earlier).schema().equals(rows.schema());
    } catch (Exception e) {
      return false;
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
              .orElseGet(() -> DeltaMetadata.described(rows.sparkSession(), path));
    }
    return facts;
  }
}
