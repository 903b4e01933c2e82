package dev.backfill.query;

import dev.backfill.query.Formula.Probe;
import dev.backfill.time.Window;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** Follows a plan's columns back to its inputs, and lists the places that select rows by time. */
final class TimeFlow {
  /** CTEs that each read the last one twice double the scans with every step. */
  private static final int MOST_SCANS = 128;

  /**
   * Conditions on time that hold together.
   *
   * @param branch the last of them only chooses a value, as in a CASE, and keeps every row
   */
  record Selection(List<Term> conditions, boolean branch) {}

  /**
   * A window function.
   *
   * @param conditions those that its rows have passed
   * @param inputs the windowed inputs below it
   */
  record WindowCall(Term call, List<Term> conditions, List<InputShape> inputs) {}

  /** A node's columns by id, and the conditions on time that its rows have passed. */
  private record Rows(Map<String, ColumnOrigin> columns, List<Term> conditions) {}

  private final AnalysedPlan plan;
  private final Probe probe;
  private final TimeValues values;
  private final List<Selection> selections = new ArrayList<>();
  private final List<WindowCall> windowCalls = new ArrayList<>();
  private final Map<Scan, Window> series = new HashMap<>();
  private final Term partitionColumn;
  private int scans;

  TimeFlow(AnalysedPlan plan, OutputShape output, Probe probe) {
    this.plan = plan;
    this.probe = probe;
    this.values = new TimeValues(output.zone());
    Rows rows = walk(plan.root(), Map.of());
    select(rows.conditions(), false);
    this.partitionColumn =
        new Term(
            plan.root().output().stream()
                .filter(column -> column.text("name").equalsIgnoreCase(output.partitionColumn()))
                .findFirst()
                .orElseThrow(),
            rows.columns());
  }

  Probe probe() {
    return probe;
  }

  List<Selection> selections() {
    return selections;
  }

  List<WindowCall> windowCalls() {
    return windowCalls;
  }

  Term partitionColumn() {
    return partitionColumn;
  }

  /** From the first to the last time of a generated series; all time for any other scan. */
  Window extentOf(Scan scan) {
    return series.getOrDefault(scan, Window.ALL);
  }

  private Rows walk(CatalystNode node, Map<String, ColumnOrigin> outer) {
    Optional<InputShape> input = plan.windowedAt(node);
    if (input.isPresent()) {
      return scan(node, input.get());
    } else if (node.is("WithCTE")) {
      return walk(node.node("plan"), outer);
    }
    // Each reference to a CTE is walked anew, and so has scans of its own.
    List<CatalystNode> children =
        node.is("CTERelationRef") ? List.of(plan.definitionOf(node)) : node.children();
    Map<String, ColumnOrigin> scope = new HashMap<>(outer);
    List<Term> conditions = new ArrayList<>();
    List<List<Term>> branches = new ArrayList<>();
    for (CatalystNode child : children) {
      Rows rows = walk(child, outer);
      List<CatalystNode> output = child.output();
      output.forEach(column -> scope.compute(column.id(), (id, old) -> rows.columns().get(id)));
      conditions.addAll(rows.conditions());
      branches.add(output.stream().map(column -> new Term(column, rows.columns())).toList());
    }
    List<CatalystNode> expressions = node.expressions();
    expressions.stream()
        .filter(expression -> expression.is("SubqueryExpression"))
        .forEach(subquery -> subquery(subquery, scope, conditions));
    Term here = new Term(node, scope);
    note(here, expressions, conditions);
    Map<String, ColumnOrigin> columns = new HashMap<>(scope);
    if (node.is("Union") || node.is("CTERelationRef") || node.is("UnionLoop")) {
      stack(node, branches, columns);
    } else if (node.is("Expand")) {
      stack(
          node,
          node.nodes("projections").stream()
              .map(row -> row.nodes("toList").stream().map(here::with).toList())
              .toList(),
          columns);
    } else if (node.is("Generate")) {
      Term generator = here.with(node.node("generator"));
      for (CatalystNode column : node.nodes("generatorOutput")) {
        columns.put(
            column.id(),
            series(generator, column.type())
                .orElseGet(() -> ColumnOrigin.computed(List.of(generator))));
      }
    }
    expressions.stream()
        .filter(expression -> expression.is("Alias"))
        .forEach(alias -> columns.put(alias.id(), named(here, alias)));
    return new Rows(columns, conditions);
  }

  private Rows scan(CatalystNode node, InputShape input) {
    if (++scans > MOST_SCANS) {
      throw new IllegalStateException("The query reads its inputs in too many places.");
    }
    Scan scan = Scan.of(input);
    TimeShape time = input.windowedTime();
    Map<String, ColumnOrigin> columns = new HashMap<>();
    for (CatalystNode column : node.output()) {
      columns.put(
          column.id(),
          IntStream.range(0, time.columns().size())
              .filter(i -> column.text("name").equalsIgnoreCase(time.columns().get(i)))
              .mapToObj(i -> ColumnOrigin.time(scan, values.ofColumn(time, i, column.type())))
              .findFirst()
              .orElseGet(() -> ColumnOrigin.plain(scan)));
    }
    return new Rows(columns, List.of());
  }

