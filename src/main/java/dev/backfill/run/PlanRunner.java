package dev.backfill.run;

import dev.backfill.api.Pace;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Action;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.ApprovalGate;
import dev.backfill.plan.Arrivals;
import dev.backfill.plan.Frozen;
import dev.backfill.plan.Holes;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.time.Partition;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Takes a plan's tables in order, batch by batch, for as long as the pace and the outcomes allow.
 */
public final class PlanRunner {
  private final Pipeline pipeline;
  private final ProgressStore progress;
  private final Instant now;
  private final RunTables tables;

  public PlanRunner(Pipeline pipeline, ProgressStore progress, Instant now, RunTables tables) {
    this.pipeline = pipeline;
    this.progress = progress;
    this.now = now;
    this.tables = tables;
  }

  public void run(Plan plan, Request request, Attempt attempt, Pacer pacer) {
    if (tables.lacksSome()) {
      attempt.tally().leaveTablesOut();
    }
    boolean isNight = isNight(request, attempt);
    for (TablePlan work :
        plan.tables().stream().filter(table -> !table.work().isEmpty()).toList()) {
      TableModel table = TableModel.named(tables.models(), work.table());
      Ledger ledger = progress.ledger();
      Blockers blockers =
          new Blockers(
              ledger,
              tables.models(),
              new Holes(tables.models(), ledger, tables.observed(), now),
              plan,
              attempt.tally(),
              work,
              tables.checkInputs(table.name()));
      // At night, one partition's failure must not stop another's load. With `all` it must, since a
      // row that has moved would then be in two partitions or in none.
      Request own =
          isNight && !table.readsAll() ? request.toBuilder().continueOnFailure().build() : request;
      Round round = new Round(table, blockers, own, attempt, pacer, isNight);
      if (table.readsItself()) {
        runInOrder(round, work);
      } else {
        runBatches(round, due(round, work.work(), Set.of()));
      }
    }
  }

  /** One table's turn. */
  private record Round(
      TableModel table,
      Blockers blockers,
      Request request,
      Attempt attempt,
      Pacer pacer,
      boolean isNight) {}

  /**
   * Those of some partitions that are to be computed now. The others are settled, or stay pending.
   */
  private List<Partition> due(Round round, List<TablePlan.Work> work, Set<Partition> sameBatch) {
    List<Partition> due = stillDue(round.table, unblocked(round, work, sameBatch), round.attempt);
    if (round.isNight) {
      withholdUnapproved(round.table, due, round.request, round.attempt);
      awaitArrivals(round.table, due, round.attempt);
    }
    return due;
  }

  /**
   * Each partition of a table that reads itself depends on how the one before came out. A batch
   * takes for granted that all will be written, and hands back whatever follows one that is not.
   */
  private void runInOrder(Round round, TablePlan work) {
    TableModel table = round.table;
    // A batch cannot foresee what a partial backfill keeps, or what unique finds once it is cut
    // short.
    boolean singly =
        !table.spec().checks().unique().isEmpty()
            || round.request.selection().partOf(table.name()).isPresent();
    BatchSizer sizer = tables.sizer(table.name(), round.request.pace(), work.partitions());
    Deque<TablePlan.Work> left = new ArrayDeque<>(work.work());
    for (int most = left.size(); !left.isEmpty(); ) {
      NavigableMap<Partition, TablePlan.Work> batch =
          nextInOrder(
              round,
              left,
              singly
                  ? 1
                  : Math.min(most, Math.min(sizer.next(), Math.max(1, round.pacer.allowance()))));
      if (!batch.isEmpty() && mayGoOn(round.attempt, round.pacer)) {
        runTimed(round, List.copyOf(batch.keySet()), true, sizer);
        batch.keySet().retainAll(round.attempt.tally().waiting(table.name()).keySet());
        batch.descendingMap().values().forEach(left::push);
        most = batch.isEmpty() ? Math.min(work.work().size(), 2 * most) : 1;
      }
    }
  }

