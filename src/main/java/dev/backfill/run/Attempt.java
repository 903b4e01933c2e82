package dev.backfill.run;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.Reason;
import dev.backfill.api.Status;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.plan.Expiry;
import dev.backfill.plan.Frozen;
import dev.backfill.run.commit.CommitPath;
import dev.backfill.run.commit.Delivery;
import dev.backfill.run.commit.Journal;
import dev.backfill.run.commit.Sink;
import dev.backfill.table.RowsChanged;
import dev.backfill.time.Partition;
import java.time.Clock;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One command's go at a backfill: sends its batches down the commit path, and counts the outcomes.
 */
public final class Attempt {
  private static final String TAKEN =
      "A later run has claimed it, so this one leaves it. That run's rows stand; see status.";

  private final Journal journal;
  private final Tally tally;
  private final BackfillRecord.State ending;
  private final Clock clock;
  private final Listener listener;
  private final BooleanSupplier stopRequested;
  private final Function<Throwable, String> describe;
  private final Map<List<Object>, Reason> undone = new HashMap<>();
  private Instant batchStartedAt;
  private boolean isRecordClosed;

  Attempt(
      Journal journal,
      Tally tally,
      BackfillRecord.State ending,
      Clock clock,
      Listener listener,
      BooleanSupplier stopRequested,
      Function<Throwable, String> describe) {
    this.journal = journal;
    this.tally = tally;
    this.ending = ending;
    this.clock = clock;
    this.listener = listener;
    this.stopRequested = stopRequested;
    this.describe = describe;
    this.batchStartedAt = clock.instant();
  }

  public Journal journal() {
    return journal;
  }

  public Tally tally() {
    return tally;
  }

  /** Whether no further batch may start. A stop that someone asked for is noted. */
  public boolean mustStop() {
    if (!tally.isHalted() && stopRequested.getAsBoolean()) {
      tally.halt("Stopped on request.");
    } else if (!tally.isHalted() && journal.isCalledOff()) {
      tally.halt("Stopped, because the backfill was cancelled or undone.");
    }
    return tally.isHalted();
  }

  /** Runs one batch's work between its two events. */
  void batch(String table, List<Partition> partitions, Runnable work) {
    batchStartedAt = clock.instant();
    listener.on(new Event.BatchStarted(table, partitions));
    work.run();
    listener.on(tally.batchEnded(table, partitions));
  }

  /**
   * A batch of rows that are ready, as publish and undo have them. Any failure stops the command.
   */
  public <R> void move(Sink<R> sink, Delivery<R> delivery) {
    String table = delivery.table();
    batch(table, delivery.partitions(), () -> deliver(sink, delivery));
    if (!tally.broken(table).isEmpty()) {
      tally.halt();
    }
  }

  /**
   * Notes a batch's failures, and sends its sound partitions down the commit path, except those
   * whose rows are {@code frozen} and would change.
   */
  <R> void conclude(
      String table, Computed<R> batch, boolean goesOnAfterFailure, @Nullable Frozen frozen) {
    listener.on(new Event.StepReached(Step.CHECKED, table));
    batch.remarks().accept(tally);
    batch
        .failures()
        .forEach(
            (partition, failure) ->
                fail(table, partition, failure.status(), failure.message(), failure.impact()));
    batch
        .expired()
        .forEach(
            (partition, cause) -> {
              journal.add(
                  table,
                  partition,
                  journal.action() == Action.STAGE ? Entry.Kind.STAGE_EXPIRED : Entry.Kind.EXPIRED,
                  null,
                  batchStartedAt,
                  cause,
                  null);
              tally.settle(table, partition, Outcome.EXPIRED, null);
            });
    Expiry.notes(table, batch.expired()).forEach(tally::note);
    Map<Partition, Evidence> sound = new TreeMap<>();
    if (batch.failures().isEmpty() || goesOnAfterFailure) {
      batch
          .sound()
          .forEach(
              (partition, evidence) -> {
                if (frozen != null
                    && evidence.outcome() != Outcome.UNCHANGED
                    && frozen.holds(partition, evidence.replaced().rows() > 0)) {
                  journal.withhold(table, partition, evidence);
                  tally.settle(table, partition, Outcome.FROZEN, null);
                } else {
                  sound.put(partition, evidence);
                }
              });
    }
    Sink<R> sink = batch.sink();
    if (sink == null) {
      sound.forEach(
          (partition, evidence) ->
              tally.settle(table, partition, Outcome.STAGED, evidence.impact()));
    } else {
      deliver(sink, new Delivery<>(table, batch.rows().apply(List.copyOf(sound.keySet())), sound));
    }
  }

  /**
   * Says how the next rows of a partition go on record: as undone, for a reason, or with null as
   * finished.
   */
  public void recordAsUndone(String table, Partition partition, @Nullable Reason reason) {
    undone.compute(List.of(table, partition), (key, earlier) -> reason);
  }

