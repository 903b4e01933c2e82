package dev.backfill.run.undo;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.BackupHistory;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.Plan;
import dev.backfill.plan.Restoration;
import dev.backfill.plan.TablePlan;
import dev.backfill.run.commit.Sink;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an undo is going to do in each table. Making one refuses what cannot be taken back whole.
 */
final class UndoPlan<R> {
  private final BackfillRecord original;
  private final boolean force;
  private final Ledger ledger;
  private final UndoTables<R> tables;
  private final Recomputation recomputation;
  private final List<String> notes = new ArrayList<>();
  private final Map<String, Sink.Held<R>> seen = new HashMap<>();
  private final Map<String, Part<R>> parts = new LinkedHashMap<>();

  /**
   * One table.
   *
   * @param reloaded the partitions that have taken in loads since, each with the logic to compute
   *     it
   * @param readers the same for those that the backfill did not write, but that have read its rows
   */
  record Part<R>(
      String table,
      BackfillRecord.TableLogic logic,
      @Nullable PutBack<R> putBack,
      Map<Partition, String> reloaded,
      Map<Partition, String> readers) {
    NavigableSet<Partition> partitions() {
      NavigableSet<Partition> all = new TreeSet<>(readers.keySet());
      all.addAll(putBack == null ? Set.of() : putBack.due());
      return all;
    }
  }

  /**
   * A table's backups.
   *
   * @param held its partitions when the undo was planned
   * @param due those that the backfill wrote, and others that lose the values of a column that goes
   */
  record PutBack<R>(
      Restoration restoration,
      Sink<R> sink,
      Sink.Held<R> held,
      UndoTables.Saved<R> saved,
      NavigableSet<Partition> due) {}

  /** {@code repeated}: the backfill has been undone, so only what it wrote meanwhile is left. */
  UndoPlan(
      Pipeline pipeline,
      BackfillRecord original,
      String undoId,
      boolean repeated,
      boolean force,
      Ledger ledger,
      List<Entry> entries,
      UndoTables<R> tables,
      Recomputation recomputation) {
    this.original = original;
    this.force = force;
    this.ledger = ledger;
    this.tables = tables;
    this.recomputation = recomputation;
    Map<String, Set<String>> reads = new LinkedHashMap<>();
    pipeline
        .tables()
        .keySet()
        .forEach(table -> reads.put(table, new HashSet<>(ledger.inputsOf(table))));
    original
        .tables()
        .forEach(
            (table, logic) ->
                reads.computeIfAbsent(table, name -> new HashSet<>()).addAll(logic.upstream()));
    List<String> order = Lineage.order(reads);

    Map<String, PutBack<R>> putBack = new HashMap<>();
    Map<String, NavigableSet<Partition>> changed = new HashMap<>();
    boolean changedRows = false;
    for (String table : order.stream().filter(original.tables()::containsKey).toList()) {
      Map<String, Digest> replaced = repeated ? Map.of() : Restoration.replacedBy(entries, table);
      changedRows |= !replaced.isEmpty();
      if (tables.backups(table).isEmpty()) {
        noteNoBackup(table, replaced);
        continue;
      }
      Restoration part = restoration(table, replaced);
      recomputation.learn(part, entries);
      List<Partition> due =
          repeated ? part.writtenDuringUndo(ledger, original.id()) : part.due(ledger, undoId);
      if (!due.isEmpty()) {
        putBack.put(table, putBack(part, due));
        changed.put(table, new TreeSet<>(requireNonNull(putBack.get(table)).due()));
      }
      if (!repeated && !part.partitions().isEmpty()) {
        changed.computeIfAbsent(table, name -> new TreeSet<>()).addAll(part.partitions());
      }
    }
    if (changed.isEmpty() && !repeated) {
      throw original.request().stage() && original.isOpen()
          ? refused(
              "it is only staged, and has not touched a table",
              "drop it with: cancel " + original.id())
          : refused(
              changedRows ? "none of its backups is left" : "it changed no row",
              "see status for the other backfills, or backfill with the old query");
    }

    recomputation.columnsAreToGoBack(
        putBack.values().stream().anyMatch(table -> table.saved().changesColumns()));
    for (String table : order) {
      PutBack<R> backups = putBack.get(table);
      boolean isRollup =
          requireNonNull(reads.get(table)).stream()
              .anyMatch(input -> !input.equals(table) && changed.containsKey(input));
      Map<Partition, String> reloaded =
          backups == null ? Map.of() : reloaded(backups, undoId, isRollup, changed);
      Map<Partition, String> readers =
          Optional.ofNullable(pipeline.tables().get(table))
              .map(spec -> readers(spec, backups, changed))
              .orElse(Map.of());
      if (backups != null || !readers.isEmpty()) {
        BackfillRecord.TableLogic logic =
            Optional.ofNullable(original.tables().get(table))
                .orElseGet(
                    () -> ledger.logic(table, readers.values().iterator().next()).orElseThrow());
        parts.put(table, new Part<>(table, logic, backups, reloaded, readers));
      }
    }
    recomputation.columnsAreToGoBack(false);
    parts.values().forEach(this::requireNotFrozen);
  }

