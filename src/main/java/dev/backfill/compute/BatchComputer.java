package dev.backfill.compute;

import static java.util.stream.Collectors.toMap;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Impact;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.io.Errors;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Expiry;
import dev.backfill.plan.Frozen;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Observations;
import dev.backfill.query.Batching;
import dev.backfill.query.NativeQueries;
import dev.backfill.rows.Summary;
import dev.backfill.source.Input;
import dev.backfill.spark.JobLabels;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.apache.spark.sql.types.StructField;

/**
 * Computes, guards and checks one batch into scratch storage, and narrows a failure down to the
 * partitions at fault. Nothing else is written.
 */
public final class BatchComputer {
  /** A run that stops anyway need not find every partition at fault. */
  private static final int FAULTS_TO_NAME = 3;

  private final BoundTables tables;
  private final BoundTable table;
  private final Request request;
  private final Listener listener;
  private final TableChecks checks;
  private final Function<InputReadings, Expiry> expiry;
  private final Ledger ledger;
  private final Frozen frozen;
  private final Observations observed;

  /**
   * {@code cameOutEmpty} says whether an upstream partition that is not in its table yet has no
   * rows.
   */
  public BatchComputer(
      BoundPlan bound,
      BoundTable table,
      Request request,
      Ledger ledger,
      Instant now,
      Listener listener,
      BiPredicate<String, Partition> cameOutEmpty) {
    this.tables = bound.tables();
    this.table = table;
    this.request = request;
    this.ledger = ledger;
    this.frozen = new Frozen(ledger, table.model(), now);
    this.listener = listener;
    this.observed = bound.observer();
    this.checks = new TableChecks(tables.pipeline(), tables, table, request);
    this.expiry =
        readings ->
            new Expiry(
                ledger,
                bound.observer(),
                tables.models(),
                now,
                readings.counter(bound.observer()),
                cameOutEmpty);
  }

  /** The caller closes the batch. */
  public Batch compute(List<Partition> partitions, Scratch scratch) {
    JobLabels.set(tables.spark(), table.name(), partitions);
    Batch batch =
        new Batch(
            table,
            tables.baseline(table),
            tables.original(table).orElse(null),
            partitions,
            scratch,
            ledger);
    try {
      Set<Partition> renamed = rename(batch, partitions);
      fill(batch, partitions.stream().filter(partition -> !renamed.contains(partition)).toList());
      if (table.model().readsItself()) {
        batch.endAtFirstSetback();
      }
      checkUnique(batch);
      return batch;
    } catch (Throwable e) {
      batch.close();
      throw e;
    }
  }

  /** Takes from the stored rows what it can, and returns those partitions. */
  private Set<Partition> rename(Batch batch, List<Partition> partitions) {
    if (!table.awaitsRebuild()) {
      return Set.of();
    }
    Renaming renaming = new Renaming(table, batch, ledger);
    try (InputReadings readings = new InputReadings(tables, table.model(), partitions)) {
      Map<Partition, Evidence> chosen =
          renaming.choose(partitions, request, observed, expiry.apply(readings));
      if (!chosen.isEmpty()) {
        QueryOutput output = renaming.rows(chosen);
        batch.addRenamed(output, chosen);
        checks
            .findings(
                QueryOutput.rows(batch.scratch(), output.pieces(), table.layout()),
                chosen.keySet().stream()
                    .collect(
                        toMap(
                            one -> one,
                            one -> batch.impact(one).orElseThrow(),
                            (one, same) -> one,
                            TreeMap::new)),
                readings)
            .forEach((partition, text) -> batch.fail(partition, Status.CHECK_FAILED, text));
      }
      return chosen.keySet();
    }
  }

  /**
   * After a failure it goes on one partition at a time, and doubles the size with each success. So
   * one bad day in a year costs few attempts, and a query that always fails one for each partition.
   */
  private void fill(Batch batch, List<Partition> partitions) {
    int size = partitions.size();
    for (int from = 0;
        from < partitions.size()
            && (request.pace().continueOnFailure() || batch.failures().size() < FAULTS_TO_NAME); ) {
      List<Partition> some = partitions.subList(from, Math.min(partitions.size(), from + size));
      try {
        attempt(batch, some);
        from += some.size();
        size = some.stream().anyMatch(batch.failures()::containsKey) ? 1 : 2 * some.size();
      } catch (Exception e) {
        // If it is the table that cannot be read, this throws, and no partition is singled out.
        batch.stored();
        if (some.size() == 1) {
          batch.fail(some.get(0), Status.FAILED, Errors.describe(e, tables.pipeline()));
          from++;
        }
        size = 1;
      }
      // A further attempt would not see these rows, so the rest is left to the next batch.
      if (from > 0 && table.model().readsItself()) {
        return;
      }
    }
  }

