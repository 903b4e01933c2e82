package dev.backfill.compute;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.Pace;
import dev.backfill.bind.BoundTable;
import dev.backfill.config.Pipeline;
import dev.backfill.io.Errors;
import dev.backfill.plan.InputModel;
import dev.backfill.query.Batching;
import dev.backfill.query.Labels;
import dev.backfill.query.NativeQueries;
import dev.backfill.query.RowDay;
import dev.backfill.rows.Counts;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.rows.Summaries;
import dev.backfill.rows.Summary;
import dev.backfill.spark.Background;
import dev.backfill.spark.JobLabels;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Windows;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/**
 * Runs a table's query for some partitions into scratch storage, and sees that each row is where it
 * belongs.
 */
public final class Evaluator {
  private final SparkSession spark;
  private final Pipeline pipeline;
  private final BoundTable table;
  private final Layout layout;
  private final Scratch scratch;
  private final InputReadings readings;
  private final Function<Dataset<Row>, String> put;
  private final Map<Partition, String> errors = new ConcurrentHashMap<>();

  Evaluator(
      SparkSession spark,
      Pipeline pipeline,
      BoundTable table,
      Scratch scratch,
      InputReadings readings,
      @Nullable NativeQueries comet) {
    this.put = comet == null ? scratch::put : rows -> comet.run(rows, scratch::put);
    this.spark = spark;
    this.pipeline = pipeline;
    this.table = table;
    this.layout = table.layout();
    this.scratch = scratch;
    this.readings = readings;
  }

  /** One query for all. Throws if it fails, since it cannot tell which partition is at fault. */
  QueryOutput span(List<Partition> partitions) {
    return summarise(List.of(evaluate(partitions, lit(null))), partitions);
  }

  /** The same for a query that has no span proof or sees several captures, and can be labelled. */
  QueryOutput labelled(List<Partition> partitions) {
    Labels labels = new Labels(partitions);
    Dataset<Row> rows =
        layout.conform(
            table.query().evaluate(readings.labelled(labels), labels), col(Layout.PARTITION));
    if (givesOthersRows()) {
      // As an equality, Spark can join by it, and need not pair every row with every label.
      Column timeless =
          functions.raise_error(lit("A row has no " + table.spec().partitionColumn() + "."));
      rows =
          rows.where(
              functions
                  .coalesce(layout.partitionOfRow(), timeless)
                  .equalTo(col(Layout.PARTITION).cast("long")));
    }
    return summarise(List.of(put.apply(rows)), partitions);
  }

  /** Whether a proved query may give rows of partitions that were not asked for. */
  private boolean givesOthersRows() {
    return table.batching() instanceof Batching.Proved proved
        && (!proved.needsInputRows()
            || table.model().inputs().stream().anyMatch(InputModel::seesSkippedTimes));
  }

  /** A query each. Unless the pace says to continue, none is started after a failure. */
  QueryOutput each(List<Partition> partitions, Pace pace) {
    Map<Partition, String> pieces = new ConcurrentHashMap<>();
    Background.forEach(
        partitions,
        pace.parallelism(),
        partition -> {
          if (errors.isEmpty() || pace.continueOnFailure()) {
            try {
              JobLabels.set(spark, table.name(), List.of(partition));
              pieces.put(partition, evaluate(List.of(partition), markOf(partition)));
            } catch (Exception e) {
              errors.put(partition, Errors.describe(e, pipeline));
            }
          }
        });
    return summarise(List.copyOf(pieces.values()), pieces.keySet());
  }

  /**
   * A query each, oldest first, and each sees the rows of those before it. It ends at a failure.
   */
  QueryOutput inOrder(List<Partition> partitions) {
    OwnPast past = new OwnPast(spark, table, scratch, readings);
    List<InputModel> others =
        table.model().inputs().stream()
            .filter(input -> input.role() != InputModel.Role.SELF)
            .toList();
    for (Partition partition : partitions) {
      try {
        JobLabels.set(spark, table.name(), List.of(partition));
        Map<String, Dataset<Row>> inputs = readings.cut(others, List.of(partition));
        inputs.put(table.name(), past.seenBy(partition));
        past.add(
            partition,
            rowsOf(table, inputs, partition).withColumn(Layout.PARTITION, markOf(partition)));
      } catch (Exception e) {
        errors.put(partition, Errors.describe(e, pipeline));
        break;
      }
    }
    return summarise(past.finish(), past.computed());
  }

  /** As text, the mark lets all partitions share one compiled query. */
  private static Column markOf(Partition partition) {
    return lit(String.valueOf(partition.start().toEpochSecond()));
  }

  private String evaluate(List<Partition> partitions, Column mark) {
    List<InputModel> inputs = table.model().inputs();
    Dataset<Row> rows = rowsOf(table, readings.cut(inputs, partitions), partitions.get(0));
    TimeColumn time = layout.time();
    // Only where it is needed, since the test costs a little for every row.
    if (time != null && givesOthersRows()) {
      rows = rows.where(time.withinOrTimelessSql(Windows.covering(partitions)));
    }
    return put.apply(rows.withColumn(Layout.PARTITION, mark.cast("string")));
  }

