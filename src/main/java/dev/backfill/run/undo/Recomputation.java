package dev.backfill.run.undo;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Outcome;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.ApprovalGate;
import dev.backfill.plan.Expiry;
import dev.backfill.plan.Frozen;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.Plan;
import dev.backfill.plan.Restoration;
import dev.backfill.plan.RowCounts;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.run.Attempt;
import dev.backfill.run.Pacer;
import dev.backfill.run.PlanRunner;
import dev.backfill.run.RunTables;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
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
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an undo computes again, because it has taken in later loads or has read the undone rows.
 * Each partition gets the logic that it has, unless the undone backfill brought that in.
 */
final class Recomputation {
  private final Pipeline pipeline;
  private final ProgressStore progress;
  private final Instant now;
  private final BackfillRecord original;
  private final UndoTables<?> tables;

  /**
   * By table, partition and the logic that the backfill brought there: the one that it replaced.
   */
  private final Map<List<Object>, String> replaced = new HashMap<>();

  /** The same for a table's other partitions, by table and the logic that was brought. */
  private final Map<List<String>, String> replacedLast = new HashMap<>();

  private final Map<String, String> former = new LinkedHashMap<>();

  /** By table, the evidence from before the backfill where that has chosen other captures. */
  private final Map<String, Map<Partition, Evidence>> pinned = new HashMap<>();

  private boolean columnsAreToGoBack;

  Recomputation(
      Pipeline pipeline,
      ProgressStore progress,
      Instant now,
      BackfillRecord original,
      UndoTables<?> tables) {
    this.pipeline = pipeline;
    this.progress = progress;
    this.now = now;
    this.original = original;
    this.tables = tables;
  }

  /**
   * Notes which logic the backfill replaced in a table. What a night brought, the next would have.
   */
  void learn(Restoration part, List<Entry> entries) {
    String table = part.table();
    Ledger ledger = progress.ledger();
    Map<String, Evidence> written = new HashMap<>();
    entries.stream()
        .filter(entry -> entry.table().equals(table) && entry.evidence() != null)
        .forEach(entry -> written.put(entry.partition(), entry.requireEvidence()));
    for (Partition partition :
        original.kind() == BackfillRecord.Kind.SCHEDULED
            ? Set.<Partition>of()
            : part.partitions()) {
      Evidence prior = part.first(partition).item().prior();
      Evidence own = written.get(partition.id());
      String brought =
          own != null ? own.logic() : requireNonNull(original.tables().get(table)).fingerprint();
      if (prior != null) {
        if (own != null
            && !own.pins().equals(prior.pins())
            && ledger
                .evidence(table, partition)
                .filter(stored -> stored.pins().equals(own.pins()))
                .isPresent()) {
          pinned.computeIfAbsent(table, name -> new HashMap<>()).put(partition, prior);
        }
        replaced.put(List.of(table, partition, brought), prior.logic());
        if (!prior.logic().equals(brought)) {
          replacedLast.put(List.of(table, brought), prior.logic());
          former.put(table, prior.logic());
        }
      }
    }
  }

  /** Which of a table's partitions are frozen now. */
  Predicate<Partition> frozenIn(String table) {
    TableSpec spec = pipeline.tables().get(table);
    return spec == null
        ? partition -> false
        : new Frozen(progress.ledger(), TableModel.bare(spec, pipeline.zone()), now)::holds;
  }

  /** Until then, the old queries need not fit the tables. */
  void columnsAreToGoBack(boolean pending) {
    columnsAreToGoBack = pending;
  }

  String logicOf(String table, Partition partition, Evidence stored) {
    return replaced.getOrDefault(
        List.of(table, partition, stored.logic()),
        replacedLast.getOrDefault(List.of(table, stored.logic()), stored.logic()));
  }

  /**
   * Whether later loads have only carried on the logic, or the capture, that the backfill put in
   * the place of another.
   */
  boolean carriesItsLogic(String table, Partition partition, Evidence stored) {
    return pinned.getOrDefault(table, Map.of()).containsKey(partition)
        || !replaced
            .getOrDefault(List.of(table, partition, stored.logic()), stored.logic())
            .equals(stored.logic());
  }

  /** The partitions that were written since, from rows of the {@code changed} ones. */
  NavigableMap<Partition, Evidence> readers(
      TableSpec spec, Set<Partition> except, Map<String, NavigableSet<Partition>> changed) {
    Ledger ledger = progress.ledger();
    String table = spec.name();
    NavigableSet<Partition> own = new TreeSet<>(changed.getOrDefault(table, new TreeSet<>()));
    NavigableMap<Partition, Evidence> readers = new TreeMap<>();
    Map<String, Predicate<Partition>> readsChange = new HashMap<>();
    for (Partition partition : ledger.known(TableModel.bare(spec, pipeline.zone()))) {
      Evidence stored = ledger.evidence(table, partition).orElse(null);
      Entry write = ledger.lastWrite(table, partition).orElse(null);
      if (stored == null
          || write == null
          || except.contains(partition)
          || (write.backfillId().equals(original.id()) && !mayHaveBeenOvertaken(table, write))
          || write.startedAt().isBefore(original.startedAt())
          || stored.inputs().keySet().stream()
              .noneMatch(
                  input ->
                      input.equals(table)
                          ? own.lower(partition) != null
                          : changed.containsKey(input))) {
        continue;
      }
      if (readsChange
          .computeIfAbsent(
              logicOf(table, partition, stored), logic -> readsChange(table, logic, changed, own))
          .test(partition)) {
        readers.put(partition, stored);
        own.add(partition);
      }
    }
    return readers;
  }

