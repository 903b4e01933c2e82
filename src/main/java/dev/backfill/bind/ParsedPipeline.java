package dev.backfill.bind;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Selection;
import dev.backfill.config.Logic;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Reads;
import dev.backfill.config.TableSpec;
import dev.backfill.plan.Lineage;
import dev.backfill.query.Query;
import dev.backfill.query.Views;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** Every query of a pipeline, parsed, and what follows from the names that they read. */
public final class ParsedPipeline {
  private final Views views;
  private final Pipeline pipeline;
  private final Map<String, Table> tables = new LinkedHashMap<>();
  private final Map<String, Query> snapshots = new LinkedHashMap<>();
  private final Map<String, Set<String>> reads = new LinkedHashMap<>();
  private final Map<String, BackfillException> faults = new LinkedHashMap<>();

  /**
   * @param spec with each window that was stated for a view moved to that view's inputs
   */
  record Table(TableSpec spec, Query query, Map<String, Query> checks) {
    Set<String> checksRead() {
      return checks.values().stream().flatMap(check -> check.reads().stream()).collect(toSet());
    }

    Set<String> allReads() {
      return Stream.concat(query.reads().stream(), checksRead().stream()).collect(toSet());
    }
  }

  public ParsedPipeline(SparkSession spark, Pipeline pipeline) {
    this.pipeline = pipeline;
    views = new Views(spark, pipeline.views(), pipeline.vars());
    for (TableSpec spec : pipeline.stored()) {
      try {
        parse(spec, pipeline);
      } catch (BackfillException e) {
        faults.put(spec.name(), e);
        reads.put(spec.name(), Set.of());
      }
    }
  }

  /** Refuses a pipeline in which any table or view cannot be parsed. */
  void requireAll() {
    views.requireAll();
    if (!faults.isEmpty()) {
      throw faults.values().iterator().next();
    }
  }

  /** Whether {@link #requireAll} passes. */
  public boolean isWhole() {
    try {
      requireAll();
      return true;
    } catch (BackfillException e) {
      return false;
    }
  }

  /** Why those of the involved tables that cannot be parsed cannot. What they read is not known. */
  Map<String, BackfillException> faults(Selection selection) {
    Map<String, BackfillException> involved = new LinkedHashMap<>(faults);
    involved.keySet().retainAll(Lineage.involved(reads, checksRead(), selection));
    return involved;
  }

  private void parse(TableSpec spec, Pipeline pipeline) {
    if (pipeline.snapshots().containsKey(spec.name())) {
      snapshots.put(spec.name(), views.queryOf("the snapshot " + spec.name(), spec.logic()));
      reads.put(spec.name(), Set.of());
      return;
    }
    Query query = views.queryOf(spec.name(), spec.logic());
    Map<String, Query> checks = new LinkedHashMap<>();
    spec.checks()
        .sql()
        .forEach(
            (name, logic) ->
                checks.put(
                    name, views.queryOf("the check %s of %s".formatted(name, spec.name()), logic)));
    tables.put(spec.name(), new Table(spec.withReads(windowsOf(spec, pipeline)), query, checks));
    reads.put(spec.name(), query.reads());
  }

  private Map<String, Reads> windowsOf(TableSpec spec, Pipeline pipeline) {
    Map<String, Reads> windows = new LinkedHashMap<>(spec.reads());
    windows.keySet().removeAll(pipeline.views().keySet());
    spec.reads()
        .forEach(
            (name, window) -> {
              if (!pipeline.views().containsKey(name)) {
                return;
              }
              String problem = "Cannot use tables.%s.reads.%s.".formatted(spec.name(), name);
              List<String> inputs =
                  views.get(name).reads().stream()
                      .filter(input -> hasTime(input, pipeline))
                      .toList();
              if (inputs.isEmpty()) {
                throw BackfillException.refused(
                    problem, "that view reads nothing that is cut to a window.", "remove the key.");
              }
              for (String input : inputs) {
                if (!window.equals(windows.computeIfAbsent(input, unstated -> window))) {
                  throw BackfillException.refused(
                      problem,
                      "that view reads %s, for which the table states another window."
                          .formatted(input),
                      "state one window, as reads." + input + ".");
                }
              }
            });
    return windows;
  }

  private static boolean hasTime(String input, Pipeline pipeline) {
    return Optional.ofNullable(pipeline.sources().get(input))
        .map(source -> !source.timeColumns().isEmpty())
        .or(() -> Optional.ofNullable(pipeline.tables().get(input)).map(table -> !table.isWhole()))
        .orElse(false);
  }

  public Query view(String name) {
    return views.get(name);
  }

  /** See {@link Lineage#involved}. */
  List<Table> involved(Selection selection) {
    return Lineage.involved(reads, checksRead(), selection).stream()
        .flatMap(name -> Stream.ofNullable(tables.get(name)))
        .toList();
  }

  /** The queries of the snapshots that are selected, or that an involved table reads. */
  Map<String, Query> involvedSnapshots(Selection selection) {
    Map<String, Query> involved = new LinkedHashMap<>(snapshots);
    involved.keySet().retainAll(Lineage.involved(reads, checksRead(), selection));
    return involved;
  }

  public Set<String> named(Selection selection) {
    return Lineage.named(reads, selection);
  }

  public Map<String, Set<String>> reads() {
    return reads;
  }

  /** What each table, snapshot and view names itself. One that cannot be parsed is left out. */
  public Map<String, Set<String>> named() {
    Map<String, Logic> all = new HashMap<>(pipeline.views());
    pipeline.stored().forEach(spec -> all.put(spec.name(), spec.logic()));
    Map<String, Set<String>> named = new HashMap<>();
    all.forEach(
        (name, logic) -> {
          try {
            named.put(name, views.namedIn(name, logic));
          } catch (BackfillException e) {
            // Its fault is told where it is bound.
          }
        });
    return named;
  }

  public Map<String, Set<String>> checksRead() {
    Map<String, Set<String>> checksRead = new LinkedHashMap<>();
    tables.forEach((name, table) -> checksRead.put(name, table.checksRead()));
    return checksRead;
  }

  public Set<String> allReadsOf(String table) {
    return requireNonNull(tables.get(table)).allReads();
  }
}