  private void requireNotFrozen(Part<R> part) {
    List<Partition> frozen =
        part.partitions().stream().filter(recomputation.frozenIn(part.table())).toList();
    if (!frozen.isEmpty() && !force) {
      throw refused(
          "%s of %s is frozen".formatted(Partition.fold(frozen), part.table()),
          "pass --force to change a closed period all the same; with --dry-run, that shows how far it would move");
    }
  }

  Collection<Part<R>> parts() {
    return parts.values();
  }

  Plan plan(String undoId) {
    return new Plan(undoId, parts().stream().map(UndoPlan::workOf).toList(), notes);
  }

  static TablePlan workOf(Part<?> part) {
    return TablePlan.of(
        part.table(), part.logic().grain(), null, part.partitions(), partition -> Reason.UNDONE);
  }

  /** With the tables that only read the backfill's, so that this undo can be undone in turn. */
  BackfillRecord draft(String undoId, Request request, Act act) {
    Map<String, List<Window>> scope = new LinkedHashMap<>(original.scope());
    Map<String, BackfillRecord.TableLogic> logic = new LinkedHashMap<>(original.tables());
    Map<String, TableIdentity> identities = new TreeMap<>(original.setup().tables());
    for (Part<R> part : parts()) {
      scope.put(
          part.table(),
          Windows.of(scope.getOrDefault(part.table(), List.of()))
              .plus(Windows.covering(part.partitions()))
              .list());
      if (logic.putIfAbsent(part.table(), part.logic()) == null) {
        identities.put(part.table(), tables.identity(part.table()));
      }
    }
    return BackfillRecord.draft(
        undoId,
        BackfillRecord.Kind.UNDO,
        act,
        request,
        scope,
        logic,
        original.id(),
        original.setup().withTables(identities));
  }

  private Restoration restoration(String table, Map<String, Digest> replaced) {
    Sink<R> sink = tables.sink(table);
    BackupHistory history = new BackupHistory(tables.backups(table), sink::tokensSince);
    List<Partition> partitions =
        Stream.concat(history.partitionIds().stream(), replaced.keySet().stream())
            .distinct()
            .map(id -> tables.partition(table, id))
            .toList();
    Sink.Held<R> held = sink.read(partitions);
    Map<Partition, List<Digest>> earlier = tables.earlierDigests(table, partitions);
    // The same rows have another digest once a column is renamed or widened.
    Function<Partition, Digest> stored =
        partition -> {
          Digest now = held.of(partition).digest();
          return Stream.concat(Stream.of(now), earlier.getOrDefault(partition, List.of()).stream())
              .filter(
                  rows ->
                      history.knows(partition.id(), rows)
                          || ledger
                              .lastWrite(table, partition)
                              .filter(entry -> entry.requireEvidence().digest().matches(rows))
                              .isPresent())
              .findFirst()
              .orElse(now);
        };
    Restoration part = new Restoration(table, history, partitions, replaced, stored);
    if (!part.lacking().isEmpty()) {
      throw refused(
          "the backup of %s in %s is missing, so only some of its partitions could go back"
              .formatted(fold(table, part.lacking()), table),
          "restore the files under "
              + tables.pathOf(table, "")
              + ", or backfill with the old query");
    }
    seen.put(table, held);
    return part;
  }

  private PutBack<R> putBack(Restoration part, List<Partition> due) {
    Sink<R> sink = tables.sink(part.table());
    UndoTables.Saved<R> saved = tables.savedRows(part, due);
    notes.addAll(saved.notes());
    noteOthersRows(part);
    Sink.Held<R> judged = requireNonNull(seen.get(part.table()));
    Sink.Held<R> held =
        saved.changesColumns() ? sink.read(List.copyOf(saved.summaries().keySet())) : judged;
    if (!held.snapshotId().equals(judged.snapshotId())) {
      throw refused(
          "someone is writing to " + part.table() + ", whose columns are to go back",
          "repeat the undo when they have finished");
    }
    NavigableSet<Partition> all = new TreeSet<>(due);
    saved
        .summaries()
        .forEach(
            (partition, rows) -> {
              if (!rows.digest().matches(held.of(partition).digest())) {
                all.add(partition);
              }
            });
    return new PutBack<>(part, sink, held, saved, all);
  }

