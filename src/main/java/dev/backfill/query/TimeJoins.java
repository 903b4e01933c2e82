package dev.backfill.query;

import static java.util.Objects.requireNonNull;

import dev.backfill.time.Grain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Refuses a query that matches the rows of two windowed inputs on something other than time: rows
 * of different partitions never meet, and nothing would say so. Where both are summed up first, as
 * in sales and visits by country, the match is between one partition's totals, and it only warns.
 *
 * <p>Unlike the proof, it follows time through every node, since it only asks what a join means.
 */
final class TimeJoins {
  private final AnalysedPlan plan;
  private final OutputShape output;
  private final Refusals refusals;
  private final Warnings warnings;
  private final Set<String> notes = new LinkedHashSet<>();
  private final Map<String, Rows> ctes = new HashMap<>();

  /** What is known of a node's rows. Columns go by id. */
  private static final class Rows {
    /** The windowed inputs whose rows can still be matched: a grand total has none. */
    final Set<InputShape> inputs = new LinkedHashSet<>();

    /** Those of which single rows are left, and not only totals. */
    final Set<InputShape> unsummed = new HashSet<>();

    final Map<String, TimeKey> times = new HashMap<>();
    final Map<String, Set<InputShape>> sources = new HashMap<>();

    /** In a subquery, the times that it equates with the outer query's. */
    final List<TimeKey> correlated = new ArrayList<>();

    void add(Rows other) {
      inputs.addAll(other.inputs);
      unsummed.addAll(other.unsummed);
      times.putAll(other.times);
      sources.putAll(other.sources);
      correlated.addAll(other.correlated);
    }

    /** The inputs that these expressions take values from. */
    Set<InputShape> sourcesOf(List<CatalystNode> expressions) {
      Set<InputShape> found = new LinkedHashSet<>();
      expressions.stream()
          .flatMap(expression -> expression.tree().stream())
          .filter(part -> part.is("AttributeReference"))
          .forEach(column -> found.addAll(sources.getOrDefault(column.id(), Set.of())));
      return found;
    }

    /**
     * The inputs that a match on these expressions concerns. Through a dimension's columns, that is
     * all of them.
     */
    Set<InputShape> matchedBy(List<CatalystNode> expressions) {
      Set<InputShape> named = sourcesOf(expressions);
      named.retainAll(inputs);
      return named.isEmpty() ? inputs : named;
    }
  }

  private TimeJoins(AnalysedPlan plan, OutputShape output, Refusals refusals, Warnings warnings) {
    this.warnings = warnings;
    this.plan = plan;
    this.output = output;
    this.refusals = refusals;
  }

  /** Throws the refusal, or gives the warnings. */
  static List<String> require(
      AnalysedPlan plan, OutputShape output, Refusals refusals, Warnings warnings) {
    TimeJoins joins = new TimeJoins(plan, output, refusals, warnings);
    if (plan.windowedIn(plan.root()).stream().filter(input -> !input.windowStated()).count() > 1) {
      joins.walk(plan.root(), List.of(), new Rows());
    }
    return List.copyOf(joins.notes);
  }

  private Rows walk(CatalystNode node, List<CatalystNode> above, Rows outer) {
    Optional<InputShape> input = plan.windowedAt(node);
    if (input.isPresent()) {
      return input(node, input.get());
    } else if (node.is("WithCTE")) {
      return walk(node.node("plan"), List.of(), outer);
    } else if (node.is("CTERelationRef")) {
      return cte(node, outer);
    }
    List<Rows> children =
        node.children().stream()
            .map(child -> walk(child, AnalysedPlan.conditionsBelow(node, above), outer))
            .toList();
    Rows rows = new Rows();
    children.forEach(rows::add);
    if (node.is("Join")) {
      List<CatalystNode> conditions = AnalysedPlan.conditionsOf(node, above);
      Rows left = children.get(0);
      Rows right = children.get(1);
      requireOnTime(
          left.matchedBy(conditions),
          right.matchedBy(conditions),
          TimeKeys.equated(conditions, keys(left), keys(right)),
          rows.unsummed,
          node.line());
    } else if (node.is("Intersect") || node.is("Except")) {
      requireOnTime(
          children.get(0).inputs,
          children.get(1).inputs,
          paired(node.output(), rows, node.node("right").output(), rows),
          rows.inputs,
          node.line());
    } else if (node.is("Union")) {
      stack(node.output(), node.children().stream().map(CatalystNode::output).toList(), rows);
    } else if (node.is("Expand")) {
      stack(
          node.output(),
          node.nodes("projections").stream().map(projection -> projection.nodes("toList")).toList(),
          rows);
    }
    if (node.is("Filter") || node.is("Join")) {
      rows.correlated.addAll(
          TimeKeys.equated(AnalysedPlan.conditionsBelow(node, List.of()), keys(outer), keys(rows)));
    }
    subqueries(node, rows, outer);
    node.expressions().stream()
        .filter(expression -> expression.is("Alias"))
        .forEach(alias -> name(alias, rows));
    if (node.is("Aggregate")
        && node.nodes("groupingExpressions").stream().allMatch(group -> group.flag("foldable"))) {
      rows.inputs.clear();
    }
    if (node.is("Aggregate")
        && node.expressions().stream().anyMatch(part -> part.is("AggregateExpression"))) {
      rows.unsummed.clear();
    }
    return rows;
  }

