package dev.backfill.plan;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.FrozenChange;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Request, ledger and observed changes in; an immutable plan out. One planner makes one plan. */
public final class Planner {
  private final List<TableModel> tables;
  private final Ledger ledger;
  private final Observations observed;
  private final Instant now;
  private final Request request;
  private final String id;
  private final Staleness staleness;
  private final Selector selector;
  private final ApprovalGate gate;
  private final Holes holes;
  private final List<Entry> findings = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private final List<String> unapproved = new ArrayList<>();
  private final List<FrozenChange> frozenChanges = new ArrayList<>();
  private final Map<String, NavigableSet<Partition>> considered = new HashMap<>();
  private final Map<String, NavigableSet<Partition>> planned = new HashMap<>();
  private boolean buildsNothingNew;

  /** The tables are upstream first. */
  public Planner(
      Pipeline pipeline,
      List<TableModel> tables,
      Ledger ledger,
      Observations observed,
      Instant now,
      Request request,
      String id) {
    this.tables = tables;
    this.ledger = ledger;
    this.observed = observed;
    this.now = now;
    this.request = request;
    this.id = id;
    this.staleness =
        new Staleness(ledger, observed, tables, now, request.allowEmpty(), request.selection());
    this.gate = new ApprovalGate(pipeline, tables, ledger, observed);
    this.holes = new Holes(tables, ledger, observed, now);
    this.selector =
        new Selector(tables, pipeline.zone(), observed, now, request.selection(), notes);
  }

  /** The times that a selection's dates name; all of time if it has none. */
  public static Windows datesOf(Selection selection, ZoneId zone) {
    return Selector.typedDates(selection, zone)
        .minus(Selector.dates(selection.exclude(), "--exclude", zone));
  }

  public Plan plan() {
    if (request.selection().isScheduled()) {
      return plan(due());
    }
    Map<String, NavigableSet<Partition>> selected = selector.select();
    for (TableModel table : tables) {
      NavigableSet<Partition> partitions = selected.getOrDefault(table.name(), new TreeSet<>());
      ledger
          .lastProcessed(table)
          .filter(last -> partitions.higher(last) != null)
          .ifPresent(
              last ->
                  notes.add(
                      "%s: the range ends past its last processed partition, %s; scheduled runs will go on after %s."
                          .formatted(table.name(), last, partitions.last())));
    }
    return plan(selected);
  }

  /** Plans the partitions that a backfill was given when it began. */
  public Plan planRecorded(Map<String, List<Window>> scope) {
    Map<String, NavigableSet<Partition>> selected = new HashMap<>();
    for (TableModel table : tables) {
      Windows windows = Windows.of(scope.getOrDefault(table.name(), List.of()));
      Selector.requireModest(table, windows);
      selected.put(
          table.name(), table.partitionsIn(windows).collect(Collectors.toCollection(TreeSet::new)));
    }
    return plan(selected);
  }

  /** The waiting stage restates. What has not been loaded yet is left to the nights. */
  public Plan planWaiting(WaitingStage stage) {
    buildsNothingNew = true;
    return planRecorded(stage.scope());
  }

  /** The selected partitions with those downstream or, without a selection, the finished ones. */
  public Map<String, NavigableSet<Partition>> selectedOrFinished() {
    if (request.selection().isScheduled()) {
      Windows excluded = selector.excluded();
      return selector.chosenTables().stream()
          .collect(
              Collectors.toMap(
                  TableModel::name,
                  table ->
                      ledger.known(table).stream()
                          .filter(
                              partition ->
                                  ledger.finished(table.name(), partition).isPresent()
                                      && !partition.touches(excluded))
                          .collect(Collectors.toCollection(TreeSet::new))));
    }
    Map<String, NavigableSet<Partition>> selected = selector.select();
    for (TableModel table : tables) {
      NavigableSet<Partition> partitions = selected.getOrDefault(table.name(), new TreeSet<>());
      considered.put(table.name(), partitions);
      if (request.selection().downstream()) {
        addFollowers(table, partitions);
      }
    }
    return considered;
  }

