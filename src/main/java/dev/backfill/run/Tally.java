package dev.backfill.run;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Reason;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.compute.Batch;
import dev.backfill.event.Event;
import dev.backfill.plan.Merged;
import dev.backfill.plan.Plan;
import dev.backfill.rows.Counts;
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
public final class Tally {

  private final Plan plan;
  private final Map<String, NavigableMap<Partition, PartitionResult>> reached = new HashMap<>();
  private final Map<String, NavigableMap<Partition, Reason>> waiting = new HashMap<>();
  private final Map<String, NavigableSet<Partition>> broken = new HashMap<>();
  private final Map<String, Long> strayRows = new LinkedHashMap<>();
  private final Map<String, Long> rowsWithoutTime = new LinkedHashMap<>();
  private final Map<String, List<Partition>> incomplete = new LinkedHashMap<>();
  private final Set<String> notes;
  private Status status = Status.SUCCEEDED;
  private boolean blockedByFailure;
  private boolean halted;
  private boolean leftTablesOut;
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

  /** The planned partitions that nothing has happened to yet. */
  public NavigableMap<Partition, Reason> waiting(String table) {
    return waiting.computeIfAbsent(table, name -> new TreeMap<>());
  }

  /** Those that failed, were blocked, or were lost to another run. */
  NavigableSet<Partition> broken(String table) {
    return broken.computeIfAbsent(table, name -> new TreeSet<>());
  }

  Optional<PartitionResult> of(String table, Partition partition) {
    return Optional.ofNullable(reached(table).get(partition));
  }

  Event.BatchEnded batchEnded(String table, List<Partition> batch) {
    long rows =
        batch.stream()
            .flatMap(partition -> of(table, partition).stream())
            .filter(result -> result.outcome() != Outcome.FAILED)
            .mapToLong(result -> requireNonNullElse(result.impact(), Impact.NONE).after().rows())
            .sum();
    int done = reached(table).size();
    return new Event.BatchEnded(
        table, batch.get(batch.size() - 1), done, done + waiting(table).size(), rows);
  }

  /** No further batch is to start. */
  void halt() {
    halted = true;
  }

  void halt(String why) {
    note(why);
    halt();
  }

  /** The backfill then stays open, since only its claims remember what those tables wait for. */
  void leaveTablesOut() {
    leftTablesOut = true;
    status = Merged.of(status, Status.FAILED);
  }

  /** The command is going to end as failed, through no fault of a partition. */
  void fault(String why) {
    status = Merged.of(status, Status.FAILED);
    note(why);
  }

  public boolean isHalted() {
    return halted;
  }

  /** Whether the plan is complete once so many more partitions are settled. */
  boolean isCompleteAfter(int partitions) {
    return unsettled == partitions && !leftTablesOut;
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

  /** For partitions that are written a second time. Called before the first. */
  public void expectTwice(int partitions) {
    unsettled += partitions;
  }

  void block(String table, Partition partition, String error, boolean byFailure) {
    blockedByFailure |= byFailure;
    leaveUnfinished(table, partition, Outcome.BLOCKED, Status.SUCCEEDED, error, null);
  }

  /** For a partition that is not finished, so that nothing downstream may build on it. */
  void leaveUnfinished(
      String table,
      Partition partition,
      Outcome outcome,
      Status how,
      String error,
      @Nullable Impact impact) {
    status = Merged.of(status, how);
    reached(table)
        .put(
            partition,
            new PartitionResult(
                partition.id(), outcome, waiting(table).remove(partition), impact, null, error));
    broken(table).add(partition);
  }

  public void note(String text) {
    notes.add(text);
  }

  void count(Batch batch) {
    batch
        .incomplete()
        .forEach(
            partition ->
                incomplete
                    .computeIfAbsent(batch.table().name(), name -> new ArrayList<>())
                    .add(partition));
    batch
        .notFinite()
        .forEach(
            (column, partitions) ->
                note(
                    "%s: the sum of %s leaves out the NaNs and infinities of %s, and no ratio is given that would need them."
                        .formatted(batch.table().name(), column, Partition.fold(partitions))));
    strayRows.merge(batch.table().name(), batch.strayRows(), Long::sum);
    batch
        .rowsWithoutTime()
        .forEach((input, count) -> rowsWithoutTime.merge(input, count, Math::max));
  }

  Result result(Status whenComplete) {
    List<String> all = new ArrayList<>(notes);
    incomplete.forEach(
        (table, partitions) ->
            all.add(
                "%s: the rest of %s differs from what the query gives, so it stays out of date. The next run that takes it recomputes all of it; %s."
                    .formatted(
                        table,
                        Partition.fold(partitions),
                        partitions.get(0).isWhole()
                            ? "the scheduled run does"
                            : "the scheduled run does so only within the rolling window")));
    strayRows.forEach(
        (table, count) -> {
          if (count > 0) {
            all.add(
                "%s: %s of other partitions came from the query, and were dropped."
                    .formatted(table, Counts.rows(count)));
          }
        });
    rowsWithoutTime.forEach(
        (input, count) -> {
          if (count > 0) {
            all.add(
                "%s: %s with a NULL time, which no partition reads."
                    .formatted(input, Counts.rows(count)));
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