  private static Rows input(CatalystNode node, InputShape input) {
    Rows rows = new Rows();
    rows.inputs.add(input);
    rows.unsummed.add(input);
    rows.times.putAll(TimeKeys.ofInput(node.output(), input.windowedTime(), input.name()));
    node.output().forEach(column -> rows.sources.put(column.id(), Set.of(input)));
    return rows;
  }

  private Rows cte(CatalystNode reference, Rows outer) {
    String id = reference.text("cteId");
    CatalystNode body = plan.definitionOf(reference);
    if (ctes.putIfAbsent(id, new Rows()) == null) {
      ctes.put(id, walk(body, List.of(), outer));
    }
    Rows rows = new Rows();
    rows.add(requireNonNull(ctes.get(id)));
    stack(reference.output(), List.of(body.output()), rows);
    return rows;
  }

  private void name(CatalystNode alias, Rows rows) {
    CatalystNode value = alias.node("child");
    if (Term.picksOneValue(value)) {
      value = value.node("aggregateFunction").children().get(0);
    }
    keys(rows).of(value).ifPresent(key -> rows.times.put(alias.id(), key));
    rows.sources.put(alias.id(), rows.sourcesOf(List.of(alias)));
  }

  /**
   * Names columns that take their values from any of these branches. One tells time if each branch
   * that fills it from a windowed input does.
   */
  private void stack(List<CatalystNode> columns, List<List<CatalystNode>> branches, Rows rows) {
    TimeKeys keys = keys(rows);
    for (int i = 0; i < columns.size(); i++) {
      int position = i;
      List<CatalystNode> values =
          branches.stream()
              .map(branch -> branch.get(position))
              .filter(value -> !rows.sourcesOf(List.of(value)).isEmpty())
              .toList();
      Optional<TimeKey> time =
          values.stream()
              .map(keys::of)
              .reduce((a, b) -> a.flatMap(key -> b.flatMap(key::or)))
              .flatMap(key -> key);
      rows.times.compute(columns.get(i).id(), (id, old) -> time.orElse(null));
      rows.sources.put(columns.get(i).id(), rows.sourcesOf(values));
    }
  }

  private void subqueries(CatalystNode node, Rows rows, Rows outer) {
    for (CatalystNode expression : node.expressions()) {
      if (expression.is("InSubquery")) {
        subquery(expression.node("query"), expression.nodes("values"), rows, outer);
      } else if (expression.is("SubqueryExpression") && !expression.is("ListQuery")) {
        subquery(expression, List.of(), rows, outer);
      }
    }
  }

  /** IN, LATERAL and a correlated subquery each match rows as a join does. */
  private void subquery(CatalystNode subquery, List<CatalystNode> sought, Rows rows, Rows outer) {
    Rows scope = new Rows();
    scope.add(outer);
    scope.add(rows);
    CatalystNode body = subquery.node("plan");
    Rows inner = walk(body, List.of(), scope);
    List<CatalystNode> correlations = subquery.nodes("outerAttrs");
    if (sought.isEmpty() && correlations.isEmpty() && !subquery.is("LateralSubquery")) {
      return;
    }
    List<TimeKey> equated = new ArrayList<>(inner.correlated);
    equated.addAll(paired(sought, scope, body.output(), inner));
    Set<InputShape> matched = correlations.isEmpty() ? inner.inputs : plan.windowedIn(body);
    scope.unsummed.addAll(inner.unsummed);
    requireOnTime(
        scope.matchedBy(Stream.concat(sought.stream(), correlations.stream()).toList()),
        matched,
        equated,
        scope.unsummed,
        subquery.line());
    rows.unsummed.addAll(inner.unsummed);
    rows.inputs.addAll(matched);
    inner.times.forEach(rows.times::putIfAbsent);
    inner.sources.forEach(rows.sources::putIfAbsent);
  }

  private List<TimeKey> paired(
      List<CatalystNode> left, Rows leftRows, List<CatalystNode> right, Rows rightRows) {
    List<TimeKey> equated = new ArrayList<>();
    for (int i = 0; i < left.size(); i++) {
      Optional<TimeKey> other = keys(rightRows).of(right.get(i));
      keys(leftRows).of(left.get(i)).flatMap(key -> other.flatMap(key::or)).ifPresent(equated::add);
    }
    return equated;
  }

  private void requireOnTime(
      Set<InputShape> lefts,
      Set<InputShape> rights,
      List<TimeKey> equated,
      Set<InputShape> unsummed,
      int line) {
    for (InputShape left : lefts) {
      for (InputShape right : rights) {
        // An input of months shows the whole month to each of its days, so a join on the month
        // loses nothing.
        boolean onTime =
            Stream.of(output.grain(), resolution(left), resolution(right))
                .anyMatch(unit -> TimeKey.tell(equated, unit));
        if (!onTime && !left.equals(right) && !left.windowStated() && !right.windowStated()) {
          if (unsummed.contains(left) || unsummed.contains(right)) {
            throw refusals.joinAcrossTime(left.name(), right.name(), line);
          }
          notes.add(warnings.joinOfSums(left.name(), right.name(), line));
        }
      }
    }
  }

  private static Grain resolution(InputShape input) {
    return input.windowedTime().resolution();
  }

  private TimeKeys keys(Rows rows) {
    return new TimeKeys(output.zone(), rows.times);
  }
}
