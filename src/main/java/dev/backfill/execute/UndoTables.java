package dev.backfill.execute;

import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Evidence;
import dev.backfill.plan.Restoration;
import dev.backfill.plan.TablePlan;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What an {@link Undo} needs of the tables and the backups of one backfill.
 *
 * @param <R> rows, as the sinks take them
 */
public interface UndoTables<R> {
  List<Backup> backups(String table);

  /** Where a backup's rows are, for the user. */
  String pathOf(String table, String backupFolder);

  /** Refuses a table that the pipeline no longer has with such partitions. */
  Partition partition(String table, String partitionId);

  /** For a table that has backups. */
  Sink<R> sink(String table);

  /** The rows to put back. Refuses backups that are damaged, or that the table cannot take. */
  R savedRows(Restoration part, List<Partition> partitions);

  /** Refuses unless the rollups' queries can run. */
  void prepareToRecompute();

  /** Of a rollup's saved partitions, those that read other upstream rows than are stored now. */
  Set<Partition> outdated(String table, Map<Partition, Evidence> saved);

  void recompute(TablePlan work, Attempt attempt);
}
