package dev.backfill.plan;

import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What a run with no selection takes of one table. It never rewrites history by itself. */
final class Schedule {
  private final Ledger ledger;
  private final Observations observed;
  private final Staleness staleness;
  private final TableModel table;
  private final Instant now;
  private final List<String> notes;
  private final Frozen frozen;
  private final Partition lastClosed;
  private final Partition rollingStart;

  Schedule(
      Ledger ledger,
      Observations observed,
      Staleness staleness,
      TableModel table,
      Instant now,
      List<String> notes) {
    this.ledger = ledger;
    this.observed = observed;
    this.staleness = staleness;
    this.table = table;
    this.now = now;
    this.notes = notes;
    this.frozen = new Frozen(ledger, table, now);
    this.lastClosed = table.partitionAt(now).previous();
    this.rollingStart =
        Stream.iterate(lastClosed.next(), Partition::previous)
            .skip(table.isWhole() ? 1 : Math.max(0, table.spec().rolling()))
            .findFirst()
            .orElseThrow();
  }

  /**
   * Empty for a table that waits for its first selection. {@code dueTables} are those before it.
   */
  Optional<NavigableSet<Partition>> due(List<TableModel> tables, Set<String> dueTables) {
    Optional<Partition> last = ledger.lastProcessed(table);
    if (table.isWhole() && (last.isPresent() || mayBeBuiltUnasked(tables, dueTables))) {
      return Optional.of(new TreeSet<>(Set.of(table.partitionAt(now))));
    }
    if (last.isEmpty()) {
      notes.add(table.name() + " has never been run, and waits for a selection such as --full.");
      return Optional.empty();
    }
    NavigableSet<Partition> due = toCatchUp(last.get());
    if (rollsAll()) {
      addChanged(due);
    }
    if (table.spec().rolling() != 0) {
      due.addAll(withLateRows());
    }
    frozen.withheld().keySet().stream().filter(frozen::holds).forEach(due::add);
    return Optional.of(due);
  }

  private boolean rollsAll() {
    return table.spec().rolling() == TableSpec.ROLLING_ALL || table.readsAll();
  }

  /** A new whole table needs no dates. One that another job built, or that is staged, is left. */
  private boolean mayBeBuiltUnasked(List<TableModel> tables, Set<String> dueTables) {
    return table.tableInputs().stream()
            .allMatch(
                input ->
                    dueTables.contains(input.name())
                        || ledger.lastProcessed(TableModel.named(tables, input.name())).isPresent())
        && ledger.staged(table.name(), table.partitionAt(now)).isEmpty()
        && observed.storedExtent(table.name()).isEmpty();
  }

  /** Adds each partition whose inputs have changed, however old it is. */
  private void addChanged(NavigableSet<Partition> due) {
    table.inputs().stream()
        .filter(input -> !input.tellsChanges() && input.isWindowed() && !input.readsAll())
        .forEach(
            input ->
                notes.add(
                    "%s: the scheduled run sees late rows in %s for only %d days, since that does not tell of changes. With rolling set to a number, it recomputes that many partitions each day."
                        .formatted(table.name(), input.name(), TableSpec.LATE_DAYS)));
    staleness
        .of(table, ledger.known(table))
        .forEach(
            (partition, reason) -> {
              if (reason == Reason.INPUT_CHANGED && isRedoable(partition)) {
                due.add(partition);
              }
            });
    ledger.known(table).stream().filter(this::mustRevisit).forEach(due::add);
    // A row that has moved would count twice if the partition that it left stayed behind.
    if (table.readsAll() && !staleness.of(table, due).isEmpty()) {
      ledger.known(table).stream().filter(this::isUndoneLoad).forEach(due::add);
    }
  }

  /**
   * The recent partitions for which a windowed source has changed, and the frozen ones of any age,
   * which are only staged.
   */
  private Set<Partition> withLateRows() {
    Instant since = now.minus(TableSpec.LATE_DAYS, ChronoUnit.DAYS);
    List<InputModel> sources =
        table.inputs().stream()
            .filter(input -> input.role() == InputModel.Role.SOURCE && input.isWindowed())
            .toList();
    boolean mustReread = !sources.stream().allMatch(InputModel::tellsChanges);
    Predicate<Partition> isRecent =
        partition ->
            table.spec().rolling() < 0 && partition.isClosedAt(now) && !partition.isClosedAt(since);
    List<Partition> recent =
        ledger.known(table).stream()
            .filter(
                isRecent.or(
                    partition ->
                        frozen.holds(partition)
                            && ledger.evidence(table.name(), partition).isPresent()))
            .filter(this::isRedoable)
            .toList();
    Map<Partition, Reason> reasons = staleness.of(table, recent);
    Map<Partition, Evidence> suspects = new TreeMap<>();
    recent.stream()
        .filter(
            partition ->
                reasons.containsKey(partition)
                    ? reasons.get(partition) == Reason.INPUT_CHANGED
                    : mustReread && isRecent.test(partition))
        .forEach(
            partition ->
                suspects.put(partition, ledger.evidence(table.name(), partition).orElseThrow()));
    Set<Partition> late =
        suspects.isEmpty() || (sources.equals(table.inputs()) && !mustReread)
            ? suspects.keySet()
            : observed.changedBy(sources, table, suspects);
    late.forEach(partition -> staleness.markChanged(table, partition));
    return late;
  }

