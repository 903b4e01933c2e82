package dev.backfill.run.undo;

import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.Restoration;
import dev.backfill.rows.Summary;
import dev.backfill.run.RunTables;
import dev.backfill.run.commit.Sink;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;

/**
 * What an {@link Undo} needs of the tables and the backups of one backfill.
 *
 * @param <R> rows, as the sinks take them
 */
public interface UndoTables<R> {
  /**
   * Rows to put back, in the columns that the table is going to have.
   *
   * @param summaries of each partition; where columns go back, also of all the table's others
   */
  record Saved<R>(
      R rows, Map<Partition, Summary> summaries, boolean changesColumns, List<String> notes) {}

  List<Backup> backups(String table);

  /** Where a backup's rows are, for the user. */
  String pathOf(String table, String backupFolder);

  /** Refuses a table that the pipeline no longer has with such partitions. */
  Partition partition(String table, String partitionId);

  /** For a table that has backups. */
  Sink<R> sink(String table);

  /** The digests that the stored rows had before a column was renamed or widened. */
  Map<Partition, List<Digest>> earlierDigests(String table, List<Partition> partitions);

  /** Refuses backups that are damaged, or that the table cannot take. */
  Saved<R> savedRows(Restoration part, List<Partition> partitions);

  /**
   * The tables, with this one under the logic of a fingerprint. Refuses where that cannot be had.
   *
   * @param former by table, the logic from before the backfill, for where columns have gone back
   * @param pinned by table, the evidence from before the backfill, where that chose other captures
   * @param beforeColumnsGoBack the tables are only looked at, and their columns need not fit
   */
  RunTables with(
      String table,
      String logic,
      Map<String, String> former,
      Map<String, Map<Partition, Evidence>> pinned,
      boolean beforeColumnsGoBack);

  /** For a table that the undo writes, though the backfill did not. */
  TableIdentity identity(String table);
}
