package dev.backfill.bind;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Selection;
import dev.backfill.config.Location;
import dev.backfill.config.Pipeline;
import dev.backfill.config.SourceSpec;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Ledger;
import dev.backfill.query.Query;
import dev.backfill.source.Input;
import dev.backfill.source.Sources;
import dev.backfill.spark.Background;
import dev.backfill.table.AbsentTable;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import dev.backfill.time.RunClock;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** Binds the tables that a selection involves, upstream first. */
public final class TablesBinder {
  /** Where a binding finds its sources and tables. */
  record Storage(
      Function<SourceSpec, Input> sources,
      Function<TableSpec, StoredTable> tables,
      Function<Location, StoredTable> production) {}

  /** Which failures cost only the table at fault, and those that need it. */
  enum Tolerance {
    NONE,
    /** Any, as long as one of the selected tables is left. */
    WHILE_ANY_IS_LEFT,
    ALL
  }

  private final SparkSession spark;
  private final Pipeline pipeline;
  private final Storage storage;
  private final Instant now;
  private final LogicNames names;
  private final Supplier<Ledger> ledger;
  private final Tolerance tolerance;
  private final Snapshots snapshots;
  private final Map<String, BoundTable> tables = new LinkedHashMap<>();
  private final Map<String, Production> production = new ConcurrentHashMap<>();

  private final Map<String, BackfillException> brokenSources = new ConcurrentHashMap<>();
  private final Map<String, BackfillException> unbound = new LinkedHashMap<>();

  TablesBinder(
      SparkSession spark,
      Pipeline pipeline,
      Storage storage,
      Instant now,
      LogicNames names,
      Supplier<Ledger> ledger,
      Tolerance tolerance,
      Snapshots snapshots) {
    this.snapshots = snapshots;
    this.spark = spark;
    this.pipeline = pipeline;
    this.storage = storage;
    this.now = now;
    this.names = names;
    this.ledger = ledger;
    this.tolerance = tolerance;
  }

  /**
   * Analyses the named tables, or all, against declared columns. It touches neither the state nor a
   * source that has a {@code schema}, so it works in a pull request. Tables at fault are {@link
   * BoundTables#unbound}.
   */
  public static BoundTables declared(
      SparkSession spark,
      Pipeline pipeline,
      Sources sources,
      TableFormat format,
      Instant now,
      ParsedPipeline parsed,
      Selection selection) {
    Storage storage =
        new Storage(
            sources::declared,
            spec ->
                spec.schema() == null && spec.reads().containsKey(spec.name())
                    ? format.table(requireNonNullElse(spec.production(), spec.location()))
                    : new AbsentTable(),
            location -> new AbsentTable());
    return new TablesBinder(
            spark,
            pipeline,
            storage,
            now,
            new LogicNames(List.of(), Ledger::new),
            Ledger::new,
            Tolerance.ALL,
            new Snapshots(
                new Snapshots.Reading(
                    Ledger::new,
                    new RunClock(Clock.fixed(now, ZoneOffset.UTC), now),
                    false,
                    List.of(),
                    (table, partition) -> Optional.empty())))
        .bind(parsed, selection, now);
  }

  /** {@code began} is the real time, before any source is pinned. */
  BoundTables bind(ParsedPipeline parsed, Selection selection, Instant began) {
    if (tolerance == Tolerance.NONE) {
      parsed.requireAll();
    }
    unbound.putAll(parsed.faults(selection));
    List<ParsedPipeline.Table> involved = parsed.involved(selection);
    Map<String, StoredTable> targets = new HashMap<>();
    involved.forEach(
        table -> targets.put(table.spec().name(), storage.tables().apply(table.spec())));
    Map<String, Query> histories = parsed.involvedSnapshots(selection);
    histories
        .keySet()
        .forEach(
            name ->
                targets.put(
                    name, storage.tables().apply(requireNonNull(pipeline.snapshots().get(name)))));
    load(involved, histories.values(), targets);
    histories.forEach(
        (name, query) ->
            attempt(
                name,
                query.reads(),
                () ->
                    snapshots.bind(
                        new SnapshotQuery(
                            pipeline,
                            requireNonNull(pipeline.snapshots().get(name)),
                            query,
                            storage.sources()),
                        requireNonNull(targets.get(name)),
                        began)));

    for (ParsedPipeline.Table table : involved) {
      String name = table.spec().name();
      attempt(
          name,
          table.query().reads(),
          () ->
              tables.put(
                  name,
                  binder(table)
                      .bind(
                          table.query(),
                          requireNonNull(targets.get(name)),
                          Optional.ofNullable(production.get(name)).flatMap(Production::schema),
                          names,
                          selection)));
    }
    // A check may read a table that comes later.
    for (int lost = -1; lost < unbound.size(); ) {
      lost = unbound.size();
      involved.stream()
          .filter(table -> tables.containsKey(table.spec().name()))
          .forEach(
              table ->
                  attempt(
                      table.spec().name(),
                      table.allReads(),
                      () ->
                          tables.computeIfPresent(
                              table.spec().name(),
                              (name, bound) -> binder(table).withChecks(bound, table.checks()))));
    }
    if (tolerance != Tolerance.ALL && unbound.keySet().containsAll(parsed.named(selection))) {
      throw unbound.values().iterator().next();
    }
    return new BoundTables(
        spark,
        pipeline,
        parsed,
        storage.sources(),
        tables,
        snapshots,
        production,
        unbound,
        names,
        table -> Optional.empty(),
        false);
  }

  /** Loading a table's log is slow, so sources and tables load side by side. */
  private void load(
      List<ParsedPipeline.Table> involved,
      Collection<Query> histories,
      Map<String, StoredTable> targets) {
    Set<String> read =
        Stream.concat(
                involved.stream().flatMap(table -> table.allReads().stream()),
                histories.stream().flatMap(query -> query.reads().stream()))
            .collect(toSet());
    List<Runnable> loads = new ArrayList<>();
    pipeline.sources().values().stream()
        .filter(source -> read.contains(source.name()))
        .forEach(source -> loads.add(() -> open(source)));
    targets.values().forEach(target -> loads.add(() -> open(target)));
    for (ParsedPipeline.Table table : involved) {
      Location original = table.spec().production();
      if (original != null) {
        loads.add(
            () ->
                production.put(
                    table.spec().name(),
                    new Production(storage.production().apply(original), ledger)));
      }
    }
    Background.forEach(loads, 4, Runnable::run);
  }

  private static void open(StoredTable target) {
    try {
      target.latest();
    } catch (BackfillException e) {
      // Binding the table meets it again, and knows whether that may be passed over.
    }
  }

  private void open(SourceSpec source) {
    try {
      storage.sources().apply(source).schema();
    } catch (BackfillException e) {
      if (tolerance == Tolerance.NONE) {
        throw e;
      }
      brokenSources.put(source.name(), e);
    }
  }

  private void attempt(String name, Set<String> needs, Runnable binding) {
    BackfillException failure =
        new TreeSet<>(needs)
            .stream()
                .flatMap(
                    input ->
                        Stream.ofNullable(brokenSources.getOrDefault(input, unbound.get(input))))
                .findFirst()
                .orElse(null);
    if (failure == null) {
      try {
        binding.run();
        return;
      } catch (BackfillException e) {
        if (tolerance == Tolerance.NONE) {
          throw e;
        }
        failure = e;
      }
    }
    tables.remove(name);
    unbound.put(name, failure);
  }

  private TableBinder binder(ParsedPipeline.Table table) {
    return new TableBinder(
        spark, pipeline, now, storage.sources(), snapshots, tables, table.spec());
  }
}
