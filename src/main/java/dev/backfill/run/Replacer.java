package dev.backfill.run;

import static java.util.Objects.requireNonNull;

import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.rows.Summary;
import dev.backfill.state.Backups;
import dev.backfill.table.Replacement;
import dev.backfill.table.RowsChanged;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.time.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Puts new rows in place: backs up what differs, commits it, and tells at which version each
 * partition holds its rows.
 */
final class Replacer {
  private final Workspace workspace;
  private final String id;
  private final String table;
  private final StoredTable target;
  private final @Nullable Backups backups;

  Replacer(
      Workspace workspace, String id, String table, StoredTable target, @Nullable Backups backups) {
    this.workspace = workspace;
    this.id = id;
    this.table = table;
    this.target = target;
    this.backups = backups;
  }

  static Replacer of(Workspace workspace, String id, TableSpec spec, StoredTable target) {
    return new Replacer(
        workspace,
        id,
        spec.name(),
        target,
        spec.backup() ? workspace.store().backups(id, spec.name()) : null);
  }

  /**
   * @return each partition's stamp
   * @throws RowsChanged if the table no longer holds what was seen
   */
  Map<Partition, String> replace(StoredRows seen, Replacement replacement) {
    boolean rebuild =
        seen.snapshot() != null && replacement.shape().replaces(seen.layout().schema());
    List<Partition> changed =
        replacement.partitions().stream()
            .filter(
                partition ->
                    rebuild
                        || !seen.of(partition)
                            .digest()
                            .equals(replacement.summaries().of(partition).digest()))
            .toList();
    Map<Partition, String> stamps = new HashMap<>();
    replacement.partitions().forEach(partition -> stamps.put(partition, seen.snapshotId()));
    if (changed.isEmpty() && seen.snapshot() != null) {
      return stamps;
    }
    Backup backup =
        backups == null || changed.isEmpty()
            ? null
            : backUp(backups, seen, replacement.only(changed), rebuild);
    workspace.listener().reached(Listener.Step.BACKED_UP, table);
    String stamp;
    try {
      stamp =
          target.replace(
              seen, replacement.only(changed), "backfill " + id + " " + UUID.randomUUID());
    } catch (RowsChanged e) {
      if (backup != null) {
        requireNonNull(backups).discard(backup);
      }
      throw e;
    }
    workspace.listener().reached(Listener.Step.COMMITTED, table);
    stamps.replaceAll((partition, older) -> stamp);
    return stamps;
  }

  private Backup backUp(Backups into, StoredRows seen, Replacement replacement, boolean rebuild) {
    Ledger ledger = workspace.ledger();
    Map<Partition, Backup.Item> items = new TreeMap<>();
    for (Partition partition : replacement.partitions()) {
      Summary old = seen.of(partition);
      Evidence prior =
          ledger
              .lastSuccess(table, partition)
              .map(Entry::proof)
              .filter(evidence -> evidence.digest().equals(old.digest()))
              .orElse(null);
      items.put(
          partition,
          new Backup.Item(
              partition.id(),
              old.digest(),
              old.totals(),
              replacement.summaries().of(partition).digest(),
              prior));
    }
    return into.save(items, seen.rows(), seen.layout(), rebuild);
  }

  /**
   * The evidence with what the backfill first found there, which a resumed run no longer sees in
   * the table.
   */
  Evidence sinceFirstWrite(Partition partition, Evidence evidence) {
    return Optional.ofNullable(backups)
        .flatMap(held -> held.of(partition))
        .map(item -> evidence.replacing(item.before(), item.totalsBefore()))
        .orElse(evidence);
  }

  /** Whether the commits since a look at the table were all backfills', which honour claims. */
  boolean onlyBackfillsCommittedSince(StoredRows seen) {
    return target
        .tokensSince(seen.snapshotId())
        .orElseThrow()
        .allMatch(tag -> tag.startsWith("backfill "));
  }
}