  /** Another run may have built on the backfill's rows first, and left it nothing to back up. */
  private boolean mayHaveBeenOvertaken(String table, Entry write) {
    return write.requireEvidence().outcome() == Outcome.UNCHANGED
        && progress.ledger().backfills().stream()
            .anyMatch(
                other ->
                    other.tables().containsKey(table)
                        && other.startedAt().isAfter(original.startedAt())
                        && !other.startedAt().isAfter(write.startedAt()));
  }

  private Predicate<Partition> readsChange(
      String table,
      String logic,
      Map<String, NavigableSet<Partition>> changed,
      NavigableSet<Partition> own) {
    try {
      TableModel model = TableModel.named(with(table, logic).models(), table);
      return Lineage.readsAnyOf(model, changed)
          .or(
              partition ->
                  model.inputs().stream()
                      .anyMatch(
                          input ->
                              input.role() == InputModel.Role.SELF
                                  && Optional.ofNullable(own.lower(partition))
                                      .filter(
                                          last -> last.window().overlaps(input.windowOf(partition)))
                                      .isPresent()));
    } catch (BackfillException e) {
      // Without its query, its windows are not known.
      return partition -> true;
    }
  }

  /** Why some of the partitions cannot be computed again. */
  NavigableMap<Partition, String> obstacles(
      String table, Map<Partition, Evidence> stored, Map<String, NavigableSet<Partition>> changed) {
    NavigableMap<Partition, String> obstacles = new TreeMap<>();
    // Until this undo has put a whole table back, any change in that is someone else's.
    Ledger ledger = progress.ledger();
    Map<String, NavigableSet<Partition>> own = new HashMap<>(changed);
    own.entrySet()
        .removeIf(
            one ->
                one.getValue().stream()
                    .anyMatch(
                        partition ->
                            partition.isWhole()
                                && ledger
                                    .lastWrite(one.getKey(), partition)
                                    .flatMap(entry -> ledger.backfill(entry.backfillId()))
                                    .filter(writer -> original.id().equals(writer.undoes()))
                                    .isEmpty()));
    byLogic(table, stored)
        .forEach(
            (logic, some) -> {
              try {
                RunTables bound = with(table, logic);
                TableModel model = TableModel.named(bound.models(), table);
                new ApprovalGate(pipeline, bound.models(), progress.ledger(), bound.observed())
                    .takingInMore(model, some, own)
                    .forEach(
                        partition ->
                            obstacles.put(
                                partition,
                                "it would take in more than late data, which needs approval."));
                new Expiry(progress.ledger(), bound.observed(), bound.models(), now)
                    .ofSources(model, some)
                    .forEach((partition, loss) -> obstacles.put(partition, loss.cause() + "."));
              } catch (BackfillException | RowCounts.Unreadable e) {
                some.keySet()
                    .forEach(
                        partition ->
                            obstacles.put(
                                partition,
                                e instanceof BackfillException known
                                    ? known.why()
                                    : "its source cannot be read."));
              }
            });
    stored.forEach(
        (partition, evidence) -> {
          if (evidence.remainder() != null) {
            obstacles.put(partition, "a partial backfill has left rows in it that no query gives.");
          }
        });
    return obstacles;
  }

  /**
   * Of saved partitions, those that read other upstream rows than are stored now, and can be
   * computed again.
   */
  Set<Partition> outdated(
      String table,
      Map<Partition, Evidence> saved,
      Set<Partition> recomputed,
      Consumer<String> notes) {
    Map<Partition, Evidence> outdated = new TreeMap<>();
    Map<Partition, Evidence> computed = new TreeMap<>(saved);
    computed
        .values()
        .removeIf(evidence -> evidence.logic().isEmpty() || evidence.remainder() != null);
    byLogic(table, computed)
        .forEach(
            (logic, some) -> {
              try {
                RunTables bound = with(table, logic);
                TableModel model = TableModel.named(bound.models(), table);
                List<InputModel> upstream =
                    model.inputs().stream()
                        .filter(input -> input.role() == InputModel.Role.UPSTREAM)
                        .toList();
                NavigableSet<Partition> found =
                    new TreeSet<>(bound.observed().changedBy(upstream, model, some));
                // What builds on its own past follows the first partition that is computed again.
                Stream.of(found, recomputed, outdated.keySet())
                    .flatMap(Set::stream)
                    .min(Comparator.naturalOrder())
                    .filter(first -> model.readsItself())
                    .ifPresent(first -> found.addAll(new TreeSet<>(some.keySet()).tailSet(first)));
                found.forEach(
                    partition -> outdated.put(partition, requireNonNull(some.get(partition))));
              } catch (BackfillException e) {
                notes.accept(
                    "%s is put back as it was, and may lack later loads: %s"
                        .formatted(table, e.why()));
              }
            });
    NavigableMap<Partition, String> obstacles = obstacles(table, outdated, Map.of());
    if (!obstacles.isEmpty()) {
      notes.accept(
          "%s: %s is put back as it was, and lacks later loads: %s"
              .formatted(
                  table, Partition.fold(obstacles.keySet()), obstacles.firstEntry().getValue()));
    }
    outdated.keySet().removeAll(obstacles.keySet());
    return outdated.keySet();
  }

