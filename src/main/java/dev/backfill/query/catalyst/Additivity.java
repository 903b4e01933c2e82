package dev.backfill.query.catalyst;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.backfill.time.Reach;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tells from a query's plan which of its columns are not worth adding up. */
public final class Additivity {

  private final Map<ColumnOrigin, Boolean> verdicts = new HashMap<>();

  private final boolean dayIsPartition;

  private Additivity(boolean dayIsPartition) {
    this.dayIsPartition = dayIsPartition;
  }

  /**
   * The averages, ratios, minima, maxima, distinct counts, running totals, subtotals and grouping
   * keys among its columns.
   */
  public static Set<String> exceptionsIn(AnalysedPlan plan, boolean dayIsPartition) {
    Additivity additivity = new Additivity(dayIsPartition);
    CatalystNode root = plan.root().node();
    return root.output().stream()
        .filter(
            column ->
                !additivity.addsUp(plan.column(column.text("name")).term()) || isKey(root, column))
        .map(column -> column.text("name"))
        .collect(toSet());
  }

  /** Whether the last aggregation passes it on with no aggregate function. */
  private static boolean isKey(CatalystNode node, CatalystNode column) {
    if (node.is("Aggregate")) {
      return node.nodes("aggregateExpressions").stream()
          .anyMatch(made -> made.id().equals(column.id()) && !made.contains("AggregateExpression"));
    }
    List<CatalystNode> children = node.is("WithCTE") ? List.of(node.node("plan")) : node.children();
    return children.size() == 1 && isKey(children.get(0), column);
  }

  /**
   * Grouping sets count a row once a set, and a rolling sum once for each partition that sees it.
   */
  private boolean repeatsRows(PlanStep aggregate) {
    CatalystNode child = aggregate.node().child();
    return (child.is("Expand")
            && child.output().stream()
                .anyMatch(column -> column.text("name").equals("spark_grouping_id")))
        || (dayIsPartition
            && aggregate.scans().stream()
                .anyMatch(
                    scan -> !scan.input().windowedTime().reach().before().equals(Reach.NONE)));
  }

  private boolean addsUp(Term term) {
    CatalystNode value = term.node();
    ColumnOrigin column = term.column();
    if (column != null && !value.is("PlanExpression")) {
      if (!verdicts.containsKey(column)) {
        verdicts.put(column, column.definitions().stream().allMatch(this::addsUp));
      }
      return requireNonNull(verdicts.get(column));
    }
    if (value.is("AggregateExpression")) {
      return value.node("aggregateFunction").is("Sum", "TrySum", "Count", "CountIf")
          && !value.flag("isDistinct")
          && !repeatsRows(term.step());
    }
    if (value.is("WindowExpression", "PlanExpression")) {
      return false;
    }
    if (value.is("DivModLike", "TryDivide", "Pmod")
        && value.node("right").contains("Attribute", "AggregateExpression")) {
      return false;
    }
    return term.children().stream()
        .filter(operand -> !operand.node().isCondition())
        .allMatch(this::addsUp);
  }
}