  private boolean isRedoable(Partition partition) {
    return table.admits(partition, now) && !table.isPastRetention(partition, now);
  }

  /** Those that follow a change in a table which all of them read whole. */
  List<Partition> following(Set<Partition> readers) {
    if (!rollsAll()) {
      return List.of();
    }
    Set<Partition> stale = staleness.of(table, readers).keySet();
    return readers.stream()
        .filter(
            partition ->
                (!stale.contains(partition) || (table.readsAll() && isUndoneLoad(partition)))
                    && isRedoable(partition))
        .toList();
  }

  /** The new partitions, the rolling window, and what an earlier run has left. */
  private NavigableSet<Partition> toCatchUp(Partition lastProcessed) {
    NavigableSet<Partition> due = new TreeSet<>();
    Partition from =
        Collections.min(List.of(lastFinishedClosed().orElse(lastProcessed).next(), rollingStart));
    Stream.iterate(from, partition -> partition.compareTo(lastClosed) <= 0, Partition::next)
        .forEach(due::add);
    for (Partition partition : ledger.known(table)) {
      // A request retries its own failures, with its own flags. A partial backfill's would be
      // redone in full.
      boolean retry =
          ledger
              .settled(table.name(), partition)
              .filter(entry -> entry.kind() == Entry.Kind.FAILED)
              .flatMap(entry -> ledger.backfill(entry.backfillId()))
              .filter(
                  backfill ->
                      backfill.kind() != BackfillRecord.Kind.REQUEST
                          && backfill.request().selection().partOf(table.name()).isEmpty())
              .isPresent();
      boolean wasOpen =
          partition.isClosedAt(now)
              && ledger
                  .finished(table.name(), partition)
                  .filter(entry -> entry.requireEvidence().open())
                  .isPresent();
      boolean leftOver =
          ledger
              .claimant(table.name(), partition)
              .filter(backfill -> backfill.kind() == BackfillRecord.Kind.SCHEDULED)
              .isPresent();
      if (retry || wasOpen || leftOver) {
        due.add(partition);
      }
    }
    due.removeIf(partition -> !table.admits(partition, now));
    return due;
  }

  /** Partitions that were computed while open do not count: the days before them may be missing. */
  private Optional<Partition> lastFinishedClosed() {
    return ledger.known(table).descendingSet().stream()
        .filter(
            partition ->
                ledger
                    .lastSuccess(table.name(), partition)
                    .filter(entry -> partition.isClosedAt(entry.requireEvidence().asOf()))
                    .isPresent())
        .findFirst();
  }

