package dev.backfill.plan;

import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;

/** What a run with no selection takes of one table. It never rewrites history by itself. */
final class Schedule {
  private final Ledger ledger;
  private final TableModel table;
  private final Instant now;
  private final Partition lastClosed;
  private final Partition rollingStart;

  Schedule(Ledger ledger, TableModel table, Instant now) {
    this.ledger = ledger;
    this.table = table;
    this.now = now;
    this.lastClosed = table.partitionAt(now).previous();
    this.rollingStart =
        Stream.iterate(lastClosed.next(), Partition::previous)
            .skip(table.isWhole() ? 1 : Math.max(0, table.spec().rolling()))
            .findFirst()
            .orElseThrow();
  }

  NavigableSet<Partition> due(Partition lastProcessed) {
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

  /**
   * Why the partition waits for an explicit selection, if it does.
   *
   * @param followsWork it lies downstream of a partition that this run computes
   */
  Optional<String> hold(Partition partition, boolean followsWork) {
    Optional<BackfillRecord> claimant =
        ledger
            .claimant(table.name(), partition)
            .filter(backfill -> backfill.kind() != BackfillRecord.Kind.SCHEDULED);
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
  boolean isUndoneLoad(Partition partition) {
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
