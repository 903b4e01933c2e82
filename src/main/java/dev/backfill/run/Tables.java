package dev.backfill.run;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.TableModel;
import dev.backfill.query.Query;
import dev.backfill.rows.Layout;
import dev.backfill.session.Background;
import dev.backfill.source.Input;
import dev.backfill.source.PlainInput;
import dev.backfill.source.Sources;
import dev.backfill.source.TableInput;
import dev.backfill.table.StoredTable;
import dev.backfill.table.delta.DeltaFormat;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The tables that a selection involves, upstream first, and their inputs. */
final class Tables {
  private final Workspace workspace;
  private final Sources sources;
  private final Map<String, Table> tables = new LinkedHashMap<>();
  private final Map<String, TableInput> pinned = new HashMap<>();
  private Function<Table, Optional<Overlay>> overlays = table -> Optional.empty();

  Tables(Workspace workspace, Selection selection) {
    this.workspace = workspace;
    Pipeline pipeline = workspace.pipeline();
    this.sources =
        new Sources(
            workspace.spark(),
            workspace.storage(),
            new DeltaFormat(workspace.spark(), workspace.storage()),
            pipeline.zone());
    // Loading a Delta log is slow, so the progress table, sources and tables load side by side.
    CompletableFuture<Ledger> ledger = Background.start(workspace::ledger);
    try {
      Map<String, Query> queries = new HashMap<>();
      Map<String, Set<String>> reads = new LinkedHashMap<>();
      pipeline
          .tables()
          .forEach(
              (name, spec) -> {
                Query query = TableBinder.parse(workspace, name, spec.logic());
                queries.put(name, query);
                reads.put(name, query.reads());
              });
      Map<String, StoredTable> targets = new LinkedHashMap<>();
      Lineage.involved(reads, selection)
          .forEach(
              name ->
                  targets.put(
                      name,
                      new DeltaFormat(workspace.spark(), workspace.storage())
                          .table(spec(name).location())));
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
                  new TableBinder(workspace, sources, tables, spec(name), target)
                      .bind(requireNonNull(queries.get(name)), selection.isEverything())));
    } finally {
      ledger.exceptionally(unread -> null).join();
    }
    Background.await(ledger);
  }

  private TableSpec spec(String name) {
    return requireNonNull(workspace.pipeline().tables().get(name));
  }

  List<Table> all() {
    return List.copyOf(tables.values());
  }

  List<TableModel> models() {
    return all().stream().map(Table::model).toList();
  }

  Table get(String name) {
    return requireNonNull(tables.get(name), name);
  }

  void overlayWith(Function<Table, Optional<Overlay>> newOverlays) {
    overlays = newOverlays;
  }

  /** A source as it was pinned, or a table as it is now. */
  Input input(String name) {
    Table table = tables.get(name);
    if (table == null) {
      return sources.open(requireNonNull(workspace.pipeline().sources().get(name), name));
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
  synchronized Input published(Table table) {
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
            () -> new PlainInput(workspace.noRows(layout.schema()), layout.time(), "no table"));
  }
}
