package dev.backfill.run;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Evaluation;
import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Planner;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowDiff;
import dev.backfill.rows.Summaries;
import dev.backfill.rows.Summary;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Recomputes partitions one at a time, with no span and no record to lean on, and compares them
 * with the stored rows.
 */
final class Verify {
  private final Workspace workspace;
  private final Request request;
  private final double tolerance;

  Verify(Workspace workspace, Request request, double tolerance) {
    if (!(tolerance >= 0 && tolerance < 1)) {
      throw BackfillException.refused(
          "Cannot use a tolerance of " + tolerance + ".",
          "it is a relative difference.",
          "give one from 0 to below 1, such as 1e-9.");
    }
    this.workspace = workspace;
    this.request = request;
    this.tolerance = tolerance;
  }

  Result run(boolean all) {
    Tables tables = new Tables(workspace, request.selection());
    Ledger ledger = workspace.ledger();
    Map<String, NavigableSet<Partition>> selected =
        new Planner(
                tables.models(),
                ledger,
                new Observer(workspace, tables),
                workspace.now(),
                request,
                "verify")
            .selectedOrFinished();
    List<TableResult> results = new ArrayList<>();
    Status status = Status.SUCCEEDED;
    for (Table table : tables.all()) {
      List<Partition> partitions =
          List.copyOf(selected.getOrDefault(table.name(), new TreeSet<>()));
      if (!partitions.isEmpty()) {
        List<Partition> sample =
            all
                ? partitions
                : Stream.of(0, partitions.size() / 2, partitions.size() - 1)
                    .distinct()
                    .map(partitions::get)
                    .toList();
        TableResult result = verify(tables, table, sample);
        results.add(result);
        status = result.count(Outcome.FAILED) > 0 ? Status.CHECK_FAILED : status;
      }
    }
    if (results.isEmpty()) {
      throw BackfillException.refused(
          "Cannot verify.",
          "no partition has been finished yet.",
          "select some with --start and --end.");
    }
    return new Result("verify", status, results, List.of());
  }

  private TableResult verify(Tables tables, Table table, List<Partition> partitions) {
    Layout layout = table.layout();
    try (Scratch scratch = workspace.store().scratch("verify");
        Readings readings = new Readings(tables, table.model(), partitions)) {
      QueryOutput output =
          new Evaluator(workspace, table, scratch, readings)
              .each(partitions, request.toBuilder().continueOnFailure().build().pace());
      Dataset<Row> storedRows = tables.published(table).rows(Windows.ALL);
      Summaries stored = Summaries.of(layout.cut(storedRows, partitions), layout);
      List<Partition> inexact =
          output.summaries().entrySet().stream()
              .filter(
                  fresh -> !fresh.getValue().digest().equals(stored.of(fresh.getKey()).digest()))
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
      return new TableResult(
          table.name(),
          layout.grain().label(),
          Evaluation.PER_PARTITION,
          partitions.stream()
              .map(
                  partition -> {
                    Summary fresh = output.summaries().get(partition);
                    String error =
                        differing.contains(partition)
                            ? "The stored rows are not what the query gives now. See plan for why, and diff for how."
                            : output.errors().get(partition);
                    return new PartitionResult(
                        partition.id(),
                        error == null ? Outcome.UNCHANGED : Outcome.FAILED,
                        null,
                        fresh == null
                            ? null
                            : new Impact(stored.of(partition).totals(), fresh.totals()),
                        null,
                        error);
                  })
              .toList());
    }
  }
}
