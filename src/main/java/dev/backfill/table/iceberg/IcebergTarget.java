package dev.backfill.table.iceberg;

import dev.backfill.api.BackfillException;
import dev.backfill.rows.SafeCast;
import dev.backfill.table.Replacement;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableShape;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** An Iceberg table that is written. It may not exist yet. */
final class IcebergTarget implements StoredTable {
  private static final int DEFAULT_FORMAT_VERSION = 2;

  private final SparkSession spark;
  private final CatalogEntry entry;
  private @Nullable IcebergSnapshot snapshot;

  IcebergTarget(SparkSession spark, CatalogEntry entry) {
    this.spark = spark;
    this.entry = entry;
  }

  CatalogEntry entry() {
    return entry;
  }

  IcebergSnapshot snapshotOf(Table table) {
    return new IcebergSnapshot(spark, table);
  }

  @Override
  public synchronized Optional<Snapshot> latest() {
    IcebergSnapshot known = snapshot;
    snapshot =
        entry
            .load()
            .map(this::snapshotOf)
            .map(now -> known != null && known.id().equals(now.id()) ? known : now)
            .orElse(null);
    return Optional.ofNullable(snapshot);
  }

  @Override
  public void requireSupported() {
    entry
        .load()
        .ifPresent(
            table -> {
              if (CatalogEntry.plansOnServer(table)) {
                throw entry.serverPlansScans();
              }
              StoredTypes.requireKnown(table.schema(), entry.name());
            });
  }

  /** Iceberg would store a SMALLINT as an INT, and the table would not be what was planned. */
  @Override
  public void requireWritable(TableShape shape) {
    Optional<Table> stored = entry.load();
    if (stored.isEmpty() && entry.isPartOfATable()) {
      throw BackfillException.refused(
          "Cannot write " + entry.name() + ".",
          "it names a branch, a tag or another part of a table.",
          "name the table itself, whose main branch is written; to try a change first, use --stage or --env.");
    }
    int formatVersion = stored.map(TableUtil::formatVersion).orElse(DEFAULT_FORMAT_VERSION);
    for (StructField column : shape.layout().schema().fields()) {
      StoredTypes.requireFreeName(column.name(), entry.name());
      StructType alone = new StructType().add(column);
      if (!isStorable(alone, formatVersion)) {
        throw BackfillException.refused(
            "Cannot store the column %s in %s.".formatted(column.name(), entry.name()),
            "version %d of Iceberg's format has no type for %s."
                .formatted(formatVersion, column.dataType().sql()),
            "cast it in the query: a TINYINT or SMALLINT to INT, or a text with a collation by COLLATE UTF8_BINARY. For a VARIANT, first create the table with 'format-version' = '3'.");
      }
    }
  }

  private static boolean isStorable(StructType columns, int formatVersion) {
    try {
      Schema stored = SparkSchemaUtil.convert(columns);
      Schema.checkCompatibility(stored, formatVersion);
      return SafeCast.isSame(SparkSchemaUtil.convert(stored), columns);
    } catch (UnsupportedOperationException | IllegalStateException e) {
      return false;
    }
  }

  @Override
  public String replace(StoredRows seen, Replacement replacement, String token) {
    Stamp intended = new Overwrite(this, seen, replacement).commit(token);
    try {
      // With another commit or a change of columns in between, the older id stays, and the next run
      // looks at the rows.
      Table table = entry.load().orElseThrow();
      return tokensSince(table, seen.snapshotId()).equals(Optional.of(List.of(token)))
              && Stamp.of(table).hasTableAndColumnsOf(intended)
          ? Stamp.of(table).text()
          : seen.snapshotId();
    } catch (RuntimeException e) {
      // The commit has landed, and the older id is as safe.
      return seen.snapshotId();
    }
  }

  @Override
  public Optional<Stream<String>> tokensSince(String snapshotId) {
    return entry
        .load()
        .map(table -> tokensSince(table, snapshotId))
        .orElse(snapshotId.isEmpty() ? Optional.of(List.of()) : Optional.empty())
        .map(List::stream);
  }

  private static Optional<List<String>> tokensSince(Table table, String snapshotId) {
    return (snapshotId.isEmpty()
            ? Optional.of(Stamp.NO_SNAPSHOT)
            : ownStamp(table, snapshotId).map(Stamp::snapshot))
        .flatMap(since -> Ancestry.since(table, since))
        .filter(commits -> commits.isEmpty() || !Ancestry.isFreshStart(commits.get(0)))
        .map(commits -> commits.stream().map(Ancestry::tokenOf).toList());
  }

  @Override
  public boolean neverHad(String snapshotId) {
    return !snapshotId.isEmpty()
        && entry.load().flatMap(table -> ownStamp(table, snapshotId)).isEmpty();
  }

  private static Optional<Stamp> ownStamp(Table table, String snapshotId) {
    return Stamp.parse(snapshotId).filter(stamp -> stamp.table().equals(Stamp.of(table).table()));
  }

  @Override
  public String toString() {
    return entry.name();
  }
}
