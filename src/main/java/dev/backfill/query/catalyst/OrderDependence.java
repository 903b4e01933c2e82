package dev.backfill.query.catalyst;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Finds what Spark calls deterministic, and yet may give other values on the same rows: mostly
 * aggregates that depend on the order in which rows arrive.
 */
public final class OrderDependence {
  private static final List<String> APPROXIMATE =
      List.of(
          "ApproximatePercentile",
          "HistogramNumeric",
          "ApproxTopK",
          "ApproxTopKAccumulate",
          "KllSketchAggBase");
  private static final Set<String> PICK_ANY_ROW = Set.of("First", "Last", "AnyValue");
  private static final Set<String> LISTS = Set.of("CollectList", "CollectSet");

  /** Functions that give the same for any order of an array. */
  private static final Set<String> IGNORE_ORDER =
      Set.of("SortArray", "ArraySort", "Size", "ArrayContains", "ArrayMin", "ArrayMax");

  /** Functions that pass an array's order on to the function around them. */
  private static final Set<String> PASS_ORDER =
      Set.of(
          "Alias",
          "AggregateExpression",
          "WindowExpression",
          "Cast",
          "ArrayDistinct",
          "Flatten",
          "ArrayFilter",
          "ArrayTransform",
          "ArrayCompact");

  private static final Set<String> KEEP_SORTING =
      Set.of("Project", "SubqueryAlias", "PipeOperator", "Offset", "GlobalLimit", "LocalLimit");

  private static final long UNBOUNDED = Integer.MAX_VALUE + 1L;

  private final List<String> found = new ArrayList<>();

  /** The columns whose order, if they are arrays, can reach the result. */
  private final Set<String> orderMatters = new HashSet<>();

  private OrderDependence() {}

  /** Each as a phrase, such as "first(), which takes whichever row it meets". */
  public static List<String> in(CatalystNode plan) {
    OrderDependence search = new OrderDependence();
    search.expose(plan);
    // Parents come first, so a column's uses are known before its definition is reached.
    plan.tree().forEach(search::visit);
    // A limit may lie above a CTE that has the order, or the one row.
    CatalystNode inlined = plan.contains("LocalLimit") ? Catalyst.withoutCtes(plan) : plan;
    inlined.tree().forEach(step -> ofStep(step).ifPresent(search.found::add));
    return search.found.stream().distinct().toList();
  }

  private void visit(CatalystNode node) {
    if (node.is("SubqueryExpression")) {
      expose(node.node("plan"));
    } else if (node.is("Union", "SetOperation", "CTERelationDef")) {
      node.children().forEach(this::expose);
    } else if (node.is("LogicalPlan")) {

      boolean ordered = node.is("Window") && !node.nodes("orderSpec").isEmpty();
      for (CatalystNode part : node.parts()) {
        if (!part.is("Attribute")) {
          collect(part, ordered, part.is("Alias") && !orderMatters.contains(part.id()));
        }
      }
    }
  }

  private void expose(CatalystNode plan) {
    plan.output().forEach(column -> orderMatters.add(column.id()));
  }

  private static Optional<String> ofStep(CatalystNode step) {
    if (step.is("LocalLimit") && !isSorted(step.child()) && !keepsEveryRow(step)) {
      return Optional.of("a LIMIT without ORDER BY, which keeps any rows");
    }
    return step.is("Deduplicate") && step.nodes("keys").size() < step.output().size()
        ? Optional.of("dropDuplicates(), which keeps any row of a key")
        : Optional.empty();
  }

  /** Whether a LIMIT has no more rows below it than it keeps, whatever the inputs hold. */
  public static boolean keepsEveryRow(CatalystNode limit) {
    return mostRows(limit.child()) <= countOf(limit);
  }

  private static long mostRows(CatalystNode step) {
    return switch (step.kind()) {
      case "OneRowRelation" -> 1;
      case "Aggregate" -> step.nodes("groupingExpressions").isEmpty() ? 1 : mostRows(step.child());
      case "GlobalLimit", "LocalLimit" -> Math.min(countOf(step), mostRows(step.child()));
      case "Project",
          "Filter",
          "SubqueryAlias",
          "PipeOperator",
          "Window",
          "Distinct",
          "Sort",
          "Offset" ->
          mostRows(step.child());
      case "Join" ->
          step.node("joinType").is("InnerLike")
              ? Math.min(UNBOUNDED, mostRows(step.node("left")) * mostRows(step.node("right")))
              : UNBOUNDED;
      case "Union" ->
          Math.min(UNBOUNDED, step.children().stream().mapToLong(OrderDependence::mostRows).sum());
      default -> UNBOUNDED;
    };
  }

  private static int countOf(CatalystNode limit) {
    return (Integer) limit.node("limitExpr").expression().eval(null);
  }

  private static boolean isSorted(CatalystNode step) {
    return step.is("Sort") || (KEEP_SORTING.contains(step.kind()) && isSorted(step.child()));
  }

  private void collect(CatalystNode node, boolean rowsOrdered, boolean orderIgnored) {
    if (!node.is("Expression") || node.is("PlanExpression")) {
      return;
    }
    if (node.is("AttributeReference") && !orderIgnored) {
      orderMatters.add(node.id());
    }
    reason(node, rowsOrdered, orderIgnored)
        .ifPresent(reason -> found.add(node.text("prettyName") + "(), " + reason));
    boolean ignored =
        IGNORE_ORDER.contains(node.kind()) || (orderIgnored && PASS_ORDER.contains(node.kind()));
    node.children().forEach(child -> collect(child, rowsOrdered, ignored));
  }

  private static Optional<String> reason(
      CatalystNode node, boolean rowsOrdered, boolean orderIgnored) {
    String kind = node.kind();
    String reason = null;
    if (node.is("AesEncrypt") && drawsItsOwnIv(node)) {
      reason = "which draws a random IV unless it is given one";
    } else if (APPROXIMATE.stream().anyMatch(node::is)) {
      reason = "whose estimate depends on how the rows are split and ordered";
    } else if (node.is("MaxMinBy") || (node.is("Mode") && !breaksTies(node))) {
      reason = "which settles a tie by the order of rows";
    } else if (!rowsOrdered && PICK_ANY_ROW.contains(kind)) {
      reason = "which takes whichever row it meets";
    } else if (!orderIgnored && LISTS.contains(kind) && (!rowsOrdered || node.is("CollectSet"))) {
      reason = "whose order is not fixed without sort_array()";
    } else if (!rowsOrdered && node.is("ListAgg") && node.nodes("orderExpressions").isEmpty()) {
      reason = "whose order is not fixed without WITHIN GROUP";
    }
    return Optional.ofNullable(reason);
  }

  private static boolean drawsItsOwnIv(CatalystNode call) {
    return !call.text("mode").equalsIgnoreCase("ECB")
        && call.node("iv").tree().stream()
            .filter(part -> part.children().isEmpty())
            .allMatch(leaf -> leaf.is("Literal") && leaf.toString().matches("(0x)?"));
  }

  private static boolean breaksTies(CatalystNode mode) {
    return mode.has("reverseOpt") && !mode.values("reverseOpt").isEmpty();
  }
}
