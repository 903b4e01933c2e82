package dev.backfill.run;

import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Reason;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.ledger.Evidence;
import dev.backfill.plan.Plan;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What has become of a plan's partitions so far, and how the run is going to end. */
final class Tally {
  private static final List<Status> WORST_LAST =
      List.of(
          Status.PLANNED,
          Status.SUCCEEDED,
          Status.STAGED,
          Status.INCOMPLETE,
          Status.CHECK_FAILED,
          Status.FAILED,
          Status.REFUSED,
          Status.OVERTAKEN);

  private final Plan plan;
  private final Map<String, NavigableMap<Partition, PartitionResult>> reached = new HashMap<>();
  private final Map<String, NavigableMap<Partition, Reason>> waiting = new HashMap<>();
  private final Map<String, NavigableSet<Partition>> broken = new HashMap<>();
  private final Map<String, Long> strayRows = new LinkedHashMap<>();
  private final Map<String, Long> rowsWithoutTime = new LinkedHashMap<>();
  private final Set<String> notes;
  private Status status = Status.SUCCEEDED;
  private boolean blockedByFailure;
  private int unsettled;

  Tally(Plan plan) {
    this.plan = plan;
    this.notes = new LinkedHashSet<>(plan.notes());
    this.unsettled = plan.size();
    plan.tables()
        .forEach(
            table ->
                table
                    .work()
                    .forEach(work -> waiting(table.table()).put(work.partition(), work.reason())));
  }

  static Status worse(Status one, Status other) {
    return WORST_LAST.indexOf(one) > WORST_LAST.indexOf(other) ? one : other;
  }

  static Outcome outcomeOf(Evidence evidence) {
    return evidence.digest().equals(evidence.replaced())
        ? Outcome.UNCHANGED
        : evidence.digest().rows() == 0 ? Outcome.CLEARED : Outcome.WRITTEN;
  }

  /** The planned partitions that nothing has happened to yet. */
  NavigableMap<Partition, Reason> waiting(String table) {
    return waiting.computeIfAbsent(table, name -> new TreeMap<>());
  }

  /** Those that failed, were blocked, or were lost to another run. */
  NavigableSet<Partition> broken(String table) {
    return broken.computeIfAbsent(table, name -> new TreeSet<>());
  }

  Optional<PartitionResult> of(String table, Partition partition) {
    return Optional.ofNullable(reached(table).get(partition));
  }

  int reachedCount(String table) {
    return reached(table).size();
  }

  /** Whether the plan is complete once so many more partitions are settled. */
  boolean isCompleteAfter(int partitions) {
    return unsettled == partitions;
  }

  void settle(String table, Partition partition, Outcome outcome, @Nullable Impact impact) {
    Reason reason = waiting(table).remove(partition);
    reached(table)
        .put(
            partition,
            new PartitionResult(
                partition.id(),
                outcome,
                outcome == Outcome.SKIPPED ? null : reason,
                impact,
                null,
                null));
    unsettled--;
  }

  /** For a partition whose record was refused if its id is among the lost. */
  void settleUnlessLost(
      String table, Partition partition, Outcome outcome, Impact impact, Set<String> lost) {
    if (lost.contains(partition.id())) {
      lose(table, partition);
    } else {
      settle(table, partition, outcome, impact);
    }
  }

  void fail(String table, Partition partition, Status how, String error, @Nullable Impact impact) {
    status = worse(status, how);
    breakOff(table, partition, Outcome.FAILED, error, impact);
  }

  void lose(String table, Partition partition) {
    fail(
        table,
        partition,
        Status.OVERTAKEN,
        "A later run has claimed it, so this one leaves it. That run's rows stand; see status.",
        null);
  }

  void block(String table, Partition partition, String error, boolean byFailure) {
    blockedByFailure |= byFailure;
    breakOff(table, partition, Outcome.BLOCKED, error, null);
  }

  private void breakOff(
      String table, Partition partition, Outcome outcome, String error, @Nullable Impact impact) {
    reached(table)
        .put(
            partition,
            new PartitionResult(
                partition.id(), outcome, waiting(table).remove(partition), impact, null, error));
    broken(table).add(partition);
  }

  void note(String text) {
    notes.add(text);
  }

  void count(Batch batch) {
    strayRows.merge(batch.table().name(), batch.strayRows(), Long::sum);
    batch
        .rowsWithoutTime()
        .forEach((input, count) -> rowsWithoutTime.merge(input, count, Math::max));
  }

  Result result(Status whenComplete) {
    List<String> all = new ArrayList<>(notes);
    strayRows.forEach(
        (table, count) -> {
          if (count > 0) {
            all.add(
                "%s: %s of other partitions came from the query, and were dropped."
                    .formatted(table, Evaluator.rows(count)));
          }
        });
    rowsWithoutTime.forEach(
        (input, count) -> {
          if (count > 0) {
            all.add(
                "%s: %s with a NULL time, which no partition reads."
                    .formatted(input, Evaluator.rows(count)));
          }
        });
    Status ending =
        status != Status.SUCCEEDED
            ? status
            : blockedByFailure ? Status.FAILED : unsettled > 0 ? Status.INCOMPLETE : whenComplete;
    return new Result(
        plan.id(),
        ending,
        plan.tables().stream().map(table -> table.resultWith(reached(table.table()))).toList(),
        all);
  }

  private NavigableMap<Partition, PartitionResult> reached(String table) {
    return reached.computeIfAbsent(table, name -> new TreeMap<>());
  }
}
