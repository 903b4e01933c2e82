package dev.backfill.service;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.api.TestResult;
import dev.backfill.api.TestResults;
import dev.backfill.bind.BoundTables;
import dev.backfill.bind.ParsedPipeline;
import dev.backfill.bind.TablesBinder;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Reads;
import dev.backfill.config.Spelling;
import dev.backfill.config.TestSpec;
import dev.backfill.io.Errors;
import dev.backfill.io.FileAccess;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Lineage;
import dev.backfill.query.Query;
import dev.backfill.source.Sources;
import dev.backfill.spark.Background;
import dev.backfill.sqltest.QueryTrial;
import dev.backfill.table.TableFormat;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** {@code validate} and {@code test}: what a pull request can run, with no access to any rows. */
final class CheckProject {
  private final SparkSession spark;
  private final Pipeline pipeline;
  private final TableFormat format;
  private final Sources sources;
  private final Instant now;
  private final ParsedPipeline parsed;

  /** The session is one that is tuned for a handful of rows. */
  CheckProject(SparkSession spark, SparkSession callers, Pipeline pipeline, Instant now) {
    FileAccess files = new FileAccess(spark.sessionState().newHadoopConf());
    this.spark = spark;
    this.pipeline = pipeline;
    this.format = new Formats(spark, callers, files, pipeline);
    this.sources = new Sources(spark, files, format, pipeline.zone());
    this.now = now;
    this.parsed = new ParsedPipeline(spark, pipeline);
  }

  private BoundTables bind(List<String> names) {
    return TablesBinder.declared(spark, pipeline, sources, format, now, parsed, selecting(names));
  }

  private static Selection selecting(List<String> names) {
    return Request.builder()
        .tables(names.toArray(String[]::new))
        .noDownstream()
        .build()
        .selection();
  }

  /** What is wrong with the views, also with those that no table reads. */
  private List<BackfillException> faultsOfViews(BoundTables tables) {
    List<BackfillException> faults = new ArrayList<>();
    for (String name : pipeline.views().keySet()) {
      try {
        Query view = parsed.view(name);
        if (Collections.disjoint(view.reads(), tables.unbound().keySet())) {
          Map<String, Dataset<Row>> inputs = new HashMap<>();
          for (String input : view.reads()) {
            if (pipeline.sources().containsKey(input)
                || pipeline.tables().containsKey(input)
                || pipeline.snapshots().containsKey(input)) {
              // A view that names a snapshot's times is for a table that reads every version.
              boolean namesTimes =
                  pipeline.snapshots().containsKey(input)
                      && view.text().matches("(?is).*valid_(from|to).*");
              inputs.put(
                  input,
                  spark.createDataFrame(
                      List.<Row>of(),
                      (namesTimes
                              ? tables.input(InputModel.ofSnapshot(input, Reads.ALL))
                              : tables.input(input))
                          .schema()));
            }
          }
          view.evaluate(inputs, Partition.containing(now, Grain.DAY, pipeline.zone()));
        }
      } catch (BackfillException e) {
        faults.add(e);
      }
    }
    return faults;
  }

  /** Refuses with every fault at once; otherwise returns a summary, and then the warnings. */
  List<String> validate() {
    BoundTables tables = bind(List.of());
    List<BackfillException> faults = faultsOfViews(tables);
    faults.addAll(tables.unbound().values());
    trials(tables, pipeline.tests().values(), faults);
    refuse(faults);
    List<String> lines = new ArrayList<>();
    lines.add(
        "The pipeline is valid. Tables: %d. %sViews: %d. Tests: %d."
            .formatted(
                pipeline.tables().size(),
                pipeline.snapshots().isEmpty()
                    ? ""
                    : "Snapshots: " + pipeline.snapshots().size() + ". ",
                pipeline.views().size(),
                pipeline.tests().size()));
    tables
        .snapshots()
        .all()
        .forEach(snapshot -> lines.addAll(snapshot.query().analysis().warnings()));
    tables.all().forEach(table -> lines.addAll(table.analysis().warnings()));
    return lines;
  }

  /** The named tests, or all, of the named tables, or of all. */
  TestResults test(List<String> names, List<String> tableNames) {
    List<TestSpec> tests = chosen(names, tableNames);
    BoundTables tables = bind(tests.stream().map(TestSpec::table).distinct().toList());
    List<BackfillException> faults = new ArrayList<>();
    tests.forEach(
        test -> Optional.ofNullable(tables.unbound().get(test.table())).ifPresent(faults::add));
    List<QueryTrial> trials = trials(tables, tests, faults);
    refuse(faults);
    Map<QueryTrial, TestResult> results = new ConcurrentHashMap<>();
    Background.forEach(
        trials,
        4,
        trial ->
            results.put(
                trial,
                spark.withActive(() -> trial.run(error -> Errors.describe(error, pipeline)))));
    return new TestResults(
        trials.stream().map(trial -> requireNonNull(results.get(trial))).toList());
  }

  private List<TestSpec> chosen(List<String> typedNames, List<String> tableNames) {
    Lineage.requireKnown(pipeline.tables().keySet(), tableNames);
    List<String> names = typedNames.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
    for (String name : names) {
      if (!pipeline.tests().containsKey(name)) {
        throw BackfillException.refused(
            "Cannot run the test '" + name + "'.",
            "the pipeline has no such test" + Spelling.hint(name, pipeline.tests().keySet()) + ".",
            "name none to run them all.");
      }
    }
    Set<String> tables =
        tableNames.isEmpty() ? pipeline.tables().keySet() : parsed.named(selecting(tableNames));
    List<TestSpec> tests =
        pipeline.tests().values().stream()
            .filter(
                test ->
                    (names.isEmpty() || names.contains(test.name()))
                        && tables.contains(test.table()))
            .toList();
    if (tests.isEmpty()) {
      throw BackfillException.refused(
          "Cannot test.",
          "no test is selected.",
          "add one under tests, as docs/guides/team.md shows, or select more.");
    }
    return tests;
  }

  private List<QueryTrial> trials(
      BoundTables tables, Collection<TestSpec> tests, List<BackfillException> faults) {
    List<QueryTrial> trials = new ArrayList<>();
    for (TestSpec test : tests) {
      try {
        if (!tables.unbound().containsKey(test.table())) {
          trials.add(new QueryTrial(spark, tables, test));
        }
      } catch (BackfillException e) {
        faults.add(e);
      }
    }
    return trials;
  }

  private void refuse(List<BackfillException> faults) {
    // A view's fault shows again in each table that reads it.
    Map<String, BackfillException> distinct = new LinkedHashMap<>();
    faults.forEach(
        fault ->
            distinct.putIfAbsent(
                fault.why().contains("\n    at ") ? fault.why() : fault.getMessage(), fault));
    if (distinct.size() == 1) {
      throw faults.get(0);
    }
    if (!faults.isEmpty()) {
      throw BackfillException.refused(
          "Cannot use the pipeline file " + pipeline.location() + ".",
          distinct.size()
              + " things are wrong.\n"
              + distinct.values().stream()
                  .map(fault -> fault.getMessage().indent(4))
                  .collect(joining())
                  .stripTrailing(),
          "correct them.");
    }
  }
}