  /** Fails the partitions that hold an input row which the query would file under another. */
  void requireRowsInTheirDay(List<Partition> partitions) {
    for (RowDay day : table.analysis().rowDays()) {
      InputModel input =
          table.model().inputs().stream()
              .filter(one -> one.name().equals(day.input()))
              .findFirst()
              .orElseThrow();
      String column = "_backfill_day";
      Dataset<Row> rows =
          day.addTo(
                  requireNonNull(readings.cut(List.of(input), partitions).get(input.name())),
                  column)
              .select(
                  col(column).as(table.spec().partitionColumn()),
                  expr(readings.timeOf(input).unitSql(layout.grain())).as(Layout.PARTITION));
      for (Row group :
          layout
              .conform(rows, col(Layout.PARTITION))
              .groupBy(col(Layout.PARTITION), layout.partitionOfRow().as("found"))
              .count()
              .where(col(Layout.PARTITION).notEqual(col("found")))
              .orderBy("found")
              .collectAsList()) {
        errors.putIfAbsent(
            layout.partitionAt(group.getLong(0)),
            strayRows(table, layout.partitionAt(group.getLong(1)), group.getLong(2)));
      }
    }
  }

  /** The query's rows in the table's columns, from inputs that are cut to their windows. */
  public static Dataset<Row> rowsOf(
      BoundTable table, Map<String, Dataset<Row>> inputs, Partition first) {
    Layout layout = table.layout();
    Dataset<Row> rows = table.query().evaluate(inputs, first);
    // A Java class is free to give other columns for one partition than it did in the analysis.
    if (rows.columns().length != layout.schema().size()
        || !Arrays.stream(rows.columns())
            .allMatch(name -> SafeCast.field(layout.schema(), name).isPresent())) {
      throw new IllegalStateException(
          "The query gave the columns %s, but the table has %s."
              .formatted(List.of(rows.columns()), List.of(layout.schema().fieldNames())));
    }
    return layout.conform(rows);
  }

  private QueryOutput summarise(List<String> pieces, Collection<Partition> evaluated) {
    Map<Partition, Summary> summaries = new HashMap<>();
    evaluated.forEach(partition -> summaries.put(partition, Summary.EMPTY));
    long strays = 0;
    for (Row group :
        Summaries.aggregate(
                QueryOutput.marked(scratch, pieces, layout),
                layout,
                layout.schema(),
                col(Layout.PARTITION))
            .collectAsList()) {
      Partition found = group.isNullAt(0) ? null : layout.partitionAt(group.getLong(0));
      Partition owner = group.isNullAt(1) ? found : layout.partitionAt(group.getLong(1));
      if (owner == null) {
        // Each partition's own query would have given these rows.
        evaluated.forEach(
            partition ->
                misplacement(
                        table,
                        partition,
                        null,
                        Summaries.read(group, layout, layout.schema()).digest().rows(),
                        0)
                    .ifPresent(fault -> errors.put(partition, fault)));
        continue;
      }
      if (!summaries.containsKey(owner)) {
        throw new IllegalStateException("The query gave rows outside its partitions.");
      }
      Summary summary = Summaries.read(group, layout, layout.schema());
      Optional<String> fault =
          misplacement(table, owner, found, summary.digest().rows(), summary.offStart());
      if (fault.isPresent()) {
        errors.put(owner, fault.get());
      } else if (owner.equals(found)) {
        summaries.put(owner, summary);
      } else {
        strays += summary.digest().rows();
      }
    }
    summaries.keySet().removeAll(errors.keySet());
    return new QueryOutput(pieces, summaries, errors, strays, Set.of());
  }

  /** What is wrong with rows that were computed for one partition and lie in {@code found}. */
  public static Optional<String> misplacement(
      BoundTable table, Partition owner, @Nullable Partition found, long rows, long offStart) {
    String column = table.spec().partitionColumn();
    if (found == null) {
      return Optional.of(
          "The query gave %s with a NULL %s. Every row must carry its partition's start."
              .formatted(Counts.rows(rows), column));
    }
    if (!found.equals(owner)) {
      return table.analysis().dropsStrayRows()
          ? Optional.empty()
          : Optional.of(strayRows(table, found, rows));
    }
    return offStart == 0
        ? Optional.empty()
        : Optional.of(
            "The query gave %s whose %s is not the start of its %s. Truncate it, or choose a finer grain."
                .formatted(Counts.rows(offStart), column, owner.grain().label()));
  }

  private static String strayRows(BoundTable table, Partition found, long rows) {
    return "The query gave %s of another partition, %s. Take %s from the input's time or from :partition. Or let each partition see the rows that belong to it, with reads.INPUT = all or a window in reads."
        .formatted(Counts.rows(rows), found, table.spec().partitionColumn());
  }
}