  /** Adds what a subquery returns to the scope of the node that holds it. */
  private void subquery(CatalystNode subquery, Map<String, ColumnOrigin> scope, List<Term> passed) {
    CatalystNode body = subquery.node("plan");
    Rows rows = walk(body, Map.copyOf(scope));
    passed.addAll(rows.conditions());
    if (subquery.is("ScalarSubquery")) {
      scope.put(
          subquery.id(),
          ColumnOrigin.computed(List.of(new Term(body.output().get(0), rows.columns()))));
    } else if (subquery.is("LateralSubquery")) {
      body.output()
          .forEach(column -> scope.compute(column.id(), (id, old) -> rows.columns().get(id)));
    }
  }

  /** Records how a node selects by time, and adds its own conditions to those passed. */
  private void note(Term here, List<CatalystNode> expressions, List<Term> passed) {
    CatalystNode node = here.node();
    if (node.is("Filter") || node.is("Join") || node.is("LateralJoin")) {
      node.nodes("condition").stream()
          .flatMap(condition -> condition.conjuncts().stream())
          .map(here::with)
          .filter(condition -> !condition.times().isEmpty())
          .forEach(passed::add);
      return;
    }
    // A filter above these does not narrow what they see.
    if (node.is("Window") || node.is("GlobalLimit")) {
      select(passed, false);
    }
    for (CatalystNode expression : expressions) {
      if (expression.is("WindowExpression")) {
        windowCalls.add(
            new WindowCall(
                here.with(expression), List.copyOf(passed), List.copyOf(plan.windowedIn(node))));
      }
    }
    node.parts().stream()
        .filter(part -> part.is("Expression"))
        .flatMap(
            part ->
                part.tree(inner -> !inner.isCondition() && !inner.is("PlanExpression")).stream())
        .filter(CatalystNode::isCondition)
        .map(here::with)
        .filter(condition -> !condition.times().isEmpty())
        .forEach(
            condition ->
                select(Stream.concat(passed.stream(), Stream.of(condition)).toList(), true));
  }

  private void select(List<Term> conditions, boolean branch) {
    if (!conditions.isEmpty()) {
      selections.add(new Selection(List.copyOf(conditions), branch));
    }
  }

  private static ColumnOrigin named(Term here, CatalystNode alias) {
    ColumnOrigin column = ColumnOrigin.computed(List.of(here.with(alias.node("child"))));
    if (!here.node().is("Aggregate")) {
      return column;
    }
    List<CatalystNode> groups = here.node().nodes("groupingExpressions");
    List<CatalystNode> picks = alias.tree().stream().filter(Term::picksOneValue).toList();
    if (picks.isEmpty() || groups.stream().anyMatch(group -> !here.with(group).times().isEmpty())) {
      return column;
    }
    boolean earliestOfKey =
        groups.stream().anyMatch(group -> !group.flag("foldable"))
            && picks.get(0).node("aggregateFunction").is("Min");
    return column.picked(scan -> scan.picked(earliestOfKey));
  }

  private static void stack(
      CatalystNode node, List<List<Term>> branches, Map<String, ColumnOrigin> columns) {
    List<CatalystNode> output = node.output();
    for (int i = 0; i < output.size(); i++) {
      int position = i;
      columns.put(
          output.get(i).id(),
          ColumnOrigin.computed(branches.stream().map(branch -> branch.get(position)).toList()));
    }
  }

  /** A date spine, such as {@code explode(sequence(date_sub(:partition, 6), :partition))}. */
  private Optional<ColumnOrigin> series(Term generator, DataType type) {
    if (!generator.node().is("ExplodeBase") || !TimeKeys.isTemporal(type)) {
      return Optional.empty();
    }
    // From a fixed time to a made-up partition, centuries later, there would be millions of steps.
    CatalystNode steps = generator.node().node("child");
    if (steps.is("Sequence")
        && !type.equals(DataTypes.DateType)
        && steps.children().stream()
            .limit(2)
            .anyMatch(
                end ->
                    Formula.of(generator.with(end), Map.of(), probe)
                        .filter(Formula::usesPartition)
                        .isEmpty())) {
      return Optional.empty();
    }
    NavigableMap<Instant, Object> times = new TreeMap<>();
    Formula.of(generator.with(generator.node().node("child")), Map.of(), probe)
        .filter(Formula::usesPartition)
        .flatMap(formula -> formula.at(Instant.EPOCH))
        .filter(ArrayData.class::isInstance)
        .stream()
        .flatMap(array -> Stream.of(((ArrayData) array).toObjectArray(type)))
        .filter(value -> value != null)
        .forEach(value -> times.put(values.read(value, type).toInstant(), value));
    if (times.isEmpty()) {
      return Optional.empty();
    }
    Scan scan = Scan.ofSeries();
    series.put(scan, new Window(times.firstKey(), times.lastKey().plusSeconds(1)));
    return Optional.of(
        ColumnOrigin.time(
            scan,
            time ->
                (time.isBefore(times.firstKey()) ? times.firstEntry() : times.floorEntry(time))
                    .getValue()));
  }
}