  private Map<String, NavigableSet<Partition>> due() {
    if (request.force() || request.stage()) {
      throw needsSelection("--force and --stage apply to a selection, and none is given.");
    }
    if (!request.selection().latest().isEmpty()) {
      throw needsSelection("--latest applies to a selection, and none is given.");
    }
    if (request.selection().isPartial()) {
      throw needsSelection("--where and --columns apply to a selection, and none is given.");
    }
    Map<String, NavigableSet<Partition>> due = new HashMap<>();
    Windows excluded = selector.excluded();
    for (TableModel table : selector.chosenTables()) {
      schedule(table)
          .due(tables, due.keySet())
          .ifPresent(partitions -> due.put(table.name(), partitions));
    }
    if (due.isEmpty()
        && !selector.chosenTables().isEmpty()
        && ledger.backfills().stream()
            .noneMatch(backfill -> backfill.kind() == BackfillRecord.Kind.REQUEST)) {
      throw needsSelection(
          "no partition has been finished yet, so there is nothing to catch up from.");
    }
    due.values()
        .forEach(partitions -> partitions.removeIf(partition -> partition.touches(excluded)));
    return due;
  }

  private Schedule schedule(TableModel table) {
    return new Schedule(ledger, observed, staleness, table, now, notes);
  }

  private static BackfillException needsSelection(String cause) {
    return BackfillException.refused(
        "Cannot run without a selection.",
        cause,
        "pass --start and --end, --dates or --full; for a whole table, --full.");
  }

  private Plan plan(Map<String, NavigableSet<Partition>> selected) {
    List<TablePlan> plans = new ArrayList<>();
    for (TableModel table : tables) {
      NavigableSet<Partition> partitions =
          new TreeSet<>(selected.getOrDefault(table.name(), new TreeSet<>()));
      considered.put(table.name(), partitions);

      (request.selection().isScheduled()
              ? planNight(table, partitions)
              : planSelected(table, partitions))
          .ifPresent(plans::add);
    }

    return new Plan(
        id, plans, notes, unapproved, request.stage() ? List.of() : findings, frozenChanges);
  }

  private Optional<TablePlan> planSelected(TableModel table, NavigableSet<Partition> partitions) {
    if (request.selection().downstream()) {
      addFollowers(table, partitions);
    }
    if (buildsNothingNew) {
      partitions.removeIf(
          partition ->
              ledger.evidence(table.name(), partition).isEmpty()
                  && ledger.withheld(table.name(), partition).isEmpty());
    }
    return planTable(
        table,
        partitions,
        setAside(
            table,
            partitions,
            staleness.expiredAmong(table, partitions, planned).stream()
                .filter(partition -> ledger.staged(table.name(), partition, id).isEmpty())
                .toList()));
  }

  private Optional<TablePlan> planNight(TableModel table, NavigableSet<Partition> partitions) {
    Schedule schedule = schedule(table);
    if (request.selection().downstream() && ledger.lastProcessed(table).isPresent()) {
      addFollowers(table, partitions);
    }
    Set<Partition> idle = new TreeSet<>(partitions);
    schedule.holdBack(partitions, planned, gate, request);
    Map<Partition, String> expired = setAside(table, partitions, schedule.newlyExpired(planned));
    schedule.noteWhatIsLeft(partitions);
    Optional<TablePlan> plan = planTable(table, partitions, expired);
    idle.removeAll(planned.getOrDefault(table.name(), new TreeSet<>()));
    idle.removeAll(expired.keySet());
    findings.addAll(schedule.release(idle));
    return plan;
  }

