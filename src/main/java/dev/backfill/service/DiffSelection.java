package dev.backfill.service;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Explanation;
import dev.backfill.api.Impact;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Selection;
import dev.backfill.api.TableResult;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.bind.Overlay;
import dev.backfill.diff.DiffRequest;
import dev.backfill.diff.ShownRows;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.Planner;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.query.Query;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowPair;
import dev.backfill.run.DryRun;
import dev.backfill.source.Input;
import dev.backfill.state.Scratch;
import dev.backfill.status.StatusReader;
import dev.backfill.table.Snapshot;
import dev.backfill.table.TableShape;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** {@code diff} and {@code show} of a selection: computes it, and keeps nothing. */
record DiffSelection(Workspace at) {
  Result diff(Request request, DiffRequest wanted) {
    return diff(at.binder().plan(inEnvironment(request)), wanted);
  }

  /** What is up to date in an environment may still differ from production. */
  Request inEnvironment(Request request) {
    return at.pipeline().environment() == null ? request : request.toBuilder().force().build();
  }

  Result diff(BoundPlan bound, DiffRequest wanted) {
    Request request = bound.request();
    if (!wanted.options().tables().isEmpty()) {
      throw BackfillException.refused(
          "Cannot use DiffOptions.tables with a selection.",
          "the request names its tables.",
          "name them there.");
    }

    List<String> planned = bound.plan().tables().stream().map(TablePlan::table).toList();
    List<String> named =
        request.selection().tables().isEmpty()
            ? planned
            : request.selection().tables().stream().map(Lineage::nameIn).toList();
    if (wanted.options().rows() != null && named.size() != 1) {
      throw DiffRequest.needsOneTable(planned);
    }
    wanted.requireAnswerable(
        planned.stream().map(name -> bound.tables().get(name).layout().schema()).toList());
    return dryRun(
        bound,
        (result, dry) -> {
          Map<BoundTable, Overlay> computed = dry.rows();
          List<String> notes = new ArrayList<>(result.notes());
          List<TableResult> tables = new ArrayList<>();
          for (TablePlan plan : bound.plan().tables()) {
            BoundTable table = bound.tables().get(plan.table());
            TableResult measured = measured(result.table(table.name()), table, plan.skipped());
            tables.add(
                wanted.isSpecific()
                        || (computed.containsKey(table)
                            && (wanted.depth() == DiffRequest.Depth.REPORT
                                || !wanted.columnsFor(table.spec()).isEmpty()))
                    ? wanted.answer(
                        measured,
                        table.spec(),
                        rows(dry.tables(), table, plan, computed.get(table)),
                        named.contains(table.name()),
                        notes)
                    : measured);
          }
          bound.plan().tables().forEach(plan -> secondCauses(bound, plan, notes));
          bound
              .plan()
              .frozen()
              .forEach(change -> change.describe(tables, false).ifPresent(notes::add));
          return new Result(result.id(), result.status(), tables, notes);
        });
  }

  /** A fix is easily blamed for what late rows or an edited dimension have moved. */
  private void secondCauses(BoundPlan bound, TablePlan plan, List<String> notes) {
    TableModel table = bound.tables().get(plan.table()).model();
    for (InputModel input : table.inputs()) {
      Map<Partition, Evidence> fixed = new TreeMap<>();
      plan.work().stream()
          .filter(work -> work.reason() == Reason.LOGIC_CHANGED)
          .forEach(
              work ->
                  at.ledger()
                      .evidence(table.name(), work.partition())
                      .filter(evidence -> evidence.inputs().containsKey(input.name()))
                      .ifPresent(evidence -> fixed.put(work.partition(), evidence)));
      Set<Partition> both =
          fixed.isEmpty() || !input.tellsChanges()
              ? Set.of()
              : bound.observer().changedBy(List.of(input), table, fixed);
      if (!both.isEmpty()) {
        notes.add(
            "%s: %s has also changed since %s was computed, so the movement there is not the fix's alone."
                .formatted(table.name(), input.name(), Partition.fold(new TreeSet<>(both))));
      }
    }
  }

  private TableResult measured(TableResult result, BoundTable table, List<Partition> skipped) {
    Ledger ledger = at.progress().ledger();
    Map<String, Impact> kept = new HashMap<>();
    skipped.forEach(
        partition ->
            ledger
                .lastWrite(table.name(), partition)
                .map(entry -> entry.requireEvidence().impact().after())
                .ifPresent(totals -> kept.put(partition.id(), new Impact(totals, totals))));
    return result.with(new Explanation(table.measures(), kept, List.of(), List.of()));
  }

