package dev.backfill.bind;

import static java.util.stream.Collectors.toMap;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Ledger;
import dev.backfill.query.Query;
import dev.backfill.source.Sources;
import dev.backfill.table.TableFormat;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Analyses a pipeline's queries against its declared columns. It touches neither the state nor any
 * source that has a {@code schema}, so it works in a pull request.
 */
public final class DeclaredBinder {
  private final SparkSession spark;
  private final Pipeline pipeline;
  private final Storage storage;
  private final Instant now;
  private final ParsedPipeline parsed;

  public DeclaredBinder(
      SparkSession spark, Pipeline pipeline, FileAccess files, TableFormat format, Instant now) {
    this.spark = spark;
    this.pipeline = pipeline;
    this.storage = Storage.declared(new Sources(spark, files, format, pipeline.zone()), format);
    this.now = now;
    this.parsed = new ParsedPipeline(spark, pipeline);
  }

  /**
   * The named tables, or all, and what they read. Those at fault are {@link BoundTables#unbound}.
   */
  public BoundTables tables(List<String> names) {
    return new TablesBinder(
            spark,
            pipeline,
            storage,
            now,
            new LogicNames(List.of(), Ledger::new),
            Ledger::new,
            TablesBinder.Tolerance.ALL)
        .bind(parsed, selecting(names));
  }

  /** With the tables upstream of a {@code +name}. */
  public Set<String> named(List<String> names) {
    return parsed.named(selecting(names));
  }

  private static Selection selecting(List<String> names) {
    return new Selection(
        null, null, List.of(), List.of(), false, null, names, false, null, List.of());
  }

  /** What is wrong with the views, also with those that no table reads. */
  public List<BackfillException> faultsOfViews(BoundTables tables) {
    List<BackfillException> faults = new ArrayList<>();
    for (String name : pipeline.views().keySet()) {
      try {
        Query view = parsed.view(name);
        if (Collections.disjoint(view.reads(), tables.unbound().keySet())) {
          view.evaluate(
              view.reads().stream()
                  .filter(
                      input ->
                          pipeline.sources().containsKey(input)
                              || pipeline.tables().containsKey(input))
                  .collect(
                      toMap(
                          input -> input,
                          input ->
                              spark.createDataFrame(List.<Row>of(), tables.input(input).schema()))),
              Partition.containing(now, Grain.DAY, pipeline.zone()));
        }
      } catch (BackfillException e) {
        faults.add(e);
      }
    }
    return faults;
  }
}