  /**
   * Adds the partitions that read any selected one, stale or not. A rollup that a crashed run did
   * not reach is then planned again when the command is repeated.
   */
  private void addFollowers(TableModel table, NavigableSet<Partition> partitions) {
    Windows excluded = selector.excluded();
    // The table's own earlier partitions come last, and carry a change to its end.
    for (InputModel input :
        table.tableInputs().stream().sorted(Comparator.comparing(InputModel::role)).toList()) {
      Windows upstream = Windows.covering(considered.getOrDefault(input.name(), new TreeSet<>()));
      if (input.role() == InputModel.Role.SELF && !partitions.isEmpty()) {
        Window onwards = new Window(partitions.first().start().toInstant(), Window.DUSK);
        upstream =
            upstream.plus(
                Windows.of(List.of(onwards)).intersect(Windows.of(List.of(history(table)))));
      }
      NavigableSet<Partition> readers =
          Lineage.readers(table, input, upstream, () -> history(table));
      readers.removeIf(
          partition ->
              !table.admits(partition, now)
                  || (!partition.isWhole() && excluded.covers(partition.window())));
      partitions.addAll(
          (input.isWindowed() && !(input.readsAll() && request.selection().isScheduled()))
                  || table.isWhole()
              ? readers
              : readersOfWholeTable(table, input, readers));
    }
  }

  /** All of history reads a whole table, but a run keeps to its dates. */
  private List<Partition> readersOfWholeTable(
      TableModel table, InputModel input, Set<Partition> readers) {
    boolean mayChange = !planned.getOrDefault(input.name(), new TreeSet<>()).isEmpty();
    if (request.selection().isScheduled()) {
      return mayChange ? schedule(table).following(readers) : List.of();
    }
    Windows dates = selector.typedDates();
    List<Partition> outside =
        readers.stream().filter(partition -> !partition.touches(dates)).toList();
    if (!outside.isEmpty() && mayChange) {
      notes.add(
          "%s: %s outside the selection read %s too, and will be stale if it changes: %s."
              .formatted(
                  table.name(),
                  table.grain().count(outside.size()),
                  input.name(),
                  Partition.fold(outside)));
    }
    return readers.stream().filter(partition -> partition.touches(dates)).toList();
  }

  /** From the table's first built partition to its last; empty if it has none. */
  private Window history(TableModel table) {
    return Stream.concat(
            observed.storedExtent(table.name()).stream(),
            ledger.known(table).stream().map(Partition::window))
        .reduce(Window::span)
        .orElse(new Window(Window.DAWN, Window.DAWN));
  }

  /** Takes expired partitions out of a selection, and returns each with its cause. */
  private Map<Partition, String> setAside(
      TableModel table, NavigableSet<Partition> partitions, List<Partition> expired) {
    Map<Partition, String> causes = new TreeMap<>();
    for (Partition partition : expired) {
      partitions.remove(partition);
      causes.put(partition, staleness.causeOfExpiry(table, partition));
      if (!ledger.isSettledAsExpired(table.name(), partition)) {
        findings.add(
            Entry.finding(
                id, table.name(), partition, Entry.Kind.EXPIRED, now, causes.get(partition)));
      }
    }
    notes.addAll(Expiry.notes(table.name(), causes));
    return causes;
  }