  private RowPair rows(
      BoundTables tables, BoundTable table, TablePlan plan, @Nullable Overlay computed) {
    Function<StructType, Layout> layoutOf =
        schema -> TableShape.layoutOf(table.spec(), at.pipeline().zone(), schema);
    Windows skipped = Windows.covering(plan.skipped());
    Dataset<Row> none = tables.published(table).rows(Windows.ALL).limit(0);
    Dataset<Row> stored = tables.baseline(table).latest().map(Snapshot::rows).orElse(none);
    Layout layout = layoutOf.apply(stored.schema());
    return RowPair.of(
        List.of(
            new RowPair.Piece(computed == null ? none : computed.rows(), true),
            new RowPair.Piece(stored.where(layout.withinSql(skipped)), true),
            new RowPair.Piece(
                stored.where(
                    layout.withinSql(
                        computed == null ? skipped : skipped.plus(computed.windows()))),
                false)),
        layoutOf);
  }

  ShownRows show(Request request, int limit) {
    if (limit < 1 || limit > 10_000) {
      throw BackfillException.refused(
          "Cannot show " + limit + " rows.",
          "the limit is from 1 to 10,000.",
          "ask for fewer, or stage the rows and query them.");
    }
    if (request.selection().tables().stream().anyMatch(at.pipeline().views()::containsKey)) {
      return showView(request.selection(), limit);
    }
    Request.Builder all = request.toBuilder().force().allowEmpty().noDownstream();
    List<String> named = request.selection().tables();
    Lineage.requireKnown(at.pipeline().tables().keySet(), named);
    if (request.selection().isScheduled()) {
      if (named.isEmpty()
          || !named.stream()
              .allMatch(
                  name ->
                      requireNonNull(at.pipeline().tables().get(Lineage.nameIn(name))).isWhole())) {
        throw BackfillException.refused(
            "Cannot tell which partitions to show.",
            "the selection has no dates.",
            "add --dates, --start or --full.");
      }
      all.full();
    }
    return dryRun(
        at.binder().planToShow(all.build()),
        (result, dry) -> ShownRows.of(result, dry.rows(), limit));
  }

  /** A view has no partitions of its own, so its inputs are cut to the dates. */
  private ShownRows showView(Selection selection, int limit) {
    if (selection.tables().size() > 1 || selection.isPartial() || selection.affectedBy() != null) {
      throw BackfillException.refused(
          "Cannot show that selection of a view.",
          "a view is shown alone, and has only dates to choose by.",
          "name just the view, with --start and --end or --dates.");
    }
    String name = selection.tables().get(0);
    BoundTables tables = at.binder().whatever(StatusReader.everything(List.of()));
    Query view = tables.parsed().view(name);
    Windows dates = Planner.datesOf(selection, at.pipeline().zone());
    Map<String, Dataset<Row>> inputs = new HashMap<>();
    for (String read : view.reads()) {
      if (tables.unbound().containsKey(read)) {
        throw tables.unbound().get(read);
      }
      if (at.pipeline().sources().containsKey(read)
          || at.pipeline().stored().stream().anyMatch(spec -> spec.name().equals(read))) {
        Input input = tables.input(read);
        TimeColumn time = input.time();
        inputs.put(
            read,
            time == null || dates.covers(Window.ALL)
                ? input.rows(Windows.ALL)
                : input.rows(dates).where(time.scanSql(dates)));
      }
    }
    Instant first =
        dates.list().stream()
            .filter(Window::hasStart)
            .map(Window::start)
            .findFirst()
            .orElse(at.clock().now());
    Partition day = Partition.containing(first, Grain.DAY, at.pipeline().zone());
    boolean isOneDay = dates.equals(Windows.covering(List.of(day)));
    if (view.usesTime() && !isOneDay) {
      throw BackfillException.refused(
          "Cannot show the view " + name + " for these dates.",
          "it has a parameter such as :partition, which has one value for each day.",
          "give one day with --dates, or show a table that reads it.");
    }
    return ShownRows.ofView(name, view.evaluate(inputs, day), limit);
  }

  private <T> T dryRun(BoundPlan bound, BiFunction<Result, DryRun, T> use) {
    try (Scratch scratch = at.folders().scratchOfDryRun()) {
      DryRun dry = new DryRun(at.binder(), bound, at.ledger(), at.clock(), at.listener(), scratch);
      return use.apply(dry.run(), dry);
    }
  }
}
