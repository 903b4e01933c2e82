package dev.backfill.compute;

import dev.backfill.api.Impact;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.io.Errors;
import dev.backfill.plan.Expiry;
import dev.backfill.query.Batching;
import dev.backfill.rows.Summary;
import dev.backfill.time.Partition;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;

/**
 * Fills a batch: computes, guards and checks its partitions, and narrows a failure down to those at
 * fault.
 */
final class BatchComputation {
  /** A run that stops anyway need not find every partition at fault. */
  private static final int FAULTS_TO_NAME = 3;

  private final SparkSession spark;
  private final Pipeline pipeline;
  private final Listener listener;
  private final BoundTables tables;
  private final Request request;
  private final Batch batch;
  private final BoundTable table;
  private final Function<InputReadings, Expiry> guard;

  BatchComputation(
      SparkSession spark,
      Pipeline pipeline,
      Listener listener,
      BoundTables tables,
      Request request,
      Batch batch,
      Function<InputReadings, Expiry> guard) {
    this.spark = spark;
    this.pipeline = pipeline;
    this.listener = listener;
    this.tables = tables;
    this.request = request;
    this.batch = batch;
    this.table = batch.table();
    this.guard = guard;
  }

  /**
   * After a failure it goes on one partition at a time, and doubles the size with each success. So
   * one bad day in a year costs few attempts, and a query that always fails one for each partition.
   */
  void fill(List<Partition> partitions) {
    int size = partitions.size();
    for (int from = 0; from < partitions.size() && mayGoOn(); ) {
      List<Partition> some = partitions.subList(from, Math.min(partitions.size(), from + size));
      try {
        attempt(some);
        from += some.size();
        size = some.stream().anyMatch(batch.failures()::containsKey) ? 1 : 2 * some.size();
      } catch (Exception e) {
        // If it is the table that cannot be read, this throws, and no partition is singled out.
        batch.stored();
        if (some.size() == 1) {
          batch.fail(some.get(0), Status.FAILED, Errors.describe(e, pipeline));
          from++;
        }
        size = 1;
      }
    }
    checkUnique();
  }

  /** A partition that fails keeps its old rows, which the others are then held against. */
  private void checkUnique() {
    TableChecks checks = new TableChecks(pipeline, tables, table, request);
    for (int failed = -1;
        failed < batch.failures().size()
            && (batch.failures().isEmpty() || request.pace().continueOnFailure()); ) {
      failed = batch.failures().size();
      List<Partition> sound = batch.sound();
      if (!sound.isEmpty() && !table.spec().checks().unique().isEmpty()) {
        checks
            .repeats(batch.replacement(sound).rows(), sound)
            .forEach((partition, text) -> batch.fail(partition, Status.CHECK_FAILED, text));
      }
    }
  }

  private boolean mayGoOn() {
    return request.pace().continueOnFailure() || batch.failures().size() < FAULTS_TO_NAME;
  }

  private void attempt(List<Partition> partitions) {
    Batching batching = table.batching();
    try (InputReadings readings = new InputReadings(tables, table.model(), partitions)) {
      readings.profile(batching.needsInputRows());
      Evaluator evaluator = new Evaluator(spark, pipeline, table, batch.scratch(), readings);
      evaluator.requireRowsInTheirDay(partitions);
      QueryOutput computed =
          (partitions.size() == 1 && !(batching instanceof Batching.Proved))
                  || batching instanceof Batching.PerPartition
              ? evaluator.each(partitions, request.pace())
              : batching instanceof Batching.Proved
                  ? evaluator.span(partitions)
                  : labelledOrEach(evaluator, partitions);
      readings.profileRest(
          partitions.stream()
              .filter(
                  partition ->
                      computed.summaries().getOrDefault(partition, Summary.EMPTY).isEmpty())
              .toList());
      QueryOutput output =
          table.part() == null
              ? computed
              : new Amendment(table, table.part(), batch.scratch())
                  .apply(computed, tables.rowsToAmend(table, batch.stored()));
      listener.on(new Event.StepReached(Step.COMPUTED, table.name()));
      Set<Partition> replacing = new HashSet<>();
      Map<Partition, Impact> impacts = new TreeMap<>();
      output
          .summaries()
          .forEach(
              (partition, fresh) -> {
                Summary old = batch.stored().of(partition);
                impacts.put(partition, new Impact(old.totals(), fresh.totals()));
                if (!old.isEmpty()
                    && (!old.digest().matches(fresh.digest())
                        || output.incomplete().contains(partition))) {
                  replacing.add(partition);
                }
              });
      Map<Partition, Expiry.Loss> losses =
          guard.apply(readings).inBatch(table.model(), partitions, replacing, request.allowEmpty());
      impacts.keySet().removeAll(losses.keySet());
      Map<Partition, String> findings =
          new TableChecks(pipeline, tables, table, request)
              .findings(
                  QueryOutput.rows(batch.scratch(), output.pieces(), table.layout()),
                  impacts,
                  readings);
      losses.forEach(batch::lose);
      batch.add(output, readings);
      findings.forEach((partition, text) -> batch.fail(partition, Status.CHECK_FAILED, text));
    }
  }

  /** A query each finds the partitions at fault, and gives the rows if it was labelling's fault. */
  private QueryOutput labelledOrEach(Evaluator evaluator, List<Partition> partitions) {
    try {
      return evaluator.labelled(partitions);
    } catch (Exception | LinkageError | StackOverflowError e) {
      QueryOutput output = evaluator.each(partitions, request.pace());
      if (output.errors().isEmpty()) {
        listener.on(
            new Event.Note(
                "A batch of %s ran per partition, since it failed as one query: %s"
                    .formatted(table.name(), Errors.describe(e, pipeline))));
      }
      return output;
    }
  }
}
