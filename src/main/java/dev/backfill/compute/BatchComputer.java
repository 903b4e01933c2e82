package dev.backfill.compute;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Reads;
import dev.backfill.event.Listener;
import dev.backfill.io.Errors;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Expiry;
import dev.backfill.plan.InputModel;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowDiff;
import dev.backfill.spark.JobLabels;
import dev.backfill.state.ProgressStore;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import dev.backfill.time.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Computes partitions into scratch storage. Nothing else is written. */
public final class BatchComputer {
  private final SparkSession spark;
  private final Pipeline pipeline;
  private final ProgressStore progress;
  private final Listener listener;
  private final RunClock clock;

  public BatchComputer(
      SparkSession spark,
      Pipeline pipeline,
      ProgressStore progress,
      RunClock clock,
      Listener listener) {
    this.clock = clock;
    this.spark = spark;
    this.pipeline = pipeline;
    this.progress = progress;
    this.listener = listener;
  }

  /**
   * Evaluates, compares, guards and checks. The caller closes the batch.
   *
   * @param cameOutEmpty whether an upstream partition that is not in its table yet has no rows
   */
  public Batch compute(
      BoundPlan bound,
      BoundTable table,
      List<Partition> partitions,
      Request request,
      Scratch scratch,
      BiPredicate<String, Partition> cameOutEmpty) {
    JobLabels.set(spark, table.name(), partitions);
    Ledger ledger = progress.ledger();
    BoundTables tables = bound.tables();
    Function<InputReadings, Expiry> guard =
        readings ->
            new Expiry(
                ledger,
                bound.observer(),
                tables.models(),
                clock.now(),
                readings.counter(bound.observer()),
                cameOutEmpty);
    Batch batch =
        new Batch(
            table,
            tables.baseline(table),
            tables.original(table).orElse(null),
            partitions,
            scratch,
            ledger);
    try {
      new BatchComputation(spark, pipeline, listener, tables, request, batch, guard)
          .fill(partitions);
      return batch;
    } catch (Throwable e) {
      batch.close();
      throw e;
    }
  }

  /**
   * Computes each partition alone, with no record to lean on, and compares with the stored rows.
   */
  public TableResult verify(
      BoundTables tables,
      BoundTable table,
      List<Partition> partitions,
      Request request,
      Scratch scratch,
      double tolerance,
      Consumer<String> notes) {
    try (InputReadings readings = new InputReadings(tables, table.model(), partitions)) {
      QueryOutput output =
          new Evaluator(spark, pipeline, table, scratch, readings)
              .each(partitions, request.toBuilder().continueOnFailure().build().pace());
      TableResult result =
          Verification.compare(
              table,
              partitions,
              tables.published(table).rows(Windows.ALL),
              output,
              scratch,
              tolerance);
      return againstHistory(tables, table, result, output, scratch, tolerance, notes);
    }
  }

  /** A stated window is its author's word that all history would give the same rows. */
  private TableResult againstHistory(
      BoundTables tables,
      BoundTable table,
      TableResult result,
      QueryOutput windowed,
      Scratch scratch,
      double tolerance,
      Consumer<String> notes) {
    List<InputModel> trusted =
        table.model().inputs().stream()
            .filter(
                input ->
                    input.role() != InputModel.Role.SELF
                        && table.analysis().takenOnTrust().contains(input.name()))
            .toList();
    List<InputModel> widened =
        trusted.stream().filter(input -> !input.reach().equals(Reads.OWN_WINDOW)).toList();
    List<InputModel> opened = widened.isEmpty() ? trusted : widened;
    if (opened.isEmpty() || windowed.summaries().isEmpty()) {
      return result;
    }
    List<Partition> partitions = windowed.summaries().keySet().stream().sorted().toList();
    Layout layout = table.layout();
    List<String> pieces = new ArrayList<>();
    try (InputReadings readings = new InputReadings(tables, table.model(), partitions)) {
      for (Partition partition : partitions) {
        Map<String, Dataset<Row>> inputs = readings.cut(table.model().inputs(), List.of(partition));
        opened.forEach(input -> inputs.put(input.name(), tables.input(input).rows(Windows.ALL)));
        pieces.add(
            scratch.put(
                layout.cut(Evaluator.rowsOf(table, inputs, partition), List.of(partition))));
      }
    }
    Set<Partition> differing =
        RowDiff.beyondTolerance(
            layout.cut(QueryOutput.rows(scratch, windowed.pieces(), layout), partitions),
            scratch.get(pieces, layout.schema()),
            layout,
            tolerance);
    String names = opened.stream().map(InputModel::name).collect(joining(" and "));
    if (!widened.isEmpty()) {
      return Verification.failing(
          result,
          differing,
          "The window of %s is too short: all history gives other rows. Widen it, write reads.%s = all, or put the limit into the query."
              .formatted(names, opened.get(0).name()));
    }
    if (!differing.isEmpty()) {
      notes.accept(
          "%s reads each %s of %s alone, as reads says. All history would give other rows for %s."
              .formatted(table.name(), layout.grain().label(), names, Partition.fold(differing)));
    }
    return result;
  }

  /** How long one partition's query takes, with its rows thrown away. */
  public Duration trial(BoundTables tables, BoundTable table, Partition partition) {
    long began = System.nanoTime();
    try (InputReadings readings = new InputReadings(tables, table.model(), List.of(partition))) {
      table
          .layout()
          .conform(
              table
                  .query()
                  .evaluate(readings.cut(table.model().inputs(), List.of(partition)), partition))
          .write()
          .format("noop")
          .mode("append")
          .save();
    } catch (Exception e) {
      throw new BackfillException(
          Status.FAILED,
          "The trial of %s in %s failed.".formatted(partition, table.name()),
          Errors.describe(e, pipeline),
          "correct the query or the source; nothing was written.",
          e);
    }
    return Duration.ofNanos(System.nanoTime() - began);
  }

  public int cores() {
    return spark.sparkContext().defaultParallelism();
  }
}
