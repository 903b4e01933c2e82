package dev.backfill.compute;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Explanation;
import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Request;
import dev.backfill.api.TableResult;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.config.Reads;
import dev.backfill.plan.InputModel;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowDiff;
import dev.backfill.rows.Summaries;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Computes partitions one at a time, with no record to lean on, and compares with the stored rows.
 */
public final class Verification {
  private final BoundTables tables;
  private final BoundTable table;
  private final Layout layout;
  private final Scratch scratch;
  private final double tolerance;

  /** {@code tolerance} is the relative difference allowed in FLOAT and DOUBLE values. */
  public Verification(BoundTables tables, BoundTable table, Scratch scratch, double tolerance) {
    this.tables = tables;
    this.table = table;
    this.layout = table.layout();
    this.scratch = scratch;
    this.tolerance = tolerance;
  }

  /** Those that match are unchanged, and the others failed. */
  public TableResult of(List<Partition> partitions, Request request, Consumer<String> notes) {
    QueryOutput output;
    try (InputReadings readings = new InputReadings(tables, table.model(), partitions)) {
      output =
          new Evaluator(tables.spark(), tables.pipeline(), table, scratch, readings, null)
              .each(partitions, request.toBuilder().continueOnFailure().build().pace());
    }
    Dataset<Row> storedRows = tables.published(table).rows(Windows.ALL);
    Summaries stored = Summaries.of(layout.cut(storedRows, partitions), layout);
    List<Partition> inexact =
        output.summaries().entrySet().stream()
            .filter(fresh -> !fresh.getValue().digest().matches(stored.of(fresh.getKey()).digest()))
            .map(Map.Entry::getKey)
            .toList();
    Map<Partition, String> errors = new HashMap<>(output.errors());
    differing(output, inexact, storedRows)
        .forEach(partition -> errors.put(partition, difference()));
    againstHistory(output, notes)
        .forEach(
            (partition, error) ->
                errors.merge(partition, error, (first, second) -> first + " " + second));
    return new TableResult(
        table.name(),
        layout.grain().label(),
        Evaluation.PER_PARTITION,
        partitions.stream()
            .map(
                partition ->
                    new PartitionResult(
                        partition.id(),
                        errors.containsKey(partition) ? Outcome.FAILED : Outcome.UNCHANGED,
                        null,
                        Optional.ofNullable(output.summaries().get(partition))
                            .map(fresh -> new Impact(stored.of(partition).totals(), fresh.totals()))
                            .orElse(null),
                        null,
                        errors.get(partition)))
            .toList(),
        Explanation.NONE);
  }

  private Set<Partition> differing(
      QueryOutput output, List<Partition> partitions, Dataset<Row> others) {
    return partitions.isEmpty()
        ? Set.of()
        : RowDiff.beyondTolerance(
            layout.cut(others, partitions),
            layout.cut(QueryOutput.rows(scratch, output.pieces(), layout), partitions),
            layout,
            tolerance);
  }

  /** A stated window is its author's word that all history would give the same rows. */
  private Map<Partition, String> againstHistory(QueryOutput windowed, Consumer<String> notes) {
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
      return Map.of();
    }
    List<Partition> partitions = windowed.summaries().keySet().stream().sorted().toList();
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
        differing(windowed, partitions, scratch.get(pieces, layout.schema()));
    String names = opened.stream().map(InputModel::name).collect(joining(" and "));
    if (!widened.isEmpty()) {
      String error =
          "The window of %s is too short: all history gives other rows. Widen it, write reads.%s = all, or put the limit into the query."
              .formatted(names, opened.get(0).name());
      return differing.stream().collect(toMap(partition -> partition, partition -> error));
    }
    if (!differing.isEmpty()) {
      notes.accept(
          "%s reads each %s of %s alone, as reads says. All history would give other rows for %s."
              .formatted(table.name(), layout.grain().label(), names, Partition.fold(differing)));
    }
    return Map.of();
  }

  private String difference() {
    List<String> unstable = table.analysis().unstable();
    return "The stored rows are not what the query gives now. "
        + (unstable.isEmpty()
            ? "See plan for why, and diff for how."
            : "It may give other rows each time it runs, because of %s. See plan for other reasons, and diff for how."
                .formatted(String.join("; ", unstable)));
  }
}
