package dev.backfill.sqltest;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.col;

import dev.backfill.api.BackfillException;
import dev.backfill.api.TestResult;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.compute.Evaluator;
import dev.backfill.config.TestSpec;
import dev.backfill.plan.InputModel;
import dev.backfill.rows.Counts;
import dev.backfill.rows.Layout;
import dev.backfill.source.BatchInput;
import dev.backfill.source.Input;
import dev.backfill.source.PlainInput;
import dev.backfill.source.text.WrittenRows;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** One of the pipeline file's tests: its rows go through the query as a run's inputs would. */
public final class QueryTrial {
  private final TestSpec test;
  private final BoundTable table;
  private final Map<String, Input> inputs = new HashMap<>();
  private final WrittenRows expected;

  /** Refuses a test whose rows do not fit the columns. */
  public QueryTrial(SparkSession spark, BoundTables tables, TestSpec test) {
    this.test = test;
    this.table = tables.get(test.table());
    ZoneId zone = table.layout().zone();
    test.given()
        .forEach(
            (name, rows) -> {
              if (!table.query().reads().contains(name)) {
                throw BackfillException.refused(
                    "Cannot use " + rows.key() + ".",
                    "%s reads no source, snapshot or table of that name.".formatted(table.name()),
                    "give rows of what it reads, itself or through views: "
                        + String.join(", ", new TreeSet<>(table.query().reads()))
                        + ".");
              }
            });
    for (InputModel model : table.model().inputs()) {
      Input declared = tables.input(model);
      TestSpec.Rows given =
          test.given().getOrDefault(model.name(), new TestSpec.Rows("", List.of(), null));
      inputs.put(
          model.name(),
          new PlainInput(
              WrittenRows.read(spark, given, declared.schema(), zone).rows(), declared.time(), ""));
    }
    this.expected = WrittenRows.read(spark, test.expect(), table.layout().schema(), zone);
  }

  /** {@code describe} puts an error into words. */
  public TestResult run(Function<Throwable, String> describe) {
    long began = System.nanoTime();
    Map<String, Dataset<Row>> cut = new HashMap<>();
    ExpectedRows match = null;
    String error = null;
    List<String> notes = List.of();
    try {
      for (InputModel model : table.model().inputs()) {
        try (BatchInput input =
            new BatchInput(requireNonNull(inputs.get(model.name())), Windows.ALL, false)) {
          cut.put(model.name(), input.cut(model.windowsOf(List.of(test.partition()))));
        }
      }
      match =
          new ExpectedRows(
              expected.rows().collectAsList(),
              expected.stated(),
              ownRows(Evaluator.rowsOf(table, cut, test.partition())),
              table.layout());
      notes = match.missing().isEmpty() && match.extra().isEmpty() ? List.of() : unseen(cut);
    } catch (Exception e) {
      error = describe.apply(e);
    }
    return new TestResult(
        test.name(),
        table.name(),
        match == null ? List.of() : match.missing(),
        match == null ? List.of() : match.extra(),
        error,
        notes,
        Duration.ofNanos(System.nanoTime() - began));
  }

  /** The partition's rows. It throws where a run would fail the partition. */
  private List<Row> ownRows(Dataset<Row> computed) {
    Layout layout = table.layout();
    List<Row> all =
        computed
            .select(functions.struct(col("*")), layout.partitionOfRow(), layout.carriesStart())
            .takeAsList(WrittenRows.MOST_ROWS + 1);
    if (all.size() > WrittenRows.MOST_ROWS) {
      throw new IllegalStateException(
          "The query gave more than 10,000 rows, which is the most that a test compares.");
    }
    Map<Optional<Partition>, List<Row>> byPartition =
        all.stream()
            .collect(
                Collectors.groupingBy(
                    row ->
                        row.isNullAt(1)
                            ? Optional.empty()
                            : Optional.of(layout.partitionAt(row.getLong(1)))));
    byPartition.forEach(
        (found, rows) ->
            Evaluator.misplacement(
                    table,
                    test.partition(),
                    found.orElse(null),
                    rows.size(),
                    rows.stream().filter(row -> !row.getBoolean(2)).count())
                .ifPresent(
                    fault -> {
                      throw new IllegalStateException(fault);
                    }));
    return byPartition.getOrDefault(Optional.of(test.partition()), List.of()).stream()
        .map(row -> row.getStruct(0))
        .toList();
  }

  private List<String> unseen(Map<String, Dataset<Row>> cut) {
    List<String> notes = new ArrayList<>();
    new TreeMap<>(inputs)
        .forEach(
            (name, input) -> {
              int unseen =
                  input.rows(Windows.ALL).collectAsList().size()
                      - requireNonNull(cut.get(name)).collectAsList().size();
              if (!test.given().containsKey(name)) {
                notes.add("No rows of %s are given, so the query saw none.".formatted(name));
              } else if (unseen > 0) {
                notes.add(
                    "The query did not see %s of %s, whose time is NULL or outside the window of %s."
                        .formatted(Counts.rows(unseen), name, test.partition()));
              }
            });
    return notes;
  }
}
