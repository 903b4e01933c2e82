package dev.backfill.run;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Impact;
import dev.backfill.api.Reason;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.rows.Summaries;
import dev.backfill.state.Backups;
import dev.backfill.table.Replacement;
import dev.backfill.table.RowsChanged;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableShape;
import dev.backfill.table.delta.DeltaFormat;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * One table's part in an undo: what its backups hold, and what has become of those partitions
 * since.
 */
final class Restoration {
  private final Workspace workspace;
  private final TableSpec spec;
  private final Backups backups;
  private final StoredTable target;
  private final List<Partition> partitions;
  private final StoredRows stored;
  private final TableShape shape;
  private final Summaries saved;

  /**
   * Refuses backups that cannot be put back exactly. Neither the table's query nor its sources are
   * needed.
   */
  Restoration(Workspace workspace, String id, TableSpec spec, Backups backups) {
    this.workspace = workspace;
    this.spec = spec;
    this.backups = backups;
    this.target = new DeltaFormat(workspace.spark(), workspace.storage()).table(spec.location());
    String problem = "Cannot undo %s in %s.".formatted(id, spec.name());
    this.partitions =
        backups.partitionIds().stream()
            .map(
                name ->
                    Partition.fromId(name, spec.grain(), workspace.zone())
                        .orElseThrow(
                            () ->
                                BackfillException.refused(
                                    problem,
                                    "its grain or time zone has changed since.",
                                    "undo with the pipeline file as it was.")))
            .sorted()
            .toList();
    this.stored =
        StoredRows.read(
            target,
            spec,
            TableShape.layoutOf(spec, workspace.zone(), backups.schema()),
            partitions);
    this.shape =
        backups
            .schemaBeforeRebuild()
            .map(
                schema ->
                    new TableShape(TableShape.layoutOf(spec, workspace.zone(), schema), "undo"))
            .orElse(new TableShape(stored.layout(), null));
    Snapshot pin = stored.snapshot();
    if (pin != null && isRebuild() && !stored.layout().outside(pin.rows(), partitions).isEmpty()) {
      throw BackfillException.refused(
          problem,
          "it rebuilt the table under new columns, and rows loaded since cannot go back to the old ones.",
          "put the old query back, and run it with --full.");
    }
    try {
      this.saved = Summaries.of(backups.rows(partitions, shape.layout()), shape.layout());
    } catch (Exception e) {
      throw BackfillException.refused(
          problem,
          "its backup cannot be read: " + workspace.describe(e),
          "restore the backup's files, or backfill with the old query.",
          e);
    }
    List<Partition> damaged =
        partitions.stream()
            .filter(partition -> !saved.of(partition).digest().equals(item(partition).before()))
            .toList();
    if (!damaged.isEmpty()) {
      throw BackfillException.refused(
          problem,
          "the backup of %s does not give the rows that were saved: its files or the table's columns have changed."
              .formatted(Partition.fold(damaged)),
          "undo later backfills first, or backfill with the old query.");
    }
  }

  String name() {
    return spec.name();
  }

  boolean isRebuild() {
    return shape.replaces(stored.layout().schema());
  }

  Backup.Item item(Partition partition) {
    return backups.of(partition).orElseThrow();
  }

  /** The partitions that are not both back and on record as such. */
  List<Partition> due(Ledger ledger, String undoId) {
    return partitions.stream()
        .filter(
            partition ->
                isRebuild()
                    || ledger
                        .settled(name(), partition)
                        .filter(entry -> isOnRecord(partition, entry))
                        .filter(
                            entry ->
                                entry.backfillId().equals(undoId)
                                    || held(partition).equals(item(partition).before()))
                        .isEmpty())
        .toList();
  }

  /** The partitions that a live run of the backfill wrote behind its undo's back. */
  List<Partition> missed(Ledger ledger, String undoneId) {
    return partitions.stream()
        .filter(
            partition ->
                !held(partition).equals(item(partition).before())
                    && backups.wrote(partition, held(partition))
                    && ledger
                        .settled(name(), partition)
                        .filter(
                            entry ->
                                !entry.backfillId().equals(undoneId)
                                    && isOnRecord(partition, entry))
                        .isEmpty())
        .toList();
  }

  boolean isRewritten(Partition partition) {
    return !held(partition).equals(item(partition).before())
        && !backups.wrote(partition, held(partition));
  }

  /** Whether its rows are some backfill's, and so can be made again. */
  boolean isOnRecord(Partition partition, Entry entry) {
    Evidence evidence = entry.evidence();
    return evidence != null && evidence.digest().equals(held(partition));
  }

  private Digest held(Partition partition) {
    return stored.of(partition).digest();
  }

  /**
   * Puts the saved rows back in one commit.
   *
   * @param reinstates the undone backfill was an undo, so the rows count as finished again
   */
  void restore(List<Partition> some, boolean reinstates, Journal journal, Tally tally) {
    Instant startedAt = workspace.time();
    workspace.label(name(), some);
    workspace.listener().batchStarting(name(), some);
    if (!journal.lost(name(), some).isEmpty()) {
      throw new RowsChanged();
    }
    Replacer replacer = Replacer.of(workspace, journal.id(), spec, target);
    Map<Partition, String> stamps =
        replacer.replace(
            stored, new Replacement(shape, backups.rows(some, shape.layout()), some, saved));
    Map<Partition, Evidence> restored = new TreeMap<>();
    List<Entry> entries = new ArrayList<>();
    for (Partition partition : some) {
      Evidence prior = item(partition).prior();
      Evidence evidence =
          new Evidence(
              prior == null ? "" : prior.logic(),
              prior == null ? Map.of() : prior.inputs(),
              prior == null ? workspace.dataTime() : prior.asOf(),
              prior != null && prior.open(),
              requireNonNull(stamps.get(partition)),
              saved.of(partition).digest(),
              held(partition),
              new Impact(stored.of(partition).totals(), saved.of(partition).totals()));
      restored.put(partition, evidence);
      entries.add(
          journal.entry(
              name(),
              partition,
              reinstates && prior != null ? Entry.Kind.SUCCESS : Entry.Kind.UNDONE,
              Reason.UNDONE,
              startedAt,
              null,
              replacer.sinceFirstWrite(partition, evidence)));
    }
    Set<String> lost =
        journal.record(
            entries, tally.isCompleteAfter(entries.size()) ? Header.State.FINISHED : null);
    workspace.listener().reached(Listener.Step.RECORDED, name());
    restored.forEach(
        (partition, evidence) ->
            tally.settleUnlessLost(
                name(), partition, Tally.outcomeOf(evidence), evidence.impact(), lost));
    workspace
        .listener()
        .batchEnded(
            name(), some.get(some.size() - 1), some.size(), some.size(), saved.total(some).rows());
  }
}