  /** Takes out the partitions that are not this run's to compute, and says why. */
  void holdBack(
      NavigableSet<Partition> partitions,
      Map<String, NavigableSet<Partition>> planned,
      ApprovalGate gate,
      Request request) {
    Predicate<Partition> followsWork = Lineage.readsAnyOf(table, planned);
    Map<String, List<Partition>> held = new TreeMap<>();
    partitions.removeAll(staleness.expiredAmong(table, ledger.known(table), planned));
    Set<Partition> withheld = frozen.stillWithheld(observed);
    for (Partition partition : List.copyOf(partitions)) {
      hold(partition, followsWork.test(partition))
          .or(
              () ->
                  Optional.of(partition)
                      .filter(followsWork.negate().and(withheld::contains))
                      .map(this::fateOfWithheld))
          .ifPresent(
              why -> {
                partitions.remove(partition);
                held.computeIfAbsent(why, key -> new ArrayList<>()).add(partition);
              });
    }
    NavigableMap<Partition, Reason> work = staleness.of(table, partitions);
    Partition firstWork = work.isEmpty() ? null : work.firstKey();
    partitions.stream()
        .filter(
            followsWork
                .or(this::mustRevisit)
                .or(
                    partition ->
                        table.readsItself()
                            && firstWork != null
                            && partition.compareTo(firstWork) > 0))
        .forEach(partition -> work.putIfAbsent(partition, Reason.INPUT_CHANGED));
    work.keySet().removeIf(frozen::holds);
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

  private String fateOfWithheld(Partition partition) {
    return ledger
        .declinedIn(table.name(), partition)
        .map(stage -> "frozen, and its change was declined with " + stage)
        .orElse("frozen, and its change waits in a stage");
  }

  /** The expired partitions, however old, that no night has told of and no other backfill holds. */
  List<Partition> newlyExpired(Map<String, NavigableSet<Partition>> planned) {
    return staleness.expiredAmong(table, ledger.known(table), planned).stream()
        .filter(
            partition ->
                !ledger.isSettledAsExpired(table.name(), partition)
                    && othersClaim(partition).isEmpty())
        .toList();
  }

  private Optional<BackfillRecord> othersClaim(Partition partition) {
    return ledger
        .claimant(table.name(), partition)
        .filter(backfill -> backfill.kind() != BackfillRecord.Kind.SCHEDULED);
  }

  /** Ends the claims of earlier nights on partitions that this one has no work for. */
  List<Entry> release(Collection<Partition> partitions) {
    return partitions.stream()
        .flatMap(
            partition ->
                ledger.claimant(table.name(), partition).stream()
                    .filter(claimant -> claimant.kind() == BackfillRecord.Kind.SCHEDULED)
                    .map(
                        claimant ->
                            Entry.finding(
                                claimant.id(),
                                table.name(),
                                partition,
                                Entry.Kind.SKIPPED,
                                now,
                                null)))
        .toList();
  }

  void noteWhatIsLeft(Set<Partition> taken) {
    List<Partition> others =
        ledger.known(table).stream()
            .filter(
                partition ->
                    !taken.contains(partition)
                        && ledger.withheld(table.name(), partition).isEmpty()
                        && partition.isClosedAt(now)
                        && ledger.finished(table.name(), partition).isPresent())
            .toList();
    Map<Reason, List<Partition>> stale = new EnumMap<>(Reason.class);
    staleness
        .of(table, others)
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

  /**
   * Why the partition waits for an explicit selection, if it does.
   *
   * @param followsWork it lies downstream of a partition that this run computes
   */
  private Optional<String> hold(Partition partition, boolean followsWork) {
    Optional<BackfillRecord> claimant = othersClaim(partition);
    if (claimant.isPresent()) {
      return Optional.of(
          "claimed by the unfinished backfill %1$s (%2$s, or cancel %1$s)"
              .formatted(claimant.get().id(), Lifecycle.next(claimant.get()).orElseThrow()));
    }
    Optional<BackfillRecord> stage =
        ledger.staged(table.name(), partition).stream()
            .findFirst()
            .flatMap(entry -> ledger.backfill(entry.backfillId()));
    // Loads go on under a stage. Only the change of logic that waits there for review is held.
    if (stage.isPresent() && (!followsWork || table.isWhole()) && awaitsOnlyNewLogic(partition)) {
      return Optional.of(
          "staged by %1$s (%2$s, or cancel %1$s)"
              .formatted(stage.get().id(), Lifecycle.next(stage.get()).orElseThrow()));
    }
    Optional<Entry> failure =
        ledger.settled(table.name(), partition).filter(entry -> entry.kind() == Entry.Kind.FAILED);
    if (table.isPastRetention(partition, now)) {
      return Optional.of(
          failure
              .map(
                  entry ->
                      "failed, and past its source's retention by now (restore the rows, or cancel %s)"
                          .formatted(entry.backfillId()))
              .orElse("past its source's retention, so it cannot be computed"));
    }
    // Late rows upstream are no occasion to restate history under new logic.
    if (!table.isWhole()
        && partition.compareTo(rollingStart) < 0
        && awaitsOnlyNewLogic(partition)) {
      return Optional.of("built by other logic (select it to recompute it)");
    }
    // An undone rollup may take in new loads if it was empty before, or its logic never changed:
    // that redoes nothing that was undone.
    return ledger
        .settled(table.name(), partition)
        .filter(entry -> entry.kind() == Entry.Kind.UNDONE)
        .filter(entry -> !((followsWork || table.readsAll()) && isUndoneLoad(partition)))
        .map(entry -> "undone (select it to recompute it)");
  }

  /** Whether it is undone, and was empty before or held rows of today's logic. */
  private boolean isUndoneLoad(Partition partition) {
    return ledger
        .settled(table.name(), partition)
        .filter(entry -> entry.kind() == Entry.Kind.UNDONE)
        .map(Entry::requireEvidence)
        .filter(restored -> restored.digest().rows() == 0 || restored.logic().equals(table.logic()))
        .isPresent();
  }

  private boolean awaitsOnlyNewLogic(Partition partition) {
    return ledger.claimant(table.name(), partition).isEmpty()
        && ledger
            .finished(table.name(), partition)
            .map(Entry::requireEvidence)
            .filter(evidence -> !evidence.open() && evidence.hasRowsOfOtherLogic(table.logic()))
            .isPresent();
  }

  /**
   * In the rolling window, with an input that cannot tell of changes, and not yet done for this
   * day.
   */
  boolean mustRevisit(Partition partition) {
    Instant today =
        Partition.containing(
                now, table.grain() == Grain.HOUR ? Grain.HOUR : Grain.DAY, table.zone())
            .start()
            .toInstant();
    return partition.compareTo(lastClosed) <= 0
        && table.inputs().stream()
            .anyMatch(
                input ->
                    !input.tellsChanges()
                        && (input.readsAll() || partition.compareTo(rollingStart) >= 0))
        && ledger
            .finished(table.name(), partition)
            .map(Entry::requireEvidence)
            .filter(
                evidence ->
                    evidence.asOf().isBefore(today) && evidence.logic().equals(table.logic()))
            .isPresent();
  }
}