  private NavigableMap<Partition, TablePlan.Work> nextInOrder(
      Round round, Deque<TablePlan.Work> left, int size) {
    NavigableMap<Partition, TablePlan.Work> batch = new TreeMap<>();
    Frozen frozen = new Frozen(progress.ledger(), round.table, now);
    // What was planned only in case of a change waits until one is seen to carry forward.
    boolean carries = false;
    while (!left.isEmpty()
        && batch.size() < size
        && (batch.isEmpty() || carries || !left.element().ifUpstreamChanges())) {
      TablePlan.Work item = left.pop();
      if (!due(round, List.of(batch.isEmpty() ? item : item.unconditional()), batch.keySet())
          .isEmpty()) {
        batch.put(item.partition(), item);
        carries |= item.ifUpstreamChanges();
        if (round.isNight && frozen.holds(item.partition(), true)) {
          break;
        }
      }
    }
    return batch;
  }

  private static boolean isNight(Request request, Attempt attempt) {
    return request.selection().isScheduled() && attempt.journal().action() == Action.RUN;
  }

  private static List<TablePlan.Work> unblocked(
      Round round, List<TablePlan.Work> work, Set<Partition> sameBatch) {
    TableModel table = round.table;
    Blockers blockers = round.blockers;
    Attempt attempt = round.attempt;
    Tally tally = attempt.tally();
    List<TablePlan.Work> free = new ArrayList<>();
    for (TablePlan.Work item : work) {
      Optional<Blockers.Blocker> blocker = blockers.of(item.partition(), sameBatch);
      if (attempt.journal().hasYielded(table.name(), item.partition())) {
        tally.note(
            table.name() + ": partitions that another backfill has just claimed are left to it.");
      } else if (blocker.isPresent()
          && (!tally.isHalted() || blockers.isBehindFailure(item.partition()))) {
        tally.block(
            table.name(), item.partition(), blocker.get().message(), blocker.get().isFailure());
      } else if (!tally.isHalted()) {
        free.add(item);
      }
    }
    return free;
  }

  /** Skips the partitions that were planned only for upstream ones which then came out the same. */
  private List<Partition> stillDue(TableModel table, List<TablePlan.Work> work, Attempt attempt) {
    Map<Partition, Evidence> conditional = new TreeMap<>();
    Ledger ledger = progress.ledger();
    work.stream()
        .filter(TablePlan.Work::ifUpstreamChanges)
        .forEach(
            item ->
                ledger
                    .evidence(table.name(), item.partition())
                    .ifPresent(evidence -> conditional.put(item.partition(), evidence)));
    Set<Partition> changed =
        conditional.isEmpty()
            ? Set.of()
            : tables.observed().changedBy(table.tableInputs(), table, conditional);
    List<Partition> due = new ArrayList<>();
    for (TablePlan.Work item : work) {
      if (!conditional.containsKey(item.partition()) || changed.contains(item.partition())) {
        due.add(item.partition());
      } else {
        attempt.skip(table.name(), item.partition());
      }
    }
    return due;
  }

  /** Only now is it known whether a whole table that it reads has changed tonight. */
  private void withholdUnapproved(
      TableModel table, List<Partition> due, Request request, Attempt attempt) {
    if (due.isEmpty() || table.tableInputs().stream().allMatch(InputModel::isWindowed)) {
      return;
    }
    Map<Partition, Reason> work = new TreeMap<>(attempt.tally().waiting(table.name()));
    work.keySet().retainAll(new HashSet<>(due));
    work.keySet().removeIf(new Frozen(progress.ledger(), table, now)::holds);
    Set<Partition> closed =
        new ApprovalGate(pipeline, tables.models(), progress.ledger(), tables.observed())
            .closedTo(table, work, request, Map.of());
    if (!closed.isEmpty()) {
      due.removeIf(closed::contains);
      closed.forEach(partition -> attempt.skip(table.name(), partition));
      attempt
          .tally()
          .note(
              "%s: %s left alone: %s."
                  .formatted(table.name(), Partition.fold(closed), ApprovalGate.HELD));
    }
  }