  String describe(Throwable error) {
    return describe.apply(error);
  }

  /** Commits and records. The failures that were noted since the last record go along. */
  <R> void deliver(Sink<R> sink, Delivery<R> delivery) {
    String table = delivery.table();
    Map<Partition, Evidence> placed = Map.of();
    try {
      CommitPath<R> path = new CommitPath<>(journal, listener, sink, delivery);
      placed = new TreeMap<>(path.place());
      placed.keySet().removeAll(delivery.carried());
      path.incomplete()
          .ifPresent(
              e ->
                  tally.fault(
                      "%s has its new rows. %s Cause: %s"
                          .formatted(
                              table,
                              e.getMessage(),
                              describe.apply(requireNonNull(e.getCause())))));
      for (Partition partition : delivery.partitions()) {
        if (!placed.containsKey(partition)) {
          lose(table, partition);
        }
      }
    } catch (Exception e) {
      failAll(table, delivery.partitions(), e);
    }
    placed.forEach(
        (partition, evidence) -> {
          Reason asUndone = undone.get(List.of(table, partition));
          journal.add(
              table,
              partition,
              sink.isStage()
                  ? Entry.Kind.STAGED
                  : asUndone != null ? Entry.Kind.UNDONE : Entry.Kind.SUCCESS,
              asUndone != null ? asUndone : tally.waiting(table).get(partition),
              batchStartedAt,
              null,
              evidence);
        });
    Set<String> lost = Set.of();
    try {
      if (!placed.isEmpty() && !sink.isStage() && journal.lacksIdOf(table)) {
        sink.tableId().ifPresent(tableId -> journal.addTableId(table, tableId));
      }
      lost = record(table, placed.size());
    } catch (Exception e) {
      if (placed.isEmpty()) {
        throw e;
      }
      isRecordClosed = true;
      tally.halt();
      tally.fault(
          "%s of %s: the new rows are in place, but that could not be recorded: %s Going on does not write them twice."
              .formatted(Partition.fold(placed.keySet()), table, describe.apply(e)));
    }
    for (Partition partition : placed.keySet()) {
      Evidence evidence = requireNonNull(delivery.evidence().get(partition));
      Outcome outcome = sink.isStage() ? Outcome.STAGED : evidence.outcome();
      if (lost.contains(partition.id())) {
        tally.leaveUnfinished(
            table, partition, outcome, Status.OVERTAKEN, TAKEN, evidence.impact());
      } else {
        tally.settle(table, partition, outcome, evidence.impact());
      }
    }
  }

  void lose(String table, Partition partition) {
    tally.leaveUnfinished(table, partition, Outcome.FAILED, Status.OVERTAKEN, TAKEN, null);
  }

  void failAll(String table, Collection<Partition> partitions, Exception error) {
    String again =
        journal.action() == Action.PUBLISH
            ? "Repeat publish, which says what to stage again."
            : journal.action() == Action.UNDO
                ? "Repeat the undo."
                : "Run again to replace that writer's rows.";
    String message =
        error instanceof RowsChanged
            ? error.getMessage() + " Nothing of this batch was written. " + again
            : describe.apply(error);
    partitions.forEach(
        partition ->
            fail(
                table,
                partition,
                error instanceof RowsChanged ? Status.OVERTAKEN : Status.FAILED,
                message,
                null));
  }

  void fail(
      String table, Partition partition, Status status, String message, @Nullable Impact impact) {
    // The scheduled run retries a failure on record. It must neither overwrite another writer's
    // rows, nor take over a publish or an undo.
    Action action = journal.action();
    if (status != Status.OVERTAKEN && (action == Action.RUN || action == Action.STAGE)) {
      journal.add(
          table,
          partition,
          action == Action.RUN ? Entry.Kind.FAILED : Entry.Kind.STAGE_FAILED,
          tally.waiting(table).get(partition),
          batchStartedAt,
          message,
          null);
    }
    tally.leaveUnfinished(table, partition, Outcome.FAILED, status, message, impact);
  }

  /** Ends the claim on a partition that needs no work after all. */
  public void skip(String table, Partition partition) {
    journal.add(table, partition, Entry.Kind.SKIPPED, null, clock.instant(), null, null);
    tally.settle(table, partition, Outcome.SKIPPED, null);
  }

  /** Appends what was noted, with which so many more partitions are settled. */
  Set<String> record(String table, int settling) {
    boolean complete = tally.isCompleteAfter(settling);
    Set<String> lost = journal.record(table, complete ? ending : null);
    isRecordClosed = complete;
    listener.on(new Event.StepReached(Step.RECORDED, table));
    return lost;
  }

  void finish() {
    if (!isRecordClosed) {
      journal.record("", tally.isCompleteAfter(0) ? ending : null);
    }
  }
}
