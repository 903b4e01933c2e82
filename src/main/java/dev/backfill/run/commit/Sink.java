package dev.backfill.run.commit;

import dev.backfill.ledger.Backup;
import dev.backfill.rows.Summary;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where the {@link CommitPath} puts rows: a table or a stage.
 *
 * @param <R> new rows, which the commit path only passes on
 */
public interface Sink<R> {
  /** Nobody reads a stage, so what it holds is replaced without a backup or a second look. */
  boolean isStage();

  /** In an environment, a change is told against production, and not against the rows replaced. */
  default boolean standsInForAnother() {
    return false;
  }

  /** What the partitions hold now. */
  Held<R> read(List<Partition> partitions);

  /** A backfill's backups of this table, oldest first. */
  List<Backup> backups(String backfillId);

  void discard(String backfillId, Backup backup);

  /** As {@link dev.backfill.table.StoredTable#tokensSince}. */
  Optional<Stream<String>> tokensSince(String snapshotId);

  Optional<String> tableId();

  /** Some partitions at one snapshot. */
  interface Held<R> {
    /** "" if the table does not exist. */
    String snapshotId();

    Summary of(Partition partition);

    /** Whether writing the rows replaces the table's columns too. */
    boolean isRebuiltBy(R rows);

    /** Saves the items' stored rows; empty where no backups are kept. */
    Optional<Backup> backUp(
        String backfillId, Map<Partition, Backup.Item> items, String token, boolean rebuild);

    /** As {@link dev.backfill.table.StoredTable#replace}. */
    String replace(R rows, List<Partition> partitions, String token);
  }
}
