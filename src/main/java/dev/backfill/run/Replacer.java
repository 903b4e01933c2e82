package dev.backfill.run;

import static java.util.Objects.requireNonNull;

import dev.backfill.config.TableSpec;
import dev.backfill.plan.Entry;
import dev.backfill.plan.Evidence;
import dev.backfill.plan.Ledger;
import dev.backfill.rows.Summary;
import dev.backfill.store.Backup;
import dev.backfill.store.Backups;
import dev.backfill.target.Overwrite;
import dev.backfill.target.Replacement;
import dev.backfill.target.RowsChanged;
import dev.backfill.target.Stored;
import dev.backfill.target.Target;
import dev.backfill.time.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Puts new rows in place: backs up what differs, commits it, and tells at which version each
 * partition holds its rows.
 */
final class Replacer {
  private final Workspace workspace;
  private final String id;
  private final String table;
  private final Target target;
  private final @Nullable Backups backups;

  Replacer(Workspace workspace, String id, String table, Target target, @Nullable Backups backups) {
    this.workspace = workspace;
    this.id = id;
    this.table = table;
    this.target = target;
    this.backups = backups;
  }

  static Replacer of(Workspace workspace, String id, TableSpec spec, Target target) {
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
  Map<Partition, String> replace(Stored seen, Replacement replacement) {
    boolean rebuild = seen.pin() != null && replacement.shape().replaces(seen.layout().schema());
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
    replacement.partitions().forEach(partition -> stamps.put(partition, seen.stamp()));
    if (changed.isEmpty() && seen.pin() != null) {
      return stamps;
    }
    Backup backup =
        backups == null || changed.isEmpty()
            ? null
            : backUp(backups, seen, replacement.only(changed), rebuild);
    workspace.listener().reached(Listener.Step.BACKED_UP, table);
    long version;
    try {
      version = new Overwrite(target, seen, replacement.only(changed)).commit(id);
    } catch (RowsChanged e) {
      if (backup != null) {
        requireNonNull(backups).discard(backup);
      }
      throw e;
    }
    workspace.listener().reached(Listener.Step.COMMITTED, table);
    // With another commit in between, the older stamp stays, and the next run looks at the rows.
    if (version == seen.version() + 1) {
      String stamp = target.log().orElseThrow().stamp(version);
      stamps.replaceAll((partition, older) -> stamp);
    }
    return stamps;
  }

  private Backup backUp(Backups into, Stored seen, Replacement replacement, boolean rebuild) {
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
  boolean onlyBackfillsCommittedSince(Stored seen) {
    return target.log().orElseThrow().tagsAfter(seen.version()).values().stream()
        .allMatch(tag -> tag.startsWith(Overwrite.TAG));
  }
}