  /**
   * Computes partitions of one table, oldest first.
   *
   * @param logic of each
   * @param conditional those that are skipped if what they read has stayed the same
   */
  void run(
      String table,
      NavigableMap<Partition, String> logic,
      Set<Partition> conditional,
      Request request,
      Attempt attempt,
      Pacer pacer) {
    // Going back is as large a change as the one that was let through.
    Request.Builder builder = Request.builder().tables(table).full().acceptCheck("max-change");
    request.acceptedChecks().forEach(builder::acceptCheck);
    Request waiving = (request.allowEmpty() ? builder.allowEmpty() : builder).build();
    List<Partition> left = new ArrayList<>(logic.keySet());
    while (!left.isEmpty() && !attempt.mustStop()) {
      String fingerprint = requireNonNull(logic.get(left.get(0)));
      RunTables bound = with(table, fingerprint);
      TableModel model = TableModel.named(bound.models(), table);
      List<Partition> some =
          left.stream()
              .filter(partition -> fingerprint.equals(logic.get(partition)))
              .limit(model.readsItself() ? 1 : Long.MAX_VALUE)
              .toList();
      left.removeAll(new HashSet<>(some));
      List<TablePlan.Work> work = new ArrayList<>();
      for (Partition partition : some) {
        if (conditional.contains(partition) && readsUndoneLoad(bound, model, partition, true)) {
          // A running total would start again from nothing.
          attempt.skip(table, partition);
          attempt
              .tally()
              .note(
                  "%s: from %s on it builds on an undone load, and stays as it is until that is loaded again."
                      .formatted(table, partition));
        } else {
          attempt.recordAsUndone(table, partition, standingOf(bound, model, partition));
          work.add(new TablePlan.Work(partition, Reason.UNDONE, conditional.contains(partition)));
        }
      }
      new PlanRunner(pipeline, progress, now, bound)
          .run(
              new Plan(
                  attempt.journal().id(),
                  List.of(model.planOf(work, List.of(), Map.of())),
                  List.of()),
              waiving,
              attempt,
              pacer);
    }
  }

  /**
   * Null for finished. One that lacks a load is a hole in turn, and older logic waits to be
   * selected.
   */
  private @Nullable Reason standingOf(RunTables bound, TableModel model, Partition partition) {
    Ledger ledger = progress.ledger();
    if (readsUndoneLoad(bound, model, partition, false)) {
      return Reason.MISSING;
    }
    boolean stays =
        ledger
            .lastWrite(model.name(), partition)
            .filter(
                entry ->
                    entry.kind() != Entry.Kind.UNDONE
                        && entry.requireEvidence().logic().equals(model.logic()))
            .isPresent();
    return stays || ledger.takesBack(original) ? null : Reason.UNDONE;
  }

  private boolean readsUndoneLoad(
      RunTables bound, TableModel model, Partition partition, boolean onlyOwn) {
    Ledger ledger = progress.ledger();
    return model.tableInputs().stream()
        .filter(input -> !onlyOwn || input.role() == InputModel.Role.SELF)
        .anyMatch(
            input -> {
              TableModel upstream = TableModel.named(bound.models(), input.name());
              Window window = input.windowOf(partition);
              return upstream.spec().production() == null
                  && (window.hasStart() && window.hasEnd()
                          ? upstream.partitionsIn(window)
                          : ledger.known(upstream).stream()
                              .filter(one -> window.overlaps(one.window())))
                      .anyMatch(
                          one ->
                              onlyOwn
                                  ? ledger.isUndoneToNothing(input.name(), one)
                                  : ledger.lacksLoad(input.name(), one));
            });
  }

  private Map<String, Map<Partition, Evidence>> byLogic(
      String table, Map<Partition, Evidence> stored) {
    Map<String, Map<Partition, Evidence>> groups = new LinkedHashMap<>();
    stored.forEach(
        (partition, evidence) ->
            groups
                .computeIfAbsent(logicOf(table, partition, evidence), logic -> new TreeMap<>())
                .put(partition, evidence));
    return groups;
  }

  private RunTables with(String table, String logic) {
    return tables.with(table, logic, former, pinned, columnsAreToGoBack);
  }
}
