package dev.backfill.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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
  private final Map<String, NavigableSet<Partition>> considered = new HashMap<>();
  private final Map<String, NavigableSet<Partition>> planned = new HashMap<>();
  private final Map<String, Map<Partition, Optional<Reason>>> judged = new HashMap<>();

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
    this.staleness = new Staleness(ledger, observed, tables, now, request.allowEmpty());
    this.gate = new ApprovalGate(pipeline, tables, ledger, observed);
    this.holes = new Holes(tables, ledger, observed, now);
    this.selector = new Selector(tables, observed, now, request.selection(), notes);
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
    if (request.selection().isPartial()) {
      throw needsSelection("--where and --columns apply to a selection, and none is given.");
    }
    Map<String, NavigableSet<Partition>> due = new HashMap<>();
    Windows excluded = selector.excluded();
    for (TableModel table : selector.chosenTables()) {
      if (table.isWhole()
          && (ledger.lastProcessed(table).isPresent() || mayBeBuiltUnasked(table, due.keySet()))) {
        due.put(table.name(), new TreeSet<>(Set.of(table.partitionAt(now))));
        continue;
      }
      ledger
          .lastProcessed(table)
          .ifPresentOrElse(
              last -> due.put(table.name(), due(table, last)),
              () ->
                  notes.add(
                      table.name()
                          + " has never been run, and waits for a selection such as --full."));
    }
    if (due.isEmpty()
        && ledger.backfills().stream()
            .noneMatch(backfill -> backfill.kind() == BackfillRecord.Kind.REQUEST)) {
      throw needsSelection(
          "no partition has been finished yet, so there is nothing to catch up from.");
    }
    due.values()
        .forEach(partitions -> partitions.removeIf(partition -> partition.touches(excluded)));
    return due;
  }

  /** A new whole table needs no dates. One that another job built, or that is staged, is left. */
  private boolean mayBeBuiltUnasked(TableModel table, Set<String> due) {
    return table.tableInputs().stream()
            .allMatch(
                input ->
                    due.contains(input.name())
                        || ledger.lastProcessed(model(input.name())).isPresent())
        && ledger.staged(table.name(), table.partitionAt(now)).isEmpty()
        && observed.storedExtent(table.name()).isEmpty();
  }

  private NavigableSet<Partition> due(TableModel table, Partition lastProcessed) {
    Schedule schedule = new Schedule(ledger, table, now);
    NavigableSet<Partition> due = schedule.due(lastProcessed);
    if (table.spec().rolling() == TableSpec.ROLLING_ALL || table.readsAll()) {
      table.inputs().stream()
          .filter(input -> !input.tellsChanges() && input.isWindowed() && !input.readsAll())
          .forEach(
              input ->
                  notes.add(
                      "%s: the scheduled run sees late rows in %s for only %d days, since that does not tell of changes. With rolling set to a number, it recomputes that many partitions each day."
                          .formatted(table.name(), input.name(), TableSpec.LATE_DAYS)));
      reasonsOf(table, ledger.known(table))
          .forEach(
              (partition, reason) -> {
                if (reason == Reason.INPUT_CHANGED && isRedoable(table, partition)) {
                  due.add(partition);
                }
              });
      ledger.known(table).stream().filter(schedule::mustRevisit).forEach(due::add);
      // A row that has moved would count twice if the partition that it left stayed behind.
      if (table.readsAll() && !reasonsOf(table, due).isEmpty()) {
        ledger.known(table).stream().filter(schedule::isUndoneLoad).forEach(due::add);
      }
    }
    if (table.spec().rolling() == TableSpec.LATE_ROWS
        || table.spec().rolling() == TableSpec.ROLLING_ALL) {
      due.addAll(withLateRows(table));
    }
    return due;
  }

  /** The recent partitions for which a windowed source has changed. */
  private Set<Partition> withLateRows(TableModel table) {
    Instant since = now.minus(TableSpec.LATE_DAYS, ChronoUnit.DAYS);
    List<InputModel> sources =
        table.inputs().stream()
            .filter(input -> input.role() == InputModel.Role.SOURCE && input.isWindowed())
            .toList();
    boolean mustReread = !sources.stream().allMatch(InputModel::tellsChanges);
    List<Partition> recent =
        ledger.known(table).stream()
            .filter(
                partition ->
                    partition.isClosedAt(now)
                        && !partition.isClosedAt(since)
                        && isRedoable(table, partition))
            .toList();
    Map<Partition, Reason> reasons = reasonsOf(table, recent);
    Map<Partition, Evidence> suspects = new TreeMap<>();
    recent.stream()
        .filter(
            partition ->
                reasons.containsKey(partition)
                    ? reasons.get(partition) == Reason.INPUT_CHANGED
                    : mustReread)
        .forEach(
            partition ->
                suspects.put(partition, ledger.evidence(table.name(), partition).orElseThrow()));
    Set<Partition> late =
        suspects.isEmpty() || (sources.equals(table.inputs()) && !mustReread)
            ? suspects.keySet()
            : observed.changedBy(sources, table, suspects);
    late.forEach(
        partition ->
            requireNonNull(judged.get(table.name()))
                .put(partition, Optional.of(Reason.INPUT_CHANGED)));
    return late;
  }

  private boolean isRedoable(TableModel table, Partition partition) {
    return table.admits(partition, now) && !table.isPastRetention(partition, now);
  }

  /** Asks about each partition once, since the answer may take a scan. */
  private Map<Partition, Reason> reasonsOf(TableModel table, Collection<Partition> partitions) {
    Map<Partition, Optional<Reason>> known =
        judged.computeIfAbsent(table.name(), name -> new HashMap<>());
    List<Partition> unseen =
        partitions.stream().filter(partition -> !known.containsKey(partition)).toList();
    Map<Partition, Reason> found =
        staleness.of(table, unseen, request.selection().partOf(table.name()).orElse(null));
    unseen.forEach(partition -> known.put(partition, Optional.ofNullable(found.get(partition))));
    Map<Partition, Reason> reasons = new TreeMap<>();
    partitions.forEach(
        partition ->
            requireNonNull(known.get(partition))
                .ifPresent(reason -> reasons.put(partition, reason)));
    return reasons;
  }

  private TableModel model(String name) {
    return TableModel.named(tables, name);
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
      boolean scheduled = request.selection().isScheduled();
      if (request.selection().downstream()
          && (!scheduled || ledger.lastProcessed(table).isPresent())) {
        addFollowers(table, partitions);
      }
      Set<Partition> wanted = scheduled ? Set.copyOf(partitions) : Set.of();
      if (scheduled) {
        holdBack(table, partitions);
      }
      Map<Partition, String> expired = setAsideExpired(table, partitions);
      if (scheduled) {
        noteWhatIsLeft(table, partitions);
      }
      if (!partitions.isEmpty() || !expired.isEmpty()) {
        plans.add(planTable(table, partitions, expired));
      }
      release(table, wanted, expired.keySet());
    }

    return new Plan(id, plans, notes, unapproved, request.stage() ? List.of() : findings);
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
      if (!mayChange || (table.spec().rolling() != TableSpec.ROLLING_ALL && !table.readsAll())) {
        return List.of();
      }
      Set<Partition> stale = reasonsOf(table, readers).keySet();
      return readers.stream()
          .filter(
              partition ->
                  (!stale.contains(partition)
                          || (table.readsAll()
                              && new Schedule(ledger, table, now).isUndoneLoad(partition)))
                      && isRedoable(table, partition))
          .toList();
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

  /** Leaves the scheduled run its own work. */
  private void holdBack(TableModel table, NavigableSet<Partition> partitions) {
    Schedule schedule = new Schedule(ledger, table, now);
    Predicate<Partition> followsWork = Lineage.readsAnyOf(table, planned);
    Map<String, List<Partition>> held = new TreeMap<>();
    Set<Partition> expired = expiredAmong(table, ledger.known(table));
    for (Partition partition : List.copyOf(partitions)) {
      if (expired.contains(partition)) {
        partitions.remove(partition);
      } else {
        schedule
            .hold(partition, followsWork.test(partition))
            .ifPresent(
                why -> {
                  partitions.remove(partition);
                  held.computeIfAbsent(why, key -> new ArrayList<>()).add(partition);
                });
      }
    }
    Map<Partition, Reason> work = new HashMap<>(reasonsOf(table, partitions));
    Partition firstWork = work.keySet().stream().min(Comparator.naturalOrder()).orElse(null);
    partitions.stream()
        .filter(
            followsWork
                .or(schedule::mustRevisit)
                .or(
                    partition ->
                        table.readsItself()
                            && firstWork != null
                            && partition.compareTo(firstWork) > 0))
        .forEach(partition -> work.putIfAbsent(partition, Reason.INPUT_CHANGED));
    NavigableSet<Partition> closed = gate.closedTo(table, work, request, planned);
    if (!closed.isEmpty()) {
      partitions.removeAll(closed);
      held.put(ApprovalGate.HELD, List.copyOf(closed));
    }
    held.forEach(
        (why, waiting) ->
            notes.add(
                "%s: %s left alone: %s.".formatted(table.name(), Partition.fold(waiting), why)));
  }

  /**
   * An earlier scheduled run's claim ends where this one has found nothing to do, or holds back.
   */
  private void release(TableModel table, Set<Partition> wanted, Set<Partition> expired) {
    Set<Partition> work = planned.getOrDefault(table.name(), new TreeSet<>());
    for (Partition partition : wanted) {
      ledger
          .claimant(table.name(), partition)
          .filter(
              claimant ->
                  claimant.kind() == BackfillRecord.Kind.SCHEDULED
                      && !work.contains(partition)
                      && !expired.contains(partition))
          .ifPresent(
              claimant ->
                  findings.add(finding(claimant.id(), table, partition, Entry.Kind.SKIPPED, null)));
    }
  }

  /**
   * This run may put back what an upstream table has lost, so a follower's batch decides for it.
   */
  private Set<Partition> expiredAmong(TableModel table, Collection<Partition> partitions) {
    Predicate<Partition> followsWork = Lineage.readsAnyOf(table, planned);
    Map<Partition, Reason> reasons = reasonsOf(table, partitions);
    return reasons.keySet().stream()
        .filter(
            partition ->
                reasons.get(partition) == Reason.EXPIRED
                    && (!followsWork.test(partition) || table.isPastRetention(partition, now)))
        .collect(toSet());
  }

  /** Takes them out of a selection. The scheduled run tells of each once, however old it is. */
  private Map<Partition, String> setAsideExpired(
      TableModel table, NavigableSet<Partition> partitions) {
    boolean scheduled = request.selection().isScheduled();
    Map<Partition, String> expired = new TreeMap<>();
    for (Partition partition : expiredAmong(table, scheduled ? ledger.known(table) : partitions)) {
      Optional<BackfillRecord> claimant = ledger.claimant(table.name(), partition);
      // The record also ends a claim and a failure.
      boolean isNew =
          !ledger.isExpired(table.name(), partition)
              || claimant.isPresent()
              || ledger.isSettledAs(table.name(), partition, Entry.Kind.FAILED);
      if (scheduled
          ? isNew
              && claimant.filter(other -> other.kind() != BackfillRecord.Kind.SCHEDULED).isEmpty()
          : ledger.staged(table.name(), partition, id).isEmpty()) {
        partitions.remove(partition);
        expired.put(partition, staleness.causeOfExpiry(table, partition));
        if (isNew) {
          findings.add(finding(id, table, partition, Entry.Kind.EXPIRED, expired.get(partition)));
        }
      }
    }
    notes.addAll(Expiry.notes(table.name(), expired));
    return expired;
  }

  private void noteWhatIsLeft(TableModel table, Set<Partition> taken) {
    List<Partition> others =
        ledger.known(table).stream()
            .filter(
                partition ->
                    !taken.contains(partition)
                        && partition.isClosedAt(now)
                        && ledger.finished(table.name(), partition).isPresent())
            .toList();
    Map<Reason, List<Partition>> stale = new EnumMap<>(Reason.class);
    reasonsOf(table, others)
        .forEach(
            (partition, reason) ->
                stale.computeIfAbsent(reason, key -> new ArrayList<>()).add(partition));
    stale.remove(Reason.EXPIRED);
    stale.forEach(
        (reason, list) ->
            notes.add(
                "%s: %s stale (%s), and left to a run that selects them: %s."
                    .formatted(
                        table.name(),
                        table.grain().count(list.size()),
                        reason.label(),
                        Partition.fold(list))));
  }

  private Entry finding(
      String backfillId,
      TableModel table,
      Partition partition,
      Entry.Kind kind,
      @Nullable String cause) {
    return new Entry(backfillId, table.name(), partition.id(), kind, null, now, now, cause, null);
  }

  private TablePlan planTable(
      TableModel table, NavigableSet<Partition> partitions, Map<Partition, String> expired) {
    Map<Partition, Reason> reasons = reasonsOf(table, partitions);
    Set<Partition> staged =
        request.stage() ? staleness.validlyStaged(table, partitions, id) : Set.of();
    Schedule schedule = new Schedule(ledger, table, now);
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
                partition, requireNonNullElse(reason, Reason.INPUT_CHANGED), reason == null));
      } else {
        skipped.add(partition);
      }
    }
    NavigableSet<Partition> closed =
        gate.closedTo(
            table,
            work.stream().collect(toMap(TablePlan.Work::partition, TablePlan.Work::reason)),
            request,
            planned);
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
    table.tableInputs().forEach(input -> noteUnbuilt(table, input, plan.partitions()));
    return plan;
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

  /** Says what the work is going to wait for, and what it reads that no backfill has built. */
  private void noteUnbuilt(TableModel table, InputModel input, List<Partition> work) {
    if (work.isEmpty()) {
      return;
    }
    TableModel upstream = model(input.name());
    NavigableSet<Partition> coming =
        new TreeSet<>(planned.getOrDefault(upstream.name(), new TreeSet<>()));
    ledger.known(upstream).stream()
        .filter(partition -> ledger.staged(upstream.name(), partition, id).isPresent())
        .forEach(coming::add);
    NavigableSet<Partition> missing = holes.in(input, work, coming);
    if (!missing.isEmpty()) {
      notes.add(
          "%s waits for %s".formatted(table.name(), holes.describe(upstream.name(), missing)));
      return;
    }
    boolean inProduction = upstream.spec().production() != null;
    if (table.isWhole() && !upstream.isWhole()) {
      if (inProduction) {
        notes.add(
            "%s reads from production what this environment has not built of %s."
                .formatted(table.name(), upstream.name()));
      } else if (coming.isEmpty() && ledger.lastProcessed(upstream).isEmpty()) {
        notes.add(
            "%s reads %s, which backfill never built, and takes whatever is stored there."
                .formatted(table.name(), upstream.name()));
      }
      return;
    }
    Windows near = Windows.of(work.stream().map(input::nearWindowOf).toList());
    List<Partition> unbuilt =
        upstream
            .partitionsIn(holes.unbuilt(upstream, near))
            .filter(partition -> !coming.contains(partition))
            .toList();
    Collection<Partition> read =
        inProduction ? unbuilt : observed.holdingRows(upstream.name(), unbuilt);
    if (!read.isEmpty()) {
      notes.add(
          (inProduction
                  ? "%s reads %s of %s from production, since this environment has not built them: %s."
                  : "%s reads %s of %s that backfill never built, and takes whatever is stored there: %s.")
              .formatted(
                  table.name(),
                  upstream.grain().count(read.size()),
                  upstream.name(),
                  Partition.fold(read)));
    }
  }
}
