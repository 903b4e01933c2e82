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
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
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
      // Each partition of a table that reads itself depends on how the one before came out.
      for (List<TablePlan.Work> round :
          table.readsItself()
              ? work.work().stream().map(List::of).toList()
              : List.of(work.work())) {
        List<Partition> due = stillDue(table, unblocked(table, round, blockers, attempt), attempt);
        if (isNight) {
          withholdUnapproved(table, due, request, attempt);
          awaitArrivals(table, due, attempt);
        }
        // A night goes on with the tables that do not read this one.
        if (!due.isEmpty() && !runBatches(table, due, own, attempt, pacer) && !isNight) {
          attempt.tally().halt();
        }
      }
    }
  }

  private static boolean isNight(Request request, Attempt attempt) {
    return request.selection().isScheduled() && attempt.journal().action() == Action.RUN;
  }

  private static List<TablePlan.Work> unblocked(
      TableModel table, List<TablePlan.Work> work, Blockers blockers, Attempt attempt) {
    Tally tally = attempt.tally();
    List<TablePlan.Work> free = new ArrayList<>();
    for (TablePlan.Work item : work) {
      Optional<Blockers.Blocker> blocker = blockers.of(item.partition());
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

  /** False if a failure has stopped the table. */
  private boolean runBatches(
      TableModel table, List<Partition> due, Request request, Attempt attempt, Pacer pacer) {
    Pace pace = request.pace();
    if (pace.newestFirst()) {
      Collections.reverse(due);
    }
    BatchSizer sizer = tables.sizer(table.name(), pace, due);
    // A rebuild under new columns replaces the whole table in one commit.
    boolean atOnce = !request.stage() && tables.awaitsRebuild(table.name());
    for (int from = 0; from < due.size() && mayGoOn(attempt, pacer); ) {
      int size =
          atOnce
              ? due.size()
              : Math.min(Math.min(sizer.next(), pacer.allowance()), due.size() - from);
      List<Partition> batch = due.subList(from, from + size);
      from += size;
      long began = System.nanoTime();
      attempt.batch(
          table.name(),
          batch,
          () ->
              runBatch(
                  table,
                  batch.stream().sorted().toList(),
                  request,
                  pace.continueOnFailure() && !atOnce,
                  attempt));
      pacer.took(size);
      if (!pace.continueOnFailure()
          && batch.stream().anyMatch(attempt.tally().broken(table.name())::contains)) {
        return false;
      }
      sizer.observe(size, Duration.ofNanos(System.nanoTime() - began));
    }
    return true;
  }

  private void runBatch(
      TableModel model,
      List<Partition> planned,
      Request request,
      boolean goesOnAfterFailure,
      Attempt attempt) {
    String table = model.name();
    List<Partition> partitions = attempt.journal().stillHeld(table, planned);
    Set<Partition> held = Set.copyOf(partitions);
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
