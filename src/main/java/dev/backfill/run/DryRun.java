package dev.backfill.run;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.Status;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.Overlay;
import dev.backfill.compute.Batch;
import dev.backfill.compute.BatchComputer;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Expiry;
import dev.backfill.plan.Holes;
import dev.backfill.plan.Merged;
import dev.backfill.plan.TablePlan;
import dev.backfill.rows.RowDiff;
import dev.backfill.state.Scratch;
import dev.backfill.state.StateFolders;
import dev.backfill.table.StoredRows;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * {@code diff} of a selection: computes the plan into scratch storage, downstream tables included,
 * and keeps nothing.
 */
public final class DryRun {
  private final BatchComputer computer;
  private final StateFolders folders;
  private final Ledger ledger;
  private final BoundPlan bound;
  private final Instant now;
  private final Request request;
  private final Map<String, Overlay> overlays = new HashMap<>();
  private final Map<String, Map<Partition, PartitionResult>> results = new HashMap<>();
  private final Tally tally;
  private final List<String> failedChecks = new ArrayList<>();

  public DryRun(
      BatchComputer computer, StateFolders folders, Ledger ledger, BoundPlan bound, Instant now) {
    this.now = now;
    this.computer = computer;
    this.folders = folders;
    this.ledger = ledger;
    this.bound = bound;
    this.request = bound.request().toBuilder().continueOnFailure().build();
    this.tally = new Tally(bound.plan());
    bound.tables().compareWithProduction();
    bound.tables().overlayWith(table -> Optional.ofNullable(overlays.get(table.name())));
  }

  /** {@code use} is given each table's new rows, which last only until it returns. */
  public <T> T run(BiFunction<Result, Map<BoundTable, Overlay>, T> use) {
    try (Scratch scratch = folders.scratch("diff")) {
      Map<BoundTable, Overlay> computed = new LinkedHashMap<>();
      for (TablePlan plan : bound.plan().tables()) {
        BoundTable table = bound.tables().get(plan.table());
        diff(table, plan, scratch);
        Optional.ofNullable(overlays.get(table.name()))
            .ifPresent(rows -> computed.put(table, rows));
      }
      return use.apply(result(), computed);
    }
  }

  private Result result() {
    Result counted = tally.result(Status.PLANNED);
    Status status = counted.status() == Status.INCOMPLETE ? Status.PLANNED : counted.status();
    return new Result(
        bound.plan().id(),
        failedChecks.isEmpty() ? status : Merged.of(status, Status.CHECK_FAILED),
        bound.plan().tables().stream().map(plan -> plan.resultWith(results(plan.table()))).toList(),
        Stream.concat(counted.notes().stream(), failedChecks.stream()).toList());
  }

  private void diff(BoundTable table, TablePlan plan, Scratch scratch) {
    Blockers blockers =
        new Blockers(
            ledger,
            bound.tables().models(),
            new Holes(bound.tables().models(), ledger, bound.observer(), now),
            bound.plan(),
            tally,
            plan,
            table.checkInputs());
    int size = table.model().readsItself() ? 1 : Math.max(1, plan.work().size());
    for (int from = 0; from < plan.work().size(); from += size) {
      List<Partition> free = new ArrayList<>();
      for (TablePlan.Work work : plan.work().subList(from, from + size)) {
        blockers
            .of(work.partition())
            .ifPresentOrElse(
                blocker -> {
                  tally.block(
                      table.name(), work.partition(), blocker.message(), blocker.isFailure());
                  keep(table, work.partition(), null);
                },
                () -> free.add(work.partition()));
      }
      if (!free.isEmpty()) {
        try (Batch batch =
            computer.compute(bound, table, free, request, scratch, this::cameOutEmpty)) {
          compare(table, free, batch);
        }
      }
    }
  }

  private void compare(BoundTable table, List<Partition> partitions, Batch batch) {
    tally.count(batch);
    Expiry.notes(table.name(), batch.expired()).forEach(tally::note);
    Map<Partition, Batch.Failure> failures = batch.failures();
    // A failed check is the very moment to look at the numbers, so they are still shown.
    List<Partition> rejected =
        failures.keySet().stream()
            .filter(
                partition ->
                    requireNonNull(failures.get(partition)).status() == Status.CHECK_FAILED)
            .toList();
    if (!rejected.isEmpty()) {
      failedChecks.add(
          "%s: a run would stop at %s. %s"
              .formatted(
                  table.name(),
                  Partition.fold(rejected),
                  requireNonNull(failures.get(rejected.get(0))).message()));
    }
    List<Partition> shown = Stream.concat(batch.sound().stream(), rejected.stream()).toList();
    Dataset<Row> rows = table.layout().cut(batch.replacement(shown).rows(), shown);
    StoredRows stored = batch.stored();
    Map<Partition, RowChanges> changes =
        table.spec().key().isEmpty() || !table.layout().keeps(stored.layout().schema())
            ? null
            : RowDiff.byKey(
                table
                    .layout()
                    .cut(
                        stored.rows() == null
                            ? rows.limit(0)
                            : table.layout().conform(stored.rows()),
                        shown),
                rows,
                table.layout(),
                table.spec().key());
    for (Partition partition : partitions) {
      Batch.Failure failure = failures.get(partition);
      if (batch.expired().containsKey(partition)) {
        tally.settle(table.name(), partition, Outcome.EXPIRED, null);
      } else if (failure != null && failure.status() != Status.CHECK_FAILED) {
        tally.leaveUnfinished(
            table.name(), partition, Outcome.FAILED, failure.status(), failure.message(), null);
      } else {
        tally.settle(
            table.name(), partition, Outcome.PENDING, batch.impact(partition).orElseThrow());
      }
      keep(
          table,
          partition,
          changes != null
              ? changes.getOrDefault(partition, RowChanges.NONE)
              : batch.isUnchanged(partition) ? RowChanges.NONE : null);
    }
    overlays.merge(
        table.name(),
        new Overlay(Windows.covering(shown), rows),
        (earlier, later) ->
            new Overlay(
                earlier.windows().plus(later.windows()), earlier.rows().union(later.rows())));
  }

  private void keep(BoundTable table, Partition partition, @Nullable RowChanges changes) {
    PartitionResult result = tally.of(table.name(), partition).orElseThrow();
    results(table.name())
        .put(
            partition,
            new PartitionResult(
                result.partition(),
                result.outcome(),
                result.reason(),
                result.impact(),
                result.impact() == null ? null : changes,
                result.error()));
  }

  private boolean cameOutEmpty(String table, Partition partition) {
    return tally
        .of(table, partition)
        .map(PartitionResult::impact)
        .filter(impact -> impact.after().rows() == 0)
        .isPresent();
  }

  private Map<Partition, PartitionResult> results(String table) {
    return results.computeIfAbsent(table, name -> new HashMap<>());
  }
}
