package dev.backfill.query;

import static java.util.stream.Collectors.toCollection;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** An expression of a plan, with the columns that it can see, by id. */
record Term(CatalystNode node, Map<String, ColumnOrigin> scope) {
  private static final Set<String> PICK_ONE_VALUE =
      Set.of("Min", "Max", "First", "Last", "AnyValue");

  /** Whether the node is an aggregate that returns one of the values it is given. */
  static boolean picksOneValue(CatalystNode node) {
    return node.is("AggregateExpression")
        && PICK_ONE_VALUE.contains(node.node("aggregateFunction").kind());
  }

  /** The key of the column, or of the scalar subquery, that a node refers to; else empty. */
  static String idOf(CatalystNode node) {
    return node.is("AttributeReference") || node.is("OuterReference") || node.is("ScalarSubquery")
        ? node.id()
        : "";
  }

  Term with(CatalystNode other) {
    return new Term(other, scope);
  }

  List<ColumnOrigin> columns() {
    return columnsAmong(node.tree(part -> !part.is("PlanExpression")));
  }

  /** The scans whose time it is made from. A count or a sum is no time, whatever it counts. */
  Set<Scan> times() {
    return columnsAmong(
            node.tree(
                part ->
                    !part.is("PlanExpression")
                        && !part.is("WindowSpecDefinition")
                        && !part.is("RankLike")
                        && (!part.is("AggregateExpression") || picksOneValue(part))))
        .stream()
        .flatMap(column -> column.times().stream())
        .collect(toCollection(LinkedHashSet::new));
  }

  private List<ColumnOrigin> columnsAmong(List<CatalystNode> parts) {
    return parts.stream().map(Term::idOf).map(scope::get).filter(Objects::nonNull).toList();
  }
}
