package dev.backfill.execute;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Reason;
import dev.backfill.ledger.BackupHistory;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.Plan;
import dev.backfill.plan.Restoration;
import dev.backfill.plan.TablePlan;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What an undo is going to do in each table. Making one refuses what cannot be put back exactly.
 */
final class UndoPlan<R> {
  private final Header original;
  private final UndoTables<R> tables;
  private final List<String> notes = new ArrayList<>();
  private final Map<String, Part<R>> parts = new LinkedHashMap<>();

  /**
   * One table.
   *
   * @param held its partitions when the undo was planned
   * @param reloaded those of a rollup that backfills have rewritten since, to be recomputed
   */
  record Part<R>(
      Restoration restoration,
      Sink<R> sink,
      Sink.Held<R> held,
      R rows,
      List<Partition> due,
      Set<Partition> reloaded,
      boolean isRollup) {}

  /**
   * @param repeated the backfill has been undone, so only what it wrote meanwhile is left
   */
  UndoPlan(
      Header original,
      String undoId,
      boolean repeated,
      boolean force,
      Ledger ledger,
      List<Entry> entries,
      UndoTables<R> tables) {
    this.original = original;
    this.tables = tables;
    Map<String, Set<String>> reads = new LinkedHashMap<>();
    original.tables().forEach((name, logic) -> reads.put(name, Set.copyOf(logic.upstream())));
    Set<String> restored = new HashSet<>();
    boolean rebuilt = false;
    boolean changedRows = false;
    for (String table : Lineage.order(reads)) {
      Map<String, Digest> replaced = repeated ? Map.of() : Restoration.replacedBy(entries, table);
      changedRows |= !replaced.isEmpty();
      if (tables.backups(table).isEmpty()) {
        noteNoBackup(table, replaced, force);
        continue;
      }
      Sink<R> sink = tables.sink(table);
      BackupHistory history = new BackupHistory(tables.backups(table), sink::tokensSince);
      List<Partition> partitions =
          Stream.concat(history.partitionIds().stream(), replaced.keySet().stream())
              .distinct()
              .map(id -> tables.partition(table, id))
              .toList();
      Sink.Held<R> held = sink.read(partitions);
      Restoration part =
          new Restoration(
              table, history, partitions, replaced, partition -> held.of(partition).digest());
      requireWhole(part);
      // Today's query may not fit the columns that an undo brings back, so then nothing is
      // recomputed.
      rebuilt |= part.rebuild().isPresent();
      boolean isRollup =
          !rebuilt && !Collections.disjoint(restored, requireNonNull(reads.get(table)));
      List<Partition> due =
          repeated ? part.writtenDuringUndo(ledger, original.id()) : part.due(ledger, undoId);
      if (!part.partitions().isEmpty()) {
        restored.add(table);
      }
      if (!due.isEmpty()) {
        // An undo that was killed may have recomputed a rollup without recording that.
        BackupHistory own = new BackupHistory(sink.backups(undoId), sink::tokensSince);
        Predicate<Partition> isComputed =
            partition ->
                part.recordOf(ledger, partition).isPresent()
                    || own.wrote(partition.id(), held.of(partition).digest());
        Set<Partition> reloaded = reloaded(part, due, isComputed.and(partition -> isRollup), force);
        parts.put(
            table,
            new Part<>(part, sink, held, tables.savedRows(part, due), due, reloaded, isRollup));
        noteOthersRows(part);
      }
    }
    if (restored.isEmpty() && !repeated) {
      throw original.request().stage() && original.isOpen()
          ? refused(
              "it is only staged, and has not touched a table",
              "drop it with: cancel " + original.id())
          : refused(
              changedRows ? "none of its backups is left" : "it changed no row",
              "see status for the other backfills, or backfill with the old query");
    }
    if (parts.values().stream().anyMatch(part -> !part.reloaded().isEmpty())) {
      tables.prepareToRecompute();
    }
  }

  Collection<Part<R>> parts() {
    return parts.values();
  }

  Plan plan(String undoId) {
    return new Plan(undoId, parts().stream().map(part -> workOf(part, part.due())).toList(), notes);
  }

  TablePlan workOf(Part<R> part, Collection<Partition> partitions) {
    String table = part.restoration().table();
    return TablePlan.of(
        table,
        requireNonNull(original.tables().get(table)).grain(),
        null,
        partitions,
        partition -> Reason.UNDONE);
  }

  private void noteNoBackup(String table, Map<String, Digest> replaced, boolean force) {
    if (!replaced.isEmpty() && !force) {
      throw refused(
          "there is no backup of %s (%s): clean removed it, or the table has backup = false"
              .formatted(table, fold(table, replaced.keySet())),
          "backfill with the old query, or pass --force to undo the other tables");
    } else if (!replaced.isEmpty()) {
      notes.add(table + " has no backup, and stays as it is.");
    }
  }

  private void requireWhole(Restoration part) {
    if (!part.lacking().isEmpty()) {
      throw refused(
          "the backup of %s in %s is missing, so only some of its partitions could go back"
              .formatted(fold(part.table(), part.lacking()), part.table()),
          "restore the files under "
              + tables.pathOf(part.table(), "")
              + ", or backfill with the old query");
    }
  }

  /** Refuses partitions rewritten since, except a rollup's, which can be computed again. */
  private Set<Partition> reloaded(
      Restoration part, List<Partition> due, Predicate<Partition> isRecomputable, boolean force) {
    Set<Partition> reloaded = new TreeSet<>();
    List<Partition> others = new ArrayList<>();
    due.stream()
        .filter(part::isRewritten)
        .forEach(partition -> (isRecomputable.test(partition) ? reloaded : others).add(partition));
    if (!others.isEmpty() && !force) {
      throw refused(
          "%s of %s were rewritten since".formatted(Partition.fold(others), part.table()),
          "undo the later backfill first, or pass --force to replace those rows too");
    }
    return reloaded;
  }

  private void noteOthersRows(Restoration part) {
    part.writtenBetween()
        .forEach(
            (folder, partitions) ->
                notes.add(
                    "%s: someone else wrote to %s between two commits of %s. The rows from before its first commit go back; what the later commit removed stays in the backup %s."
                        .formatted(
                            part.table(),
                            Partition.fold(partitions),
                            original.id(),
                            tables.pathOf(part.table(), folder))));
  }

  private String fold(String table, Collection<String> partitionIds) {
    Grain grain = requireNonNull(original.tables().get(table)).grain();
    return Partition.fold(
        partitionIds.stream()
            .map(id -> Partition.containing(Partition.sortKeyOf(id), grain, ZoneOffset.UTC))
            .toList());
  }

  private BackfillException refused(String cause, String wayOut) {
    return BackfillException.refused(
        "Cannot undo " + original.id() + ".", cause + ".", wayOut + ".");
  }
}