  /** Takes out the partitions whose rows have not arrived. */
  private void awaitArrivals(TableModel table, List<Partition> due, Attempt attempt) {
    Map<Partition, Arrivals.Wait> waits =
        new Arrivals(pipeline, progress.ledger(), tables.observed(), now, attempt::describe)
            .of(table, due);
    due.removeIf(waits::containsKey);
    waits.forEach(
        (partition, wait) -> {
          if (wait.isOverdue()) {
            attempt.fail(table.name(), partition, Status.FAILED, wait.message(), null);
          } else {
            attempt.tally().block(table.name(), partition, wait.message(), false);
          }
        });
  }

  private void runBatches(Round round, List<Partition> due) {
    if (due.isEmpty()) {
      return;
    }
    Pace pace = round.request.pace();
    if (pace.newestFirst()) {
      Collections.reverse(due);
    }
    BatchSizer sizer = tables.sizer(round.table.name(), pace, due);
    // A rebuild under new columns replaces the whole table in one commit.
    boolean atOnce = !round.request.stage() && tables.awaitsRebuild(round.table.name());
    for (int from = 0; from < due.size() && mayGoOn(round.attempt, round.pacer); ) {
      int size =
          atOnce
              ? due.size()
              : Math.min(Math.min(sizer.next(), round.pacer.allowance()), due.size() - from);
      if (!runTimed(
          round, due.subList(from, from + size), pace.continueOnFailure() && !atOnce, sizer)) {
        return;
      }
      from += size;
    }
  }

  /**
   * False if a failure has stopped the table. A night goes on with the tables that do not read it.
   */
  private boolean runTimed(
      Round round, List<Partition> batch, boolean goesOnAfterFailure, BatchSizer sizer) {
    Attempt attempt = round.attempt;
    String table = round.table.name();
    long began = System.nanoTime();
    attempt.batch(
        table,
        batch,
        () ->
            runBatch(
                round.table,
                batch.stream().sorted().toList(),
                round.request,
                goesOnAfterFailure,
                attempt));
    int reached =
        (int)
            batch.stream().filter(one -> !attempt.tally().waiting(table).containsKey(one)).count();
    round.pacer.took(round.table.readsItself() ? reached : batch.size());
    sizer.observe(batch.size(), Duration.ofNanos(System.nanoTime() - began));
    boolean goesOn =
        round.request.pace().continueOnFailure()
            || batch.stream().noneMatch(attempt.tally().broken(table)::contains);
    if (!goesOn && !round.isNight) {
      attempt.tally().halt();
    }
    return goesOn;
  }

  private void runBatch(
      TableModel model,
      List<Partition> planned,
      Request request,
      boolean goesOnAfterFailure,
      Attempt attempt) {
    String table = model.name();
    Set<Partition> held = Set.copyOf(attempt.journal().stillHeld(table, planned));
    List<Partition> partitions =
        (model.readsItself()
                ? planned.stream().takeWhile(held::contains)
                : planned.stream().filter(held::contains))
            .toList();
    planned.stream()
        .filter(partition -> !held.contains(partition))
        .forEach(partition -> attempt.lose(table, partition));
    if (partitions.isEmpty()) {
      return;
    }
    try {
      // Any other run that would change a frozen partition has been refused, or is a forced undo.
      Frozen frozen = isNight(request, attempt) ? new Frozen(progress.ledger(), model, now) : null;
      tables.compute(
          table,
          partitions,
          request,
          batch -> attempt.conclude(table, batch, goesOnAfterFailure, frozen));
    } catch (Exception e) {
      attempt.failAll(
          table,
          partitions.stream().filter(attempt.tally().waiting(table)::containsKey).toList(),
          e);
      attempt.record(table, 0);
    }
  }

  private static boolean mayGoOn(Attempt attempt, Pacer pacer) {
    if (!attempt.tally().isHalted()) {
      pacer
          .exhaustion()
          .ifPresentOrElse(attempt.tally()::halt, () -> pacer.awaitTurn(attempt::mustStop));
    }
    return !attempt.tally().isHalted();
  }
}
