package dev.backfill.run;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Impact;
import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.compute.Batch;
import dev.backfill.compute.BatchComputer;
import dev.backfill.compute.TableChecks;
import dev.backfill.event.Listener;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Evidence;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Observations;
import dev.backfill.plan.TableModel;
import dev.backfill.rows.Summaries;
import dev.backfill.run.commit.Delivery;
import dev.backfill.run.commit.TableSink;
import dev.backfill.state.Scratch;
import dev.backfill.state.StateFolders;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.table.Replacement;
import dev.backfill.table.RowsChanged;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Bound tables, whose rows Spark computes. */
public final class SparkTables implements RunTables.Staged {
  private final BoundPlan bound;
  private final Listener listener;
  private final StateFolders folders;
  private final ProgressStore progress;
  private final RunClock clock;

  public SparkTables(
      BoundPlan bound,
      Listener listener,
      StateFolders folders,
      ProgressStore progress,
      RunClock clock) {
    this.bound = bound;
    this.listener = listener;
    this.folders = folders;
    this.progress = progress;
    this.clock = clock;
  }

  @Override
  public List<TableModel> models() {
    return bound.tables().models();
  }

  @Override
  public Observations observed() {
    return bound.observer();
  }

  @Override
  public boolean lacksSome() {
    return !bound.tables().unbound().isEmpty();
  }

  @Override
  public List<InputModel> checkInputs(String table) {
    return bound.tables().get(table).checkInputs();
  }

  @Override
  public boolean awaitsRebuild(String table) {
    return bound.tables().get(table).awaitsRebuild();
  }

  @Override
  public BatchSizer sizer(String table, Pace pace, List<Partition> work) {
    return BatchSizer.of(
        bound.tables(),
        bound.tables().get(table),
        pace,
        work,
        bound.tables().spark().sparkContext().defaultParallelism());
  }

  @Override
  public void compute(
      String name, List<Partition> partitions, Request request, Consumer<Computed<?>> use) {
    BoundTable table = bound.tables().get(name);
    try (Scratch scratch = folders.scratch(bound.plan().id());
        Batch batch =
            new BatchComputer(
                    bound,
                    table,
                    request,
                    progress.ledger(),
                    clock.now(),
                    listener,
                    this::isStagedEmpty)
                .compute(partitions, scratch)) {
      Map<Partition, Evidence> sound = new TreeMap<>();
      batch
          .sound()
          .forEach(partition -> sound.put(partition, batch.evidence(partition, clock.dataTime())));
      batch
          .computedAnew()
          .ifPresent(
              partition ->
                  bound.observer().keepKeys(table, batch.evidence(partition, clock.dataTime())));
      Map<Partition, Computed.Failure> failures = new TreeMap<>();
      batch
          .failures()
          .forEach(
              (partition, failure) ->
                  failures.put(
                      partition,
                      new Computed.Failure(
                          failure.status(),
                          failure.message(),
                          batch.impact(partition).orElse(null))));
      TableSink sink = request.stage() ? TableSink.staged(bound.stage(), table) : published(table);
      if (!request.stage()) {
        sink.remember(batch.stored(), partitions);
      }
      use.accept(
          new Computed<>(
              sound,
              failures,
              batch.expired(),
              batch::replacement,
              sink,
              tally -> tally.count(batch)));
    }
  }

  private TableSink published(BoundTable table) {
    return TableSink.published(table.target(), table.spec(), table.layout(), folders);
  }

  private boolean isStagedEmpty(String upstream, Partition partition) {
    return progress
        .ledger()
        .staged(upstream, partition, bound.plan().id())
        .filter(entry -> entry.requireEvidence().digest().rows() == 0)
        .isPresent();
  }

  @Override
  public void requireChecksPass(BackfillRecord stage) {
    for (BoundTable table : bound.tables().all()) {
      Map<Partition, Impact> impacts = new TreeMap<>();
      bound
          .stage()
          .unpublished(table)
          .forEach(
              (partition, staged) -> impacts.put(partition, staged.requireEvidence().impact()));
      Map<Partition, String> findings =
          impacts.isEmpty()
              ? Map.of()
              : new TableChecks(bound.tables().pipeline(), bound.tables(), table, stage.request())
                  .findings(bound.stage().rows(table), impacts);
      if (!findings.isEmpty()) {
        throw new BackfillException(
            Status.CHECK_FAILED,
            "Cannot publish " + stage.id() + ".",
            "%s of %s would fail the table's checks as they are now. %s"
                .formatted(
                    Partition.fold(findings.keySet()),
                    table.name(),
                    findings.values().iterator().next()),
            "correct the query and stage it with: resume %1$s. Or waive the check with: resume %1$s --accept-check NAME."
                .formatted(stage.id()),
            null);
      }
    }
  }

  @Override
  public void publish(String name, Map<Partition, Evidence> staged, Attempt attempt) {
    BoundTable table = bound.tables().get(name);
    List<Partition> partitions = List.copyOf(staged.keySet());
    // The stage may have been dropped or redone since it was looked at, so these very rows are
    // summed.
    Dataset<Row> rows = bound.stage().rows(table);
    Summaries summaries = Summaries.of(table.layout().cut(rows, partitions), table.layout());
    if (staged.entrySet().stream()
        .allMatch(one -> one.getValue().digest().matches(summaries.of(one.getKey()).digest()))) {
      attempt.move(
          published(table),
          new Delivery<>(
              name, new Replacement(table.shape(), rows, partitions, summaries), staged));
    } else {
      attempt.failAll(name, partitions, new RowsChanged());
      attempt.tally().halt();
    }
  }
}
