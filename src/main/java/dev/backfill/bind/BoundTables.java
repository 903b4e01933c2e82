package dev.backfill.bind;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import dev.backfill.config.SourceSpec;
import dev.backfill.io.Errors;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.TableModel;
import dev.backfill.rows.Layout;
import dev.backfill.source.Input;
import dev.backfill.source.PlainInput;
import dev.backfill.source.TableInput;
import dev.backfill.source.WholeInput;
import dev.backfill.state.migrate.FingerprintAliases.Alias;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.time.Windows;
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
import org.apache.spark.sql.types.StructType;

/** The tables that a selection involves, upstream first, and their inputs. */
public final class BoundTables {
  private final SparkSession spark;
  private final Pipeline pipeline;
  private final ParsedPipeline parsed;

  private final Function<SourceSpec, Input> sources;
  private final Map<String, BoundTable> tables;
  private final Snapshots snapshots;
  private final Map<String, Production> production;
  private final Map<String, BackfillException> unbound;
  private final LogicNames names;
  private final Map<String, TableInput> pinned = new HashMap<>();
  private final Function<BoundTable, Optional<Overlay>> overlays;
  private final boolean comparesWithProduction;

  BoundTables(
      SparkSession spark,
      Pipeline pipeline,
      ParsedPipeline parsed,
      Function<SourceSpec, Input> sources,
      Map<String, BoundTable> tables,
      Snapshots snapshots,
      Map<String, Production> production,
      Map<String, BackfillException> unbound,
      LogicNames names,
      Function<BoundTable, Optional<Overlay>> overlays,
      boolean comparesWithProduction) {
    this.spark = spark;
    this.pipeline = pipeline;
    this.parsed = parsed;
    this.sources = sources;
    this.tables = tables;
    this.snapshots = snapshots;
    this.production = production;
    this.unbound = unbound;
    this.names = names;
    this.overlays = overlays;
    this.comparesWithProduction = comparesWithProduction;
  }

  /**
   * The same tables, with rows that are not in them yet laid over their own.
   *
   * @param isDryRun nothing is written, so an environment compares with production
   */
  public BoundTables with(Function<BoundTable, Optional<Overlay>> newOverlays, boolean isDryRun) {
    return new BoundTables(
        spark,
        pipeline,
        parsed,
        sources,
        tables,
        snapshots,
        production,
        unbound,
        names,
        newOverlays,
        isDryRun);
  }

  public SparkSession spark() {
    return spark;
  }

  public Pipeline pipeline() {
    return pipeline;
  }

  public ParsedPipeline parsed() {
    return parsed;
  }

  public Snapshots snapshots() {
    return snapshots;
  }

  /** See {@link LogicNames#added}. */
  public List<Alias> newAliases() {
    return names.added();
  }

  /** See {@link LogicNames#reworded}. */
  public Set<String> reworded() {
    return names.reworded();
  }

  /** The tables that were left out, each with the failure that it goes back to. */
  public Map<String, BackfillException> unbound() {
    return unbound;
  }

  /** A note for each failure that left tables out. */
  public List<String> unboundInWords() {
    Map<BackfillException, List<String>> byFailure = new LinkedHashMap<>();
    unbound.forEach(
        (table, failure) ->
            byFailure.computeIfAbsent(failure, first -> new ArrayList<>()).add(table));
    return byFailure.entrySet().stream()
        .map(
            failure ->
                "Left out: %s. %s"
                    .formatted(
                        String.join(", ", failure.getValue()),
                        Errors.describe(failure.getKey(), pipeline)))
        .toList();
  }

  public Map<String, TableIdentity> identities(Collection<String> tableNames) {
    Map<String, TableIdentity> identities = new TreeMap<>();
    tableNames.stream()
        .filter(tables::containsKey)
        .forEach(name -> identities.put(name, get(name).identity(pipeline.state())));
    return identities;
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

  public BackfillRecord.TableLogic logicOf(String table) {
    return get(table).logic(pipeline);
  }

  /** The table with whose rows the new ones are compared. */
  public StoredTable baseline(BoundTable table) {
    Production original = production.get(table.name());
    return comparesWithProduction && original != null ? original.table() : table.target();
  }

  /** In an environment, the table in production, unless that is the baseline already. */
  public Optional<StoredTable> original(BoundTable table) {
    return Optional.ofNullable(production.get(table.name()))
        .filter(any -> !comparesWithProduction)
        .map(Production::table);
  }

  /** In an environment, the table's columns in production, if it is there. */
  Optional<StructType> productionColumns(BoundTable table) {
    return Optional.ofNullable(production.get(table.name())).flatMap(Production::schema);
  }

  public Input input(InputModel model) {
    return snapshots
        .find(model.name())
        .map(snapshot -> snapshot.asInput(model.readsAll()))
        .orElseGet(() -> WholeInput.asReadBy(model, input(model.name())));
  }

  /** A source as it was pinned, a snapshot's latest capture, or a table as it is now. */
  public Input input(String name) {
    BoundTable table = tables.get(name);
    if (table == null) {
      return snapshots
          .find(name)
          .map(snapshot -> snapshot.asInput(false))
          .orElseGet(() -> sources.apply(requireNonNull(pipeline.sources().get(name), name)));
    }
    Input visible = overProduction(published(table), table);
    return overlays
        .apply(table)
        .<Input>map(
            overlay ->
                new PlainInput(
                    table
                        .layout()
                        .overlay(visible.rows(Windows.ALL), overlay.windows(), overlay.rows()),
                    table.layout().time(),
                    "staged rows over " + visible.version()))
        .orElse(visible);
  }

  /** The rows of which a partial backfill changes a part, given the baseline's. */
  public Dataset<Row> rowsToAmend(BoundTable table, StoredRows stored) {
    Dataset<Row> rows = stored.rows() == null ? none(table) : table.layout().conform(stored.rows());
    return comparesWithProduction
        ? rows
        : overProduction(new PlainInput(rows, table.layout().time(), ""), table).rows(Windows.ALL);
  }

  private synchronized Input overProduction(Input own, BoundTable table) {
    Production original = production.get(table.name());
    return original == null ? own : original.beneath(own, table);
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
                        held != null && held.isAt(pin)
                            ? held
                            : new TableInput(pin, layout::conform, layout.time())))
        .orElseGet(() -> new PlainInput(none(table), layout.time(), "no table"));
  }

  private Dataset<Row> none(BoundTable table) {
    return spark.createDataFrame(List.<Row>of(), table.layout().schema());
  }
}
