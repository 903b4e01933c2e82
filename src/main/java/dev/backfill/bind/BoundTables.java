package dev.backfill.bind;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.TableModel;
import dev.backfill.query.Query;
import dev.backfill.rows.Layout;
import dev.backfill.session.Background;
import dev.backfill.source.Input;
import dev.backfill.source.PlainInput;
import dev.backfill.source.Sources;
import dev.backfill.source.TableInput;
import dev.backfill.state.FingerprintAliases.Alias;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The tables that a selection involves, upstream first, and their inputs. */
public final class BoundTables {
  private final SparkSession spark;
  private final Pipeline pipeline;
  private final Sources sources;
  private final LogicNames names;
  private final Map<String, BoundTable> tables = new LinkedHashMap<>();
  private final Map<String, TableInput> pinned = new HashMap<>();
  private Function<BoundTable, Optional<Overlay>> overlays = table -> Optional.empty();

  BoundTables(
      SparkSession spark,
      Pipeline pipeline,
      Sources sources,
      TableFormat format,
      Instant now,
      LogicNames names,
      Selection selection) {
    this.spark = spark;
    this.pipeline = pipeline;
    this.sources = sources;
    this.names = names;
    Map<String, Query> queries = new HashMap<>();
    Map<String, Set<String>> reads = new LinkedHashMap<>();
    for (TableSpec spec : pipeline.tables().values()) {
      Query query = TableBinder.parse(spark, pipeline, spec.name(), spec.logic());
      queries.put(spec.name(), query);
      reads.put(spec.name(), query.reads());
    }
    Map<String, StoredTable> targets = new LinkedHashMap<>();
    Lineage.involved(reads, selection)
        .forEach(name -> targets.put(name, format.table(spec(name).location())));

    // Loading a table's log is slow, so sources and tables load side by side.
    List<Runnable> loads = new ArrayList<>();
    pipeline.sources().values().stream()
        .filter(
            source ->
                targets.keySet().stream()
                    .anyMatch(name -> requireNonNull(reads.get(name)).contains(source.name())))
        .forEach(source -> loads.add(() -> sources.open(source)));
    targets.values().forEach(target -> loads.add(target::latest));
    Background.forEach(loads, 4, Runnable::run);

    targets.forEach(
        (name, target) ->
            tables.put(
                name,
                new TableBinder(spark, pipeline, now, sources, tables, spec(name), target)
                    .bind(requireNonNull(queries.get(name)), names, selection.isEverything())));
  }

  /** See {@link LogicNames#added}. */
  List<Alias> newAliases() {
    return names.added();
  }

  Map<String, TableIdentity> identities(Collection<String> tableNames) {
    Map<String, TableIdentity> identities = new TreeMap<>();
    tableNames.stream()
        .filter(tables::containsKey)
        .forEach(name -> identities.put(name, get(name).identity(pipeline.state())));
    return identities;
  }

  private TableSpec spec(String name) {
    return requireNonNull(pipeline.tables().get(name));
  }

  public List<BoundTable> all() {
    return List.copyOf(tables.values());
  }

  public List<TableModel> models() {
    return all().stream().map(BoundTable::model).toList();
  }

  public BoundTable get(String name) {
    return requireNonNull(tables.get(name), name);
  }

  public void overlayWith(Function<BoundTable, Optional<Overlay>> newOverlays) {
    overlays = newOverlays;
  }

  /** A source as it was pinned, or a table as it is now. */
  public Input input(String name) {
    BoundTable table = tables.get(name);
    if (table == null) {
      return sources.open(requireNonNull(pipeline.sources().get(name), name));
    }
    Input published = published(table);
    TimeColumn time = table.layout().time();
    return overlays
        .apply(table)
        .<Input>map(
            overlay -> {
              String covered = time.withinSql(overlay.windows());
              Dataset<Row> rows =
                  published
                      .rows(Windows.ALL)
                      .where("NOT coalesce(" + covered + ", false)")
                      .union(overlay.rows().where(covered));
              return new PlainInput(rows, time, "staged rows over " + published.version());
            })
        .orElse(published);
  }

  /** The stored rows in the columns that the table is going to have. */
  public synchronized Input published(BoundTable table) {
    Layout layout = table.layout();
    return table
        .target()
        .latest()
        .filter(pin -> !table.shape().replaces(pin.rows().schema()))
        .<Input>map(
            pin ->
                pinned.compute(
                    table.name(),
                    (name, held) ->
                        held != null && held.stamp(Window.ALL).equals(pin.id())
                            ? held
                            : new TableInput(pin, layout::conform, layout.time())))
        .orElseGet(
            () ->
                new PlainInput(
                    spark.createDataFrame(List.<Row>of(), layout.schema()),
                    layout.time(),
                    "no table"));
  }
}