  private Optional<TablePlan> planTable(
      TableModel table, NavigableSet<Partition> partitions, Map<Partition, String> expired) {
    if (partitions.isEmpty() && expired.isEmpty()) {
      return Optional.empty();
    }
    Map<Partition, Reason> reasons = staleness.of(table, partitions);
    Set<Partition> staged =
        request.stage() ? staleness.validlyStaged(table, partitions, id) : Set.of();
    Schedule schedule = schedule(table);
    Predicate<Partition> followsWork = Lineage.readsAnyOf(table, planned);
    List<TablePlan.Work> work = new ArrayList<>();
    List<Partition> skipped = new ArrayList<>();
    for (Partition partition : partitions) {
      Reason reason = reasons.get(partition);
      boolean isStaged = request.stage() && ledger.staged(table.name(), partition, id).isPresent();
      if (reason == Reason.EXPIRED) {
        reason = Reason.INPUT_CHANGED;
      } else if (reason == null
          && request.force()
          && ledger
              .finished(table.name(), partition)
              .filter(entry -> entry.backfillId().equals(id))
              .isEmpty()) {
        reason = Reason.FORCED;
      } else if (reason == null
          && request.selection().isScheduled()
          && schedule.mustRevisit(partition)) {
        reason = Reason.ROLLING;
      }
      boolean follows = followsWork.test(partition) || (table.readsItself() && !work.isEmpty());
      if (isStaged) {
        reason =
            staged.contains(partition) && !follows
                ? null
                : requireNonNullElse(reason, Reason.INPUT_CHANGED);
      }
      if (reason != null || follows) {
        work.add(
            new TablePlan.Work(
                partition,
                requireNonNullElse(reason, Reason.INPUT_CHANGED),
                reason == null,
                staleness.causeOf(table, partition, reason)));
      } else {
        skipped.add(partition);
      }
    }
    NavigableMap<Partition, Reason> changing = new TreeMap<>();
    work.forEach(item -> changing.put(item.partition(), item.reason()));
    noteFrozen(table, changing, staged, reasons);
    NavigableSet<Partition> closed = gate.closedTo(table, changing, request, planned);
    if (!closed.isEmpty()) {
      Set<String> guards = gate.guardsOf(table);
      unapproved.add(
          "%s requires approval%s, and %s would change by more than late data: new logic, a changed dimension, --force, a waiver or a partial backfill."
              .formatted(
                  table.name(),
                  guards.contains(table.name())
                      ? ""
                      : " for the sake of " + String.join(", ", guards),
                  Partition.fold(closed)));
    }
    TablePlan plan = table.planOf(work, skipped, expired);
    planned.put(table.name(), new TreeSet<>(plan.partitions()));
    table.inputs().forEach(input -> requireRetained(table, input, plan.partitions()));
    for (InputModel input : work.isEmpty() ? List.<InputModel>of() : table.tableInputs()) {
      holes
          .note(
              table,
              input,
              plan.partitions(),
              holes.coming(input.name(), planned.getOrDefault(input.name(), new TreeSet<>()), id))
          .ifPresent(notes::add);
    }
    return Optional.of(plan);
  }

  /** A night writes no frozen partition, so those are taken out of what it is {@code changing}. */
  private void noteFrozen(
      TableModel table,
      NavigableMap<Partition, Reason> changing,
      Set<Partition> staged,
      Map<Partition, Reason> reasons) {
    Frozen frozen = new Frozen(ledger, table, now);
    NavigableMap<Partition, Reason> all = new TreeMap<>(changing);
    staged.forEach(
        partition ->
            all.putIfAbsent(partition, reasons.getOrDefault(partition, Reason.INPUT_CHANGED)));
    all.keySet().retainAll(frozen.among(all.keySet(), observed, id));
    if (!request.selection().isScheduled()) {
      frozenChanges.addAll(frozen.changes(all, observed, planned));
    } else if (!all.isEmpty()) {
      changing.keySet().removeAll(all.keySet());
      notes.add(
          "%s: %s is frozen, so any change there goes into the waiting stage."
              .formatted(table.name(), Partition.fold(all.keySet())));
    }
  }

  /**
   * One that has a record has expired instead. {@code --allow-empty} builds one from what is left.
   */
  private void requireRetained(TableModel table, InputModel input, List<Partition> work) {
    List<Partition> expired =
        work.stream()
            .filter(
                partition ->
                    input.hasExpired(partition, now)
                        && ledger.evidence(table.name(), partition).isEmpty())
            .toList();
    if (request.allowEmpty()) {
      expired = List.copyOf(observed.holdingRows(table.name(), expired));
    }
    if (!expired.isEmpty()) {
      throw BackfillException.refused(
          "Cannot compute %s of %s.".formatted(Partition.fold(expired), table.name()),
          "%s has a retention of %s, so its rows before %s may be gone."
              .formatted(
                  input.name(),
                  input.retention(),
                  input
                      .oldestKept(now, table.zone())
                      .atZone(table.zone())
                      .toLocalDateTime()
                      .truncatedTo(ChronoUnit.MINUTES)),
          "start later, or restore the rows and raise sources.%s.retention."
              .formatted(input.name()));
    }
  }
}
