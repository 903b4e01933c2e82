package dev.backfill.execute;

import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.bind.Arrivals;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.event.Action;
import dev.backfill.plan.Staleness;
import dev.backfill.plan.TablePlan;
import dev.backfill.state.ProgressStore;
import dev.backfill.time.Partition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Takes a plan's tables in order, batch by batch, for as long as the pace and the outcomes allow.
 */
public final class PlanRunner {
  private final BatchRunner batches;
  private final ProgressStore progress;
  private final Arrivals arrivals;
  private final int cores;

  public PlanRunner(BatchRunner batches, ProgressStore progress, Arrivals arrivals, int cores) {
    this.batches = batches;
    this.progress = progress;
    this.arrivals = arrivals;
    this.cores = cores;
  }

  public void run(BoundPlan bound, Attempt attempt, Pacer pacer) {
    if (!bound.tables().unbound().isEmpty()) {
      attempt.tally().leaveTablesOut();
    }
    for (TablePlan plan :
        bound.plan().tables().stream().filter(table -> !table.work().isEmpty()).toList()) {
      BoundTable table = bound.tables().get(plan.table());
      Blockers blockers =
          new Blockers(progress.ledger(), bound.tables(), bound.plan(), attempt.tally(), table);
      Predicate<TablePlan.Work> isOld = isOld(bound.request(), table);
      for (List<TablePlan.Work> round : rounds(table, plan.work(), isOld)) {
        List<Partition> due =
            stillDue(bound, table, unblocked(table, round, blockers, attempt), attempt);
        if (bound.request().selection().isScheduled()) {
          awaitArrivals(bound, table, due, attempt);
        }
        if (!due.isEmpty()) {
          Request request =
              isOld.test(round.get(0))
                  ? bound.request().toBuilder().continueOnFailure().build()
                  : bound.request();
          runBatches(bound.with(request, bound.plan().tables()), table, due, attempt, pacer);
        }
      }
    }
  }

  /** Takes out the partitions whose rows have not arrived. */
  private void awaitArrivals(
      BoundPlan bound, BoundTable table, List<Partition> due, Attempt attempt) {
    Map<Partition, Arrivals.Wait> waits =
        due.isEmpty() ? Map.of() : arrivals.of(bound.tables(), table, due, progress.ledger());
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

  /**
   * In the scheduled run, an old partition's failure must not stop the new loads. With {@code all}
   * it must, since a row that has moved would then be in two partitions or in none.
   */
  private Predicate<TablePlan.Work> isOld(Request request, BoundTable table) {
    Partition last =
        request.selection().isScheduled() && !table.model().readsAll()
            ? progress.ledger().lastProcessed(table.model()).orElse(null)
            : null;
    return work -> last != null && work.partition().compareTo(last) <= 0;
  }

  /** Each partition of a table that reads itself depends on how the one before came out. */
  private static List<List<TablePlan.Work>> rounds(
      BoundTable table, List<TablePlan.Work> work, Predicate<TablePlan.Work> first) {
    return table.model().readsItself()
        ? work.stream().map(List::of).toList()
        : List.of(
            work.stream().filter(first).toList(), work.stream().filter(first.negate()).toList());
  }

  private static List<TablePlan.Work> unblocked(
      BoundTable table, List<TablePlan.Work> work, Blockers blockers, Attempt attempt) {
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
  private List<Partition> stillDue(
      BoundPlan bound, BoundTable table, List<TablePlan.Work> work, Attempt attempt) {
    List<Partition> conditional =
        work.stream()
            .filter(TablePlan.Work::ifUpstreamChanges)
            .map(TablePlan.Work::partition)
            .toList();
    Set<Partition> stale =
        conditional.isEmpty()
            ? Set.of()
            : new Staleness(progress.ledger(), bound.observer())
                .of(table.model(), conditional)
                .keySet();
    List<Partition> due = new ArrayList<>();
    for (TablePlan.Work item : work) {
      if (!item.ifUpstreamChanges() || stale.contains(item.partition())) {
        due.add(item.partition());
      } else {
        attempt.skip(table.name(), item.partition());
      }
    }
    return due;
  }

  private void runBatches(
      BoundPlan bound, BoundTable table, List<Partition> due, Attempt attempt, Pacer pacer) {
    Pace pace = bound.request().pace();
    if (pace.newestFirst()) {
      Collections.reverse(due);
    }
    BatchSizer sizer = BatchSizer.of(bound.tables(), table, pace, due, cores);
    boolean atOnce = BatchRunner.isAllOrNothing(bound, table);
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
          () -> batches.run(bound, table, batch.stream().sorted().toList(), attempt));
      boolean failed = batch.stream().anyMatch(attempt.tally().broken(table.name())::contains);
      pacer.took(size);
      if (failed && !pace.continueOnFailure()) {
        // The scheduled run goes on with the tables that do not read this one.
        if (!bound.request().selection().isScheduled()
            || attempt.journal().action() != Action.RUN) {
          attempt.tally().halt();
        }
        return;
      }
      sizer.observe(size, Duration.ofNanos(System.nanoTime() - began));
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
