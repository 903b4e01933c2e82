package dev.backfill.run.commit;

import static java.util.Objects.requireNonNull;

import dev.backfill.bind.BoundTable;
import dev.backfill.bind.Stage;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Backup;
import dev.backfill.rows.Layout;
import dev.backfill.rows.Summary;
import dev.backfill.state.StateFolders;
import dev.backfill.state.backup.Backups;
import dev.backfill.table.Replacement;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.time.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A stored table, or a stage's copy of one, as a sink for Spark's rows. */
public final class TableSink implements Sink<Replacement> {
  private final StoredTable table;
  private final TableSpec spec;
  private final Layout planned;
  private final @Nullable StateFolders folders;
  private final Map<String, Backups> backups = new HashMap<>();
  private @Nullable StoredRows known;
  private Set<Partition> knownPartitions = Set.of();

  private TableSink(
      StoredTable table, TableSpec spec, Layout planned, @Nullable StateFolders folders) {
    this.table = table;
    this.spec = spec;
    this.planned = planned;
    this.folders = folders;
  }

  /** {@code planned} stands in for the layout of a table that does not exist. */
  public static TableSink published(
      StoredTable table, TableSpec spec, Layout planned, StateFolders folders) {
    return new TableSink(table, spec, planned, folders);
  }

  public static TableSink staged(Stage stage, BoundTable table) {
    stage.dropIfOtherColumns(table);
    return new TableSink(stage.table(table.name()), table.spec(), table.layout(), null);
  }

  /** Spares the next read, as long as the table stays at that snapshot. */
  public void remember(StoredRows rows, List<Partition> partitions) {
    known = rows;
    knownPartitions = Set.copyOf(partitions);
  }

  public StoredRows stored(List<Partition> partitions) {
    StoredRows rows = known;
    if (rows == null
        || !knownPartitions.containsAll(partitions)
        || !rows.snapshotId().equals(table.latest().map(Snapshot::id).orElse(""))) {
      rows = StoredRows.read(table, spec, planned, partitions);
      remember(rows, partitions);
    }
    return rows;
  }

  @Override
  public boolean isStage() {
    return folders == null;
  }

  @Override
  public boolean standsInForAnother() {
    return spec.production() != null;
  }

  @Override
  public Held<Replacement> read(List<Partition> partitions) {
    StoredRows stored = stored(partitions);
    return new Held<>() {
      @Override
      public String snapshotId() {
        return stored.snapshotId();
      }

      @Override
      public Summary of(Partition partition) {
        return stored.of(partition);
      }

      @Override
      public boolean isRebuiltBy(Replacement rows) {
        return stored.snapshot() != null && rows.shape().replaces(stored.layout().schema());
      }

      @Override
      public Optional<Backup> backUp(
          String backfillId, Map<Partition, Backup.Item> items, String token, boolean rebuild) {
        return isStage() || !spec.backup()
            ? Optional.empty()
            : Optional.of(files(backfillId).save(stored, items, token, rebuild));
      }

      @Override
      public String replace(Replacement rows, List<Partition> some, String token) {
        return table.replace(stored, rows.only(some), token);
      }
    };
  }

  @Override
  public List<Backup> backups(String backfillId) {
    return isStage() ? List.of() : files(backfillId).list();
  }

  @Override
  public void discard(String backfillId, Backup backup) {
    files(backfillId).discard(backup);
  }

  @Override
  public Optional<Stream<String>> tokensSince(String snapshotId) {
    return table.tokensSince(snapshotId);
  }

  @Override
  public Optional<String> tableId() {
    return table.latest().map(Snapshot::tableId);
  }

  private Backups files(String backfillId) {
    return backups.computeIfAbsent(
        backfillId, id -> requireNonNull(folders).backups(id, spec.name()));
  }
}