  /**
   * A partition that fails, or is frozen at night, keeps its old rows, which the others are then
   * held against.
   */
  private void checkUnique(Batch batch) {
    for (int failed = -1;
        failed < batch.failures().size()
            && (batch.failures().isEmpty() || request.pace().continueOnFailure()); ) {
      failed = batch.failures().size();
      List<Partition> sound =
          batch.sound().stream()
              .filter(
                  partition ->
                      !(request.selection().isScheduled()
                          && frozen.holds(partition, !batch.stored().of(partition).isEmpty())))
              .toList();
      if (!sound.isEmpty() && !table.spec().checks().unique().isEmpty()) {
        checks
            .repeats(batch.replacement(sound).rows(), sound)
            .forEach((partition, text) -> batch.fail(partition, Status.CHECK_FAILED, text));
      }
    }
  }

  private void attempt(Batch batch, List<Partition> partitions) {
    NativeQueries comet = comet(partitions).orElse(null);
    try (InputReadings readings =
        new InputReadings(tables, table.model(), partitions, comet != null)) {
      Evaluator evaluator =
          new Evaluator(tables.spark(), tables.pipeline(), table, batch.scratch(), readings, comet);
      QueryOutput computed = evaluate(evaluator, readings, partitions);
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
          expiry
              .apply(readings)
              .inBatch(table.model(), partitions, replacing, request.allowEmpty());
      impacts.keySet().removeAll(losses.keySet());
      Map<Partition, String> findings =
          checks.findings(
              QueryOutput.rows(batch.scratch(), output.pieces(), table.layout()),
              impacts,
              readings);
      losses.forEach(batch::lose);
      batch.add(output, readings);
      findings.forEach((partition, text) -> batch.fail(partition, Status.CHECK_FAILED, text));
    }
  }

  private QueryOutput evaluate(
      Evaluator evaluator, InputReadings readings, List<Partition> partitions) {
    Batching batching = table.batching();
    if (table.model().readsItself() && partitions.size() > 1) {
      evaluator.requireRowsInTheirDay(partitions);
      QueryOutput output = evaluator.inOrder(partitions);
      // Only now are the rows there that each partition has read of its own table.
      readings.profile(false);
      return output;
    }
    readings.profile(batching.needsInputRows());
    evaluator.requireRowsInTheirDay(partitions);
    return batching instanceof Batching.Proved && readings.seeSameCaptures()
        ? evaluator.span(partitions)
        : partitions.size() == 1 || batching instanceof Batching.PerPartition
            ? evaluator.each(partitions, request.pace())
            : labelledOrEach(evaluator, partitions);
  }

  private Optional<NativeQueries> comet(List<Partition> partitions) {
    return NativeQueries.of(
        tables.spark(),
        table.analysis(),
        () -> {
          Map<String, List<StructField>> columns = new HashMap<>();
          for (InputModel read : table.model().inputs()) {
            Input input = tables.input(read);
            TimeColumn time = input.time();
            List<String> modern =
                time != null
                        && read.windowOf(partitions.get(0)).start().isAfter(NativeQueries.MODERN)
                    ? time.columns()
                    : List.of();
            columns.put(
                read.name(),
                Arrays.stream(input.schema().fields())
                    .filter(field -> modern.stream().noneMatch(field.name()::equalsIgnoreCase))
                    .toList());
          }
          return columns;
        });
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
                    .formatted(table.name(), Errors.describe(e, tables.pipeline()))));
      }
      return output;
    }
  }

  /** How long one partition's query takes, with its rows thrown away. */
  public static Duration trial(BoundTables tables, BoundTable table, Partition partition) {
    long began = System.nanoTime();
    try (InputReadings readings = new InputReadings(tables, table.model(), List.of(partition))) {
      Evaluator.rowsOf(table, readings.cut(table.model().inputs(), List.of(partition)), partition)
          .write()
          .format("noop")
          .mode("append")
          .save();
    } catch (Exception e) {
      throw new BackfillException(
          Status.FAILED,
          "The trial of %s in %s failed.".formatted(partition, table.name()),
          Errors.describe(e, tables.pipeline()),
          "correct the query or the source; nothing was written.",
          e);
    }
    return Duration.ofNanos(System.nanoTime() - began);
  }
}
