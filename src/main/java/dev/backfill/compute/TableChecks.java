package dev.backfill.compute;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Impact;
import dev.backfill.api.Request;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.check.Checker;
import dev.backfill.config.Pipeline;
import dev.backfill.rows.Layout;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Holds new rows to those of their table's checks that a request has not waived. */
public record TableChecks(
    Pipeline pipeline, BoundTables tables, BoundTable table, Request request) {
  /** What the checks say of each partition that fails them, without secrets. */
  public Map<Partition, String> findings(Dataset<Row> rows, Map<Partition, Impact> impacts) {
    try (InputReadings readings =
        new InputReadings(tables, table.model(), List.copyOf(impacts.keySet()))) {
      Map<Partition, String> findings = new TreeMap<>(findings(rows, impacts, readings));
      repeats(rows, impacts.keySet()).forEach(findings::putIfAbsent);
      return findings;
    }
  }

  /**
   * What {@code unique} says of the table as it would be stored with these partitions' new rows.
   */
  Map<Partition, String> repeats(Dataset<Row> rows, Collection<Partition> partitions) {
    if (partitions.isEmpty() || !checker().checksUnique()) {
      return Map.of();
    }
    Map<Partition, String> findings =
        checker()
            .checkUnique(
                table
                    .layout()
                    .overlay(
                        tables.input(table.name()).rows(Windows.ALL),
                        Windows.covering(partitions),
                        rows),
                partitions);
    findings.replaceAll(
        (partition, text) ->
            pipeline.redact(text)
                + ". If a row has moved, recompute both of its partitions in one batch.");
    return findings;
  }

  private Checker checker() {
    return new Checker(table.spec(), table.layout(), Set.copyOf(request.acceptedChecks()));
  }

  Map<Partition, String> findings(
      Dataset<Row> rows, Map<Partition, Impact> impacts, InputReadings readings) {
    if (impacts.isEmpty()) {
      return Map.of();
    }
    Layout layout = table.layout();
    List<Partition> partitions = List.copyOf(impacts.keySet());
    Map<Partition, String> findings = new TreeMap<>();
    checker()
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
                        }))
        .forEach(
            (partition, texts) ->
                findings.put(partition, pipeline.redact(String.join(" ", texts))));
    return findings;
  }
}