  /** Partitions that were rewritten since are computed again, put back by force, or refused. */
  private Map<Partition, String> reloaded(
      PutBack<R> backups,
      String undoId,
      boolean isRollup,
      Map<String, NavigableSet<Partition>> changed) {
    Restoration part = backups.restoration();
    String table = part.table();
    // An undo that was killed may have computed a partition without recording that.
    BackupHistory own =
        new BackupHistory(backups.sink().backups(undoId), backups.sink()::tokensSince);
    Map<Partition, Evidence> loaded = new TreeMap<>();
    List<Partition> others = new ArrayList<>();
    // A frozen partition needs --force anyway, which must not cost it its later loads.
    Predicate<Partition> frozen = recomputation.frozenIn(table);
    for (Partition partition : backups.due()) {
      if (part.partitions().contains(partition) && part.isHalfway(ledger, partition)) {
        ledger.evidence(table, partition).ifPresent(stored -> loaded.put(partition, stored));
      } else if (part.partitions().contains(partition) && part.isRewritten(partition)) {
        ledger
            .evidence(table, partition)
            .filter(
                stored ->
                    part.recordOf(ledger, partition).isPresent()
                        || own.wrote(partition.id(), backups.held().of(partition).digest()))
            .filter(
                stored ->
                    isRollup
                        || ((!force || frozen.test(partition))
                            && recomputation.carriesItsLogic(table, partition, stored)))
            .ifPresentOrElse(stored -> loaded.put(partition, stored), () -> others.add(partition));
      }
    }
    if (!others.isEmpty() && !force) {
      throw refused(
          "%s of %s were rewritten since".formatted(Partition.fold(others), table),
          "undo the later backfill first, or pass --force to replace those rows too");
    }
    return computable(
        table, loaded, changed, "were rewritten since", "are put back without their later loads");
  }

  private Map<Partition, String> readers(
      TableSpec spec, @Nullable PutBack<R> backups, Map<String, NavigableSet<Partition>> changed) {
    Set<Partition> except =
        new HashSet<>(backups == null ? Set.of() : backups.restoration().partitions());
    except.retainAll(backups == null ? Set.of() : backups.due());
    Map<Partition, String> readers =
        computable(
            spec.name(),
            recomputation.readers(spec, except, changed),
            changed,
            "have read its rows since",
            "stay as they are");
    readers
        .keySet()
        .forEach(
            partition ->
                changed.computeIfAbsent(spec.name(), name -> new TreeSet<>()).add(partition));
    return readers;
  }

  private Map<Partition, String> computable(
      String table,
      Map<Partition, Evidence> stored,
      Map<String, NavigableSet<Partition>> changed,
      String since,
      String ifForced) {
    NavigableMap<Partition, String> obstacles = recomputation.obstacles(table, stored, changed);
    if (!obstacles.isEmpty()) {
      String problem =
          "%s of %s %s, and cannot be computed again: %s"
              .formatted(
                  Partition.fold(obstacles.keySet()),
                  table,
                  since,
                  obstacles.firstEntry().getValue());
      if (!force) {
        throw BackfillException.refused(
            "Cannot undo " + original.id() + ".",
            problem,
            "remove the cause, such as by putting the pipeline file back as it was; or pass --force, and they "
                + ifForced
                + ".");
      }
      notes.add(problem + " They " + ifForced + ".");
    }
    Map<Partition, String> logic = new TreeMap<>();
    stored.forEach(
        (partition, evidence) ->
            logic.put(partition, recomputation.logicOf(table, partition, evidence)));
    logic.keySet().removeAll(obstacles.keySet());
    return logic;
  }

  private void noteNoBackup(String table, Map<String, Digest> replaced) {
    if (!replaced.isEmpty() && !force) {
      throw refused(
          "there is no backup of %s (%s): clean removed it, or the table has backup = false"
              .formatted(table, fold(table, replaced.keySet())),
          "backfill with the old query, or pass --force to undo the other tables");
    } else if (!replaced.isEmpty()) {
      notes.add(table + " has no backup, and stays as it is.");
    }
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
