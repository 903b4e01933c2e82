package dev.backfill.run;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Impact;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.check.Checker;
import dev.backfill.rows.Layout;
import dev.backfill.rows.Summary;
import dev.backfill.time.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Fills a batch: computes, guards and checks its partitions, and narrows a failure down to those at
 * fault.
 */
final class Computation {
  /** A run that stops anyway need not find every partition at fault. */
  private static final int FAULTS_TO_NAME = 3;

  private final Workspace workspace;
  private final Tables tables;
  private final Request request;
  private final Batch batch;
  private final Table table;
  private final ExpiryGuard guard;

  Computation(Workspace workspace, Tables tables, Request request, Batch batch, ExpiryGuard guard) {
    this.workspace = workspace;
    this.tables = tables;
    this.request = request;
    this.batch = batch;
    this.table = batch.table();
    this.guard = guard;
  }

  void fill(List<Partition> partitions) {
    try {
      attempt(partitions);
    } catch (Exception e) {
      // If it is the table that cannot be read, this throws, and no partition is singled out.
      batch.stored();
      if (partitions.size() == 1) {
        batch.fail(partitions.get(0), Status.FAILED, workspace.describe(e));
        return;
      }
      int half = partitions.size() / 2;
      fill(partitions.subList(0, half));
      if (request.pace().continueOnFailure() || batch.failures().size() < FAULTS_TO_NAME) {
        fill(partitions.subList(half, partitions.size()));
      }
    }
  }

  private void attempt(List<Partition> partitions) {
    boolean spans = table.model().obstacle() == null;
    try (Readings readings = new Readings(tables, table.model(), partitions)) {
      readings.profile(spans);
      Evaluator evaluator = new Evaluator(workspace, table, batch.scratch(), readings);
      QueryOutput output =
          spans && partitions.size() > 1
              ? evaluator.span(partitions)
              : evaluator.each(partitions, request.pace());
      readings.profileRest(
          partitions.stream()
              .filter(
                  partition -> output.summaries().getOrDefault(partition, Summary.EMPTY).isEmpty())
              .toList());
      workspace.listener().reached(Listener.Step.COMPUTED, table.name());
      Map<Partition, String> expired = new HashMap<>();
      Map<Partition, Impact> impacts = new TreeMap<>();
      output
          .summaries()
          .forEach(
              (partition, fresh) -> {
                Summary old = batch.stored().of(partition);
                boolean replacesRows = !old.isEmpty() && !old.digest().equals(fresh.digest());
                Optional<String> objection =
                    replacesRows && !request.allowEmpty()
                        ? guard.objection(partition, readings, old.digest().rows())
                        : Optional.empty();
                objection.ifPresentOrElse(
                    text -> expired.put(partition, text),
                    () -> impacts.put(partition, new Impact(old.totals(), fresh.totals())));
              });
      Map<Partition, List<String>> findings =
          impacts.isEmpty() ? Map.of() : check(output, impacts, readings);
      batch.add(output, readings);
      expired.forEach((partition, text) -> batch.fail(partition, Status.FAILED, text));
      findings.forEach(
          (partition, texts) ->
              batch.fail(
                  partition,
                  Status.CHECK_FAILED,
                  workspace.pipeline().redact(String.join(" ", texts))));
    }
  }

  private Map<Partition, List<String>> check(
      QueryOutput output, Map<Partition, Impact> impacts, Readings readings) {
    Layout layout = table.layout();
    List<Partition> partitions = List.copyOf(impacts.keySet());
    Dataset<Row> rows = QueryOutput.rows(batch.scratch(), output.pieces(), layout);
    return new Checker(table.spec(), layout, Set.copyOf(request.acceptedChecks()))
        .check(
            layout.cut(rows, partitions),
            impacts,
            name ->
                requireNonNull(table.sqlChecks().get(name))
                    .violations(
                        partitions,
                        layout,
                        some -> {
                          Map<String, Dataset<Row>> inputs =
                              readings.cut(table.checkInputs(), some);
                          inputs.put(table.name(), layout.cut(rows, some));
                          return inputs;
                        }));
  }
}
