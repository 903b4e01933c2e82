package dev.backfill.execute;

import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.compute.Batch;
import dev.backfill.compute.BatchComputer;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.ledger.Evidence;
import dev.backfill.rows.Summaries;
import dev.backfill.state.ProgressStore;
import dev.backfill.state.Scratch;
import dev.backfill.state.StateFolders;
import dev.backfill.table.Replacement;
import dev.backfill.table.RowsChanged;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Computes one batch, and hands its sound partitions to the commit path. */
public final class BatchRunner {
  private final BatchComputer computer;
  private final StateFolders folders;
  private final ProgressStore progress;
  private final RunClock clock;
  private final Listener listener;

  public BatchRunner(
      BatchComputer computer,
      StateFolders folders,
      ProgressStore progress,
      RunClock clock,
      Listener listener) {
    this.computer = computer;
    this.folders = folders;
    this.progress = progress;
    this.clock = clock;
    this.listener = listener;
  }

  /** A rebuild under new columns replaces the whole table in one commit. */
  static boolean isAllOrNothing(BoundPlan bound, BoundTable table) {
    return !bound.request().stage() && table.awaitsRebuild();
  }

  void run(BoundPlan bound, BoundTable table, List<Partition> planned, Attempt attempt) {
    String name = table.name();
    List<Partition> partitions = attempt.journal().stillHeld(name, planned);
    Set<Partition> held = Set.copyOf(partitions);
    planned.stream()
        .filter(partition -> !held.contains(partition))
        .forEach(partition -> attempt.lose(name, partition));
    if (partitions.isEmpty()) {
      return;
    }
    try (Scratch scratch = folders.scratch(bound.plan().id());
        Batch batch =
            computer.compute(
                bound.tables(),
                table,
                partitions,
                bound.request(),
                scratch,
                (upstream, partition) -> isStagedEmpty(bound, upstream, partition))) {
      listener.on(new Event.StepReached(Step.CHECKED, name));
      attempt.tally().count(batch);
      boolean goesOn =
          batch.failures().isEmpty()
              || (bound.request().pace().continueOnFailure() && !isAllOrNothing(bound, table));
      List<Partition> sound = goesOn ? batch.sound() : List.of();
      Map<Partition, Evidence> evidence = new TreeMap<>();
      sound.forEach(
          partition -> evidence.put(partition, batch.evidence(partition, clock.dataTime())));
      batch
          .failures()
          .forEach(
              (partition, failure) ->
                  attempt.fail(
                      name,
                      partition,
                      failure.status(),
                      failure.message(),
                      batch.impact(partition).orElse(null)));
      attempt.deliver(
          sink(bound, table, batch, partitions),
          new Delivery<>(name, batch.replacement(sound), evidence));
    } catch (Exception e) {
      List<Partition> unreached =
          partitions.stream().filter(attempt.tally().waiting(name)::containsKey).toList();
      attempt.failAll(name, unreached, e);
      attempt.record(name, 0);
    }
  }

  private TableSink sink(
      BoundPlan bound, BoundTable table, Batch batch, List<Partition> partitions) {
    if (bound.request().stage()) {
      return TableSink.staged(bound.stage(), table);
    }
    TableSink sink = TableSink.published(table.target(), table.spec(), table.layout(), folders);
    sink.remember(batch.stored(), partitions);
    return sink;
  }

  private boolean isStagedEmpty(BoundPlan bound, String upstream, Partition partition) {
    return progress
        .ledger()
        .staged(upstream, partition, bound.plan().id())
        .filter(entry -> entry.requireEvidence().digest().rows() == 0)
        .isPresent();
  }

  /** Moves a table's staged partitions into it, in one commit. */
  public void publish(
      BoundPlan bound, BoundTable table, Map<Partition, Evidence> staged, Attempt attempt) {
    List<Partition> partitions = List.copyOf(staged.keySet());
    // The stage may have been dropped or redone since it was looked at, so these very rows are
    // summed.
    Dataset<Row> rows = bound.stage().rows(table);
    Summaries summaries = Summaries.of(table.layout().cut(rows, partitions), table.layout());
    if (staged.entrySet().stream()
        .allMatch(one -> one.getValue().digest().equals(summaries.of(one.getKey()).digest()))) {
      attempt.move(
          TableSink.published(table.target(), table.spec(), table.layout(), folders),
          new Delivery<>(
              table.name(), new Replacement(table.shape(), rows, partitions, summaries), staged));
    } else {
      attempt.failAll(table.name(), partitions, new RowsChanged());
      attempt.tally().halt();
    }
  }
}
