package dev.backfill.run;

import dev.backfill.api.Explanation;
import dev.backfill.api.Outcome;
import dev.backfill.api.Pace;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.bind.Binder;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.bind.Overlay;
import dev.backfill.compute.Batch;
import dev.backfill.compute.BatchComputer;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Action;
import dev.backfill.event.Listener;
import dev.backfill.io.Errors;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Merged;
import dev.backfill.plan.Observations;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowDiff;
import dev.backfill.run.commit.Journal;
import dev.backfill.state.Scratch;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.table.StoredRows;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * {@code diff} and {@code show}: runs a plan as a stage is run, downstream tables included, but
 * into scratch storage and off the record.
 */
public final class DryRun implements RunTables {
  private final BoundPlan bound;
  private final Ledger ledger;
  private final RunClock clock;
  private final Listener listener;
  private final Scratch scratch;
  private final Map<String, Overlay> overlays = new HashMap<>();
  private final Map<List<String>, RowChanges> changes = new HashMap<>();
  private final Set<List<Object>> empty = new HashSet<>();
  private final List<String> failedChecks = new ArrayList<>();

  public DryRun(
      Binder binder,
      BoundPlan planned,
      Ledger ledger,
      RunClock clock,
      Listener listener,
      Scratch scratch) {
    BoundTables tables =
        planned.tables().with(table -> Optional.ofNullable(overlays.get(table.name())), true);
    this.bound =
        new BoundPlan(
            planned.request(), tables, binder.observer(tables), planned.stage(), planned.plan());
    this.ledger = ledger;
    this.clock = clock;
    this.listener = listener;
    this.scratch = scratch;
  }

  /** As the run sees them. */
  public BoundTables tables() {
    return bound.tables();
  }

  /** The new rows of each table that has some, which last as long as the scratch folder. */
  public Map<BoundTable, Overlay> rows() {
    Map<BoundTable, Overlay> rows = new LinkedHashMap<>();
    tables()
        .all()
        .forEach(
            table ->
                Optional.ofNullable(overlays.get(table.name()))
                    .ifPresent(some -> rows.put(table, some)));
    return rows;
  }

  public Result run() {
    Pipeline pipeline = tables().pipeline();
    // Even a partition that may come out the same has figures to show.
    Plan plan =
        new Plan(
            bound.plan().id(),
            bound.plan().tables().stream().map(TablePlan::unconditional).toList(),
            bound.plan().notes());
    ProgressStore unwritten = new Unwritten(ledger);
    Tally tally = new Tally(plan);
    Attempt attempt =
        new Attempt(
            new Journal(unwritten, clock.clock(), plan.id(), Action.STAGE, Map.of(), List.of()),
            tally,
            BackfillRecord.State.STAGED,
            clock.clock(),
            Listener.SILENT,
            () -> false,
            error -> Errors.describe(error, pipeline));
    new PlanRunner(pipeline, unwritten, clock.now(), this)
        .run(
            plan,
            bound.request().toBuilder().continueOnFailure().build(),
            attempt,
            new Pacer(clock.clock(), Listener.SILENT, Pace.DEFAULT));
    Result ran = tally.result(Status.PLANNED);
    Status status = ran.status() == Status.INCOMPLETE ? Status.PLANNED : ran.status();
    return new Result(
        plan.id(),
        failedChecks.isEmpty() ? status : Merged.of(status, Status.CHECK_FAILED),
        ran.tables().stream().map(this::asPending).toList(),
        Stream.concat(ran.notes().stream(), failedChecks.stream()).toList());
  }

  private TableResult asPending(TableResult table) {
    return new TableResult(
        table.name(),
        table.grain(),
        table.evaluation(),
        table.partitions().stream()
            .map(
                one ->
                    one.outcome() != Outcome.STAGED
                        ? one
                        : new PartitionResult(
                            one.partition(),
                            Outcome.PENDING,
                            one.reason(),
                            one.impact(),
                            changes.get(List.of(table.name(), one.partition())),
                            null))
            .toList(),
        Explanation.NONE);
  }

  @Override
  public void compute(
      String name, List<Partition> partitions, Request request, Consumer<Computed<?>> use) {
    BoundTable table = tables().get(name);
    try (Batch batch =
        new BatchComputer(
                bound,
                table,
                request,
                ledger,
                clock.now(),
                listener,
                (upstream, partition) -> empty.contains(List.of(upstream, partition)))
            .compute(partitions, scratch)) {
      // A failed check is the very moment to look at the numbers, so they are still shown.
      NavigableMap<Partition, Batch.Failure> rejected = new TreeMap<>(batch.failures());
      rejected.values().removeIf(failure -> failure.status() != Status.CHECK_FAILED);
      if (!rejected.isEmpty()) {
        failedChecks.add(
            "%s: a run would stop at %s. %s"
                .formatted(
                    name,
                    Partition.fold(rejected.keySet()),
                    rejected.firstEntry().getValue().message()));
      }
      List<Partition> shown =
          Stream.concat(batch.sound().stream(), rejected.keySet().stream()).toList();
      keep(table, batch, shown);
      Map<Partition, Evidence> sound = new TreeMap<>();
      shown.forEach(partition -> sound.put(partition, batch.evidence(partition, clock.dataTime())));
      Map<Partition, Computed.Failure> failures = new TreeMap<>();
      batch
          .failures()
          .forEach(
              (partition, failure) ->
                  failures.put(
                      partition, new Computed.Failure(failure.status(), failure.message(), null)));
      failures.keySet().removeAll(rejected.keySet());
      use.accept(
          new Computed<>(
              sound,
              failures,
              batch.expired(),
              some -> scratch,
              null,
              tally -> tally.count(batch)));
    }
  }

  /** Lays the rows over the table's own, and pairs them with those by key. */
  private void keep(BoundTable table, Batch batch, List<Partition> shown) {
    Layout layout = table.layout();
    Dataset<Row> rows = layout.cut(batch.replacement(shown).rows(), shown);
    StoredRows stored = batch.stored();
    boolean pairs = !table.spec().key().isEmpty() && layout.keeps(stored.layout().schema());
    Map<Partition, RowChanges> paired =
        pairs
            ? RowDiff.byKey(
                layout.cut(
                    stored.rows() == null ? rows.limit(0) : layout.conform(stored.rows()), shown),
                rows,
                layout,
                table.spec().key())
            : Map.of();
    for (Partition partition : shown) {
      if (pairs || batch.isUnchanged(partition)) {
        changes.put(
            List.of(table.name(), partition.id()), paired.getOrDefault(partition, RowChanges.NONE));
      }
      if (batch.impact(partition).orElseThrow().after().rows() == 0) {
        empty.add(List.of(table.name(), partition));
      }
    }
    overlays.merge(
        table.name(),
        new Overlay(Windows.covering(shown), rows),
        (earlier, later) ->
            new Overlay(
                earlier.windows().plus(later.windows()), earlier.rows().union(later.rows())));
  }

  @Override
  public List<TableModel> models() {
    return tables().models();
  }

  @Override
  public Observations observed() {
    return bound.observer();
  }

  @Override
  public List<InputModel> checkInputs(String table) {
    return tables().get(table).checkInputs();
  }

  @Override
  public BatchSizer sizer(String table, Pace pace, List<Partition> work) {
    return new BatchSizer(work.size(), true, work.size(), OptionalLong.empty(), 1);
  }

  private record Unwritten(Ledger ledger) implements ProgressStore {
    @Override
    public long append(Function<Ledger, Append> decide) {
      return 0;
    }

    @Override
    public List<Entry> entriesOf(String id) {
      return List.of();
    }
  }
}
