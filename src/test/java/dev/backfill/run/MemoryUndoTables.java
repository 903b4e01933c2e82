package dev.backfill.run;

import dev.backfill.config.Pipeline;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.Restoration;
import dev.backfill.run.commit.Sink;
import dev.backfill.run.undo.UndoTables;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** One backfill's backups, of tables in memory. */
record MemoryUndoTables(
    String id, Pipeline pipeline, Function<String, MemoryTable> tables, Binding withLogic)
    implements UndoTables<Map<Integer, List<Long>>> {

  interface Binding {
    RunTables of(String table, String logic, Map<String, Map<Partition, Evidence>> pinned);
  }

  @Override
  public List<Backup> backups(String table) {
    return tables.apply(table).backups(id);
  }

  @Override
  public String pathOf(String table, String backupFolder) {
    return backupFolder;
  }

  @Override
  public Partition partition(String table, String partitionId) {
    return Partition.fromId(partitionId, pipeline.tables().get(table).grain(), pipeline.zone())
        .orElseThrow();
  }

  @Override
  public Sink<Map<Integer, List<Long>>> sink(String table) {
    return tables.apply(table);
  }

  @Override
  public Map<Partition, List<Digest>> earlierDigests(String table, List<Partition> partitions) {
    return Map.of();
  }

  @Override
  public Saved<Map<Integer, List<Long>>> savedRows(Restoration part, List<Partition> partitions) {
    return tables.apply(part.table()).saved(part, partitions);
  }

  @Override
  public RunTables with(
      String table,
      String logic,
      Map<String, String> former,
      Map<String, Map<Partition, Evidence>> pinned,
      boolean beforeColumnsGoBack) {
    return withLogic.of(table, logic, pinned);
  }

  @Override
  public TableIdentity identity(String table) {
    return new TableIdentity(table, table, table);
  }
}
