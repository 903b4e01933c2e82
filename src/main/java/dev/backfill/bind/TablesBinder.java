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
import dev.backfill.source.Input;
import dev.backfill.source.Sources;
import dev.backfill.spark.Background;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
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
      Tolerance tolerance) {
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
                    : StoredTable.ABSENT,
            location -> StoredTable.ABSENT);
    return new TablesBinder(
            spark,
            pipeline,
            storage,
            now,
            new LogicNames(List.of(), Ledger::new),
            Ledger::new,
            Tolerance.ALL)
        .bind(parsed, selection);
  }

  BoundTables bind(ParsedPipeline parsed, Selection selection) {
    if (tolerance == Tolerance.NONE) {
      parsed.requireAll();
    }
    unbound.putAll(parsed.faults(selection));
    List<ParsedPipeline.Table> involved = parsed.involved(selection);
    Map<String, StoredTable> targets = new HashMap<>();
    involved.forEach(
        table -> targets.put(table.spec().name(), storage.tables().apply(table.spec())));
    load(involved, targets);

    for (ParsedPipeline.Table table : involved) {
      String name = table.spec().name();
      attempt(
          table,
          table.query().reads(),
          () ->
              binder(table)
                  .bind(
                      table.query(),
                      requireNonNull(targets.get(name)),
                      Optional.ofNullable(production.get(name)).flatMap(Production::schema),
                      names,
                      selection));
    }
    // A check may read a table that comes later.
    for (int lost = -1; lost < unbound.size(); ) {
      lost = unbound.size();
      involved.stream()
          .filter(table -> tables.containsKey(table.spec().name()))
          .forEach(
              table ->
                  attempt(
                      table,
                      table.allReads(),
                      () ->
                          binder(table)
                              .withChecks(
                                  requireNonNull(tables.get(table.spec().name())),
                                  table.checks())));
    }
    if (tolerance != Tolerance.ALL
        && Collections.disjoint(tables.keySet(), parsed.named(selection))) {
      throw unbound.values().iterator().next();
    }
    return new BoundTables(
        spark,
        pipeline,
        parsed,
        storage.sources(),
        tables,
        production,
        unbound,
        names.added(),
        table -> Optional.empty(),
        false);
  }

  /** Loading a table's log is slow, so sources and tables load side by side. */
  private void load(List<ParsedPipeline.Table> involved, Map<String, StoredTable> targets) {
    Set<String> read =
        involved.stream().flatMap(table -> table.allReads().stream()).collect(toSet());
    List<Runnable> loads = new ArrayList<>();
    pipeline.sources().values().stream()
        .filter(source -> read.contains(source.name()))
        .forEach(source -> loads.add(() -> open(source)));
    targets.values().forEach(target -> loads.add(target::latest));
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

  private void attempt(
      ParsedPipeline.Table table, Set<String> needs, Supplier<BoundTable> binding) {
    String name = table.spec().name();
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
        tables.put(name, binding.get());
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
    return new TableBinder(spark, pipeline, now, storage.sources(), tables, table.spec());
  }
}
