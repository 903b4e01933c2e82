package dev.backfill.compute;

import static java.util.stream.Collectors.toSet;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Explanation;
import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.TableResult;
import dev.backfill.bind.BoundTable;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowDiff;
import dev.backfill.rows.Summaries;
import dev.backfill.rows.Summary;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Compares partitions that were computed anew with the stored rows. */
final class Verification {
  private Verification() {}

  /** Those that match are unchanged, and the others failed. */
  static TableResult compare(
      BoundTable table,
      List<Partition> partitions,
      Dataset<Row> storedRows,
      QueryOutput output,
      Scratch scratch,
      double tolerance) {
    Layout layout = table.layout();
    Summaries stored = Summaries.of(layout.cut(storedRows, partitions), layout);
    List<Partition> inexact =
        output.summaries().entrySet().stream()
            .filter(fresh -> !fresh.getValue().digest().matches(stored.of(fresh.getKey()).digest()))
            .map(Map.Entry::getKey)
            .toList();
    Set<Partition> differing =
        inexact.isEmpty()
            ? Set.of()
            : RowDiff.beyondTolerance(
                layout.cut(storedRows, inexact),
                layout.cut(QueryOutput.rows(scratch, output.pieces(), layout), inexact),
                layout,
                tolerance);
    List<PartitionResult> results = new ArrayList<>();
    for (Partition partition : partitions) {
      Summary fresh = output.summaries().get(partition);
      String error =
          differing.contains(partition) ? difference(table) : output.errors().get(partition);
      Impact impact =
          fresh == null ? null : new Impact(stored.of(partition).totals(), fresh.totals());
      results.add(
          new PartitionResult(
              partition.id(),
              error == null ? Outcome.UNCHANGED : Outcome.FAILED,
              null,
              impact,
              null,
              error));
    }
    return new TableResult(
        table.name(), layout.grain().label(), Evaluation.PER_PARTITION, results, Explanation.NONE);
  }

  /** The result with one more error in some partitions. */
  static TableResult failing(TableResult result, Set<Partition> partitions, String error) {
    Set<String> ids = partitions.stream().map(Partition::id).collect(toSet());
    return new TableResult(
        result.name(),
        result.grain(),
        result.evaluation(),
        result.partitions().stream()
            .map(
                one ->
                    ids.contains(one.partition())
                        ? new PartitionResult(
                            one.partition(),
                            Outcome.FAILED,
                            null,
                            one.impact(),
                            null,
                            one.error() == null ? error : one.error() + " " + error)
                        : one)
            .toList(),
        Explanation.NONE);
  }

  private static String difference(BoundTable table) {
    List<String> unstable = table.analysis().unstable();
    return "The stored rows are not what the query gives now. "
        + (unstable.isEmpty()
            ? "See plan for why, and diff for how."
            : "It may give other rows each time it runs, because of %s. See plan for other reasons, and diff for how."
                .formatted(String.join("; ", unstable)));
  }
}
