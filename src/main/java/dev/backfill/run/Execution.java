package dev.backfill.run;

import dev.backfill.api.Outcome;
import dev.backfill.api.Pace;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Header;
import dev.backfill.plan.Staleness;
import dev.backfill.plan.TablePlan;
import dev.backfill.time.Partition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Takes a plan's tables in order, and each table's work batch by batch, for as long as the pace and
 * the outcomes allow.
 */
final class Execution {
  private final Workspace workspace;
  private final Planning planning;
  private final Journal journal;
  private final Tally tally;
  private final Pacer pacer;
  private final Pace pace;
  private final Header.@Nullable State ending;
  private boolean halted;

  /**
   * {@code ending} is the backfill's state once the plan is complete, unless the caller has more to
   * do.
   */
  Execution(
      Workspace workspace,
      Planning planning,
      Journal journal,
      Tally tally,
      Pacer pacer,
      Header.@Nullable State ending) {
    this.workspace = workspace;
    this.planning = planning;
    this.journal = journal;
    this.tally = tally;
    this.pacer = pacer;
    this.pace = planning.request().pace();
    this.ending = ending;
  }

  void run() {
    planning.plan().tables().stream().filter(table -> !table.work().isEmpty()).forEach(this::run);
    journal.record(List.of(), tally.isCompleteAfter(0) ? ending : null);
  }

  private void run(TablePlan plan) {
    Table table = planning.tables().get(plan.table());
    Blockers blockers =
        new Blockers(workspace.ledger(), planning.tables(), planning.plan(), tally, table);
    BatchSteps steps = new BatchSteps(workspace, planning, table, journal, tally, ending);
    // Each partition of a table that reads itself depends on how the one before came out.
    List<List<TablePlan.Work>> rounds =
        table.model().readsItself()
            ? plan.work().stream().map(List::of).toList()
            : List.of(plan.work());
    for (List<TablePlan.Work> round : rounds) {
      List<Partition> due = stillDue(table, unblocked(table, round, blockers));
      if (pace.newestFirst()) {
        Collections.reverse(due);
      }
      if (!due.isEmpty()) {
        runBatches(table, plan, due, steps);
      }
    }
  }

  private List<TablePlan.Work> unblocked(
      Table table, List<TablePlan.Work> work, Blockers blockers) {
    List<TablePlan.Work> free = new ArrayList<>();
    for (TablePlan.Work item : work) {
      Optional<Blockers.Blocker> blocker = blockers.of(item.partition());
      if (journal.hasYielded(table.name(), item.partition())) {
        tally.note(
            table.name() + ": partitions that another backfill has just claimed are left to it.");
      } else if (blocker.isPresent() && (!halted || blockers.isBehindFailure(item.partition()))) {
        tally.block(
            table.name(), item.partition(), blocker.get().message(), blocker.get().isFailure());
      } else if (!halted) {
        free.add(item);
      }
    }
    return free;
  }

  /** An upstream partition that came out the same stops the cascade. */
  private List<Partition> stillDue(Table table, List<TablePlan.Work> work) {
    List<Partition> conditional =
        work.stream()
            .filter(TablePlan.Work::ifUpstreamChanges)
            .map(TablePlan.Work::partition)
            .toList();
    Set<Partition> stale =
        conditional.isEmpty()
            ? Set.of()
            : new Staleness(workspace.ledger(), planning.observer())
                .of(table.model(), conditional)
                .keySet();
    List<Partition> due = new ArrayList<>();
    for (TablePlan.Work item : work) {
      if (!item.ifUpstreamChanges() || stale.contains(item.partition())) {
        due.add(item.partition());
      } else {
        tally.settle(table.name(), item.partition(), Outcome.SKIPPED, null);
        journal.defer(
            journal.entry(
                table.name(),
                item.partition(),
                Entry.Kind.SKIPPED,
                null,
                workspace.time(),
                null,
                null));
      }
    }
    return due;
  }

  private void runBatches(Table table, TablePlan plan, List<Partition> due, BatchSteps steps) {
    BatchSizer sizer = BatchSizer.of(workspace, planning.tables(), table, pace, due.size());
    boolean atOnce = !planning.request().stage() && table.awaitsRebuild();
    for (int from = 0; from < due.size() && mayGoOn(); ) {
      int size =
          atOnce
              ? due.size()
              : Math.min(Math.min(sizer.next(), pacer.allowance()), due.size() - from);
      List<Partition> batch = due.subList(from, from + size).stream().sorted().toList();
      from += size;
      long began = System.nanoTime();
      workspace.listener().batchStarting(table.name(), batch);
      BatchSteps.Ending outcome = steps.run(batch);
      halted = outcome.failed() && !pace.continueOnFailure();
      pacer.took(size);
      sizer.observe(size, Duration.ofNanos(System.nanoTime() - began));
      workspace
          .listener()
          .batchEnded(
              table.name(),
              due.get(from - 1),
              tally.reachedCount(table.name()),
              plan.work().size(),
              outcome.rows());
    }
  }

  private boolean mayGoOn() {
    if (halted) {
      return false;
    }
    if (pacer.allowance() == 0) {
      tally.note("Stopped at --max-partitions.");
      halted = true;
    } else {
      pacer.awaitTurn();
      halted = journal.mustStop(tally);
    }
    return !halted;
  }
}
