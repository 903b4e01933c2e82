package dev.backfill.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Tells from a query's plan which of its columns are not worth adding up. */
final class Additivity {
  private static final List<String> ADDITIVE_AGGREGATES =
      List.of("Sum", "TrySum", "Count", "CountIf");
  private static final List<String> DIVISIONS = List.of("DivModLike", "TryDivide", "Pmod");

  /** For each column of the plan, by id, what computes it: one for each branch of a UNION. */
  private final Map<String, List<CatalystNode>> definitions = new HashMap<>();

  private final Map<String, Boolean> verdicts = new HashMap<>();

  private Additivity(AnalysedPlan plan) {
    for (CatalystNode node : plan.root().tree()) {
      if (node.is("Alias")) {
        define(node, node.node("child"));
      } else if (node.is("Union") || node.is("CTERelationRef")) {
        List<CatalystNode> output = node.output();
        for (CatalystNode branch :
            node.is("Union") ? node.children() : List.of(plan.definitionOf(node))) {
          List<CatalystNode> columns = branch.output();
          IntStream.range(0, output.size()).forEach(i -> define(output.get(i), columns.get(i)));
        }
      }
    }
  }

  /** The averages, ratios, minima, maxima, running totals and grouping keys among its columns. */
  static Set<String> exceptionsIn(AnalysedPlan plan) {
    Additivity additivity = new Additivity(plan);
    return plan.root().output().stream()
        .filter(column -> !additivity.addsUp(column) || isKey(plan.root(), column))
        .map(column -> column.text("name"))
        .collect(toSet());
  }

  /** Whether the last aggregation passes it on with no aggregate function. */
  private static boolean isKey(CatalystNode node, CatalystNode column) {
    if (node.is("Aggregate")) {
      return node.nodes("aggregateExpressions").stream()
          .anyMatch(
              made ->
                  made.id().equals(column.id())
                      && made.tree().stream().noneMatch(part -> part.is("AggregateExpression")));
    }
    List<CatalystNode> children = node.is("WithCTE") ? List.of(node.node("plan")) : node.children();
    return children.size() == 1 && isKey(children.get(0), column);
  }

  private void define(CatalystNode column, CatalystNode definition) {
    definitions.computeIfAbsent(column.id(), id -> new ArrayList<>()).add(definition);
  }

  private boolean addsUp(CatalystNode value) {
    if (value.is("Attribute")) {
      // The first entry ends the descent into a column that is defined by itself.
      if (verdicts.putIfAbsent(value.id(), true) == null) {
        verdicts.put(
            value.id(),
            definitions.getOrDefault(value.id(), List.of()).stream().allMatch(this::addsUp));
      }
      return requireNonNull(verdicts.get(value.id()));
    }
    if (value.is("AggregateExpression")) {
      return ADDITIVE_AGGREGATES.stream().anyMatch(value.node("aggregateFunction")::is);
    }
    if (value.is("WindowExpression") || value.is("PlanExpression")) {
      return false;
    }
    if (DIVISIONS.stream().anyMatch(value::is)
        && value.node("right").tree().stream()
            .anyMatch(part -> part.is("Attribute") || part.is("AggregateExpression"))) {
      return false;
    }
    return value.children().stream()
        .filter(operand -> !operand.isCondition())
        .allMatch(this::addsUp);
  }
}
