package dev.backfill.run;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.Status;
import dev.backfill.plan.TablePlan;
import dev.backfill.rows.RowDiff;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * {@code diff} of a selection: computes the plan into scratch storage, downstream tables included,
 * and keeps nothing.
 */
final class Rehearsal {
  private final Workspace workspace;
  private final Planning planning;
  private final Request request;
  private final Map<String, Overlay> overlays = new HashMap<>();
  private final Map<String, Map<Partition, PartitionResult>> results = new HashMap<>();
  private final Tally tally;
  private final List<String> notes = new ArrayList<>();

  Rehearsal(Workspace workspace, Request request) {
    this.workspace = workspace;
    this.request = request.toBuilder().continueOnFailure().build();
    this.planning = Planning.of(workspace, this.request);
    this.tally = new Tally(planning.plan());
    planning.tables().overlayWith(table -> Optional.ofNullable(overlays.get(table.name())));
  }

  Result run() {
    try (Scratch scratch = workspace.store().scratch("diff")) {
      planning
          .plan()
          .tables()
          .forEach(plan -> rehearse(planning.tables().get(plan.table()), plan, scratch));
    }
    Result counted = tally.result(Status.PLANNED);
    return new Result(
        planning.plan().id(),
        counted.status() == Status.INCOMPLETE ? Status.PLANNED : counted.status(),
        planning.plan().tables().stream()
            .map(plan -> plan.resultWith(results(plan.table())))
            .toList(),
        Stream.concat(counted.notes().stream(), notes.stream()).toList());
  }

  private void rehearse(Table table, TablePlan plan, Scratch scratch) {
    Blockers blockers =
        new Blockers(workspace.ledger(), planning.tables(), planning.plan(), tally, table);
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
        workspace.label(table.name(), free);
        try (Batch batch = new Batch(table, free, scratch)) {
          compute(table, free, batch);
        }
      }
    }
  }

  private void compute(Table table, List<Partition> partitions, Batch batch) {
    new Computation(
            workspace,
            planning.tables(),
            request,
            batch,
            new ExpiryGuard(
                workspace.ledger(), planning.tables(), table.model(), this::cameOutEmpty))
        .fill(partitions);
    tally.count(batch);
    Map<Partition, Batch.Failure> failures = batch.failures();
    // A failed check is the very moment to look at the numbers, so it is only noted.
    List<Partition> rejected =
        failures.keySet().stream()
            .filter(
                partition ->
                    requireNonNull(failures.get(partition)).status() == Status.CHECK_FAILED)
            .toList();
    if (!rejected.isEmpty()) {
      notes.add(
          "%s: a run would stop at %s. %s"
              .formatted(
                  table.name(),
                  Partition.fold(rejected),
                  requireNonNull(failures.get(rejected.get(0))).message()));
    }
    List<Partition> shown = Stream.concat(batch.sound().stream(), rejected.stream()).toList();
    Dataset<Row> rows = table.layout().cut(batch.replacement(shown).rows(), shown);
    Map<Partition, RowChanges> changes =
        table.spec().key().isEmpty() || table.awaitsRebuild()
            ? null
            : RowDiff.byKey(
                table.layout().cut(planning.tables().published(table).rows(Windows.ALL), shown),
                rows,
                table.layout(),
                table.spec().key());
    for (Partition partition : partitions) {
      Batch.Failure failure = failures.get(partition);
      if (failure != null && failure.status() != Status.CHECK_FAILED) {
        tally.fail(table.name(), partition, failure.status(), failure.message(), null);
      } else {
        tally.settle(
            table.name(), partition, Outcome.PENDING, batch.impact(partition).orElseThrow());
      }
      keep(
          table,
          partition,
          changes == null ? null : changes.getOrDefault(partition, RowChanges.NONE));
    }
    overlays.merge(
        table.name(),
        new Overlay(Windows.covering(shown), rows),
        (earlier, later) ->
            new Overlay(
                earlier.windows().plus(later.windows()), earlier.rows().union(later.rows())));
  }

  private void keep(Table table, Partition partition, @Nullable RowChanges changes) {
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
