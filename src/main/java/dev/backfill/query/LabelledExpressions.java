package dev.backfill.query;

import static dev.backfill.query.Catalyst.plus;
import static dev.backfill.query.Obstacle.require;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;

/** Makes a step's time parameters and subqueries those of each row's label. */
final class LabelledExpressions {
  /** Where Spark has long been able to turn a correlated subquery into a join. */
  private static final Set<String> TAKE_CORRELATION = Set.of("Filter", "Project", "LateralJoin");

  private final SparkSession spark;
  private final Labelling labelling;
  private final Labels labels;

  LabelledExpressions(SparkSession spark, Labelling labelling, Labels labels) {
    this.spark = spark;
    this.labelling = labelling;
    this.labels = labels;
  }

  LabelledPlan select(List<CatalystNode> columns, LabelledPlan rows) {
    return LabelledPlan.of(bind(rows.select(columns).plan(), rows).plan());
  }

  /** The step on these rows, to which each scalar subquery's value is joined as a column. */
  LabelledPlan bind(CatalystNode step, LabelledPlan rows) {
    List<LabelledPlan> scalars = new ArrayList<>();
    UnaryOperator<CatalystNode> ofSubquery =
        subquery -> {
          if (subquery.is("ScalarSubquery") && subquery.nodes("outerAttrs").isEmpty()) {
            LabelledPlan value = oneValueEach(subquery.node("plan"));
            scalars.add(value);
            return value.plan().output().get(0).orNull();
          }
          require(
              TAKE_CORRELATION.contains(step.kind()),
              "an IN, EXISTS or correlated subquery inside an aggregate, a window function or ORDER BY");
          return correlated(subquery, rows.label());
        };
    CatalystNode bound = step.mapExpressions(one -> within(one, rows.label(), ofSubquery));
    CatalystNode input = rows.plan();
    for (LabelledPlan value : scalars) {
      input =
          Catalyst.join(
              input, small(value.plan()), "LeftOuter", Optional.of(rows.hasLabel(value.label())));
    }
    return rows.under(bound.withChildren(List.of(input)));
  }

  CatalystNode inJoin(CatalystNode condition, CatalystNode label) {
    return within(
        condition,
        label,
        subquery -> {
          throw new Obstacle("a subquery in a join's condition");
        });
  }

  private CatalystNode within(
      CatalystNode expression, CatalystNode label, UnaryOperator<CatalystNode> ofSubquery) {
    if (!labelling.varies(expression)) {
      return expression;
    } else if (expression.is("SubqueryExpression")) {
      return ofSubquery.apply(expression);
    }
    require(!TimeParameter.isMark(expression), "a parameter in a column that has no name");
    if (expression.is("Not") && expression.node("child").is("InSubquery")) {
      // Once it is correlated, Spark compares each row with all rows of the list.
      CatalystNode in = expression.node("child");
      require(
          !labelling.varies(in.node("query")) || !in.flag("nullable"), "NOT IN with a subquery");
    }
    return TimeParameter.at(expression)
        .map(parameter -> labels.valueAt(label, parameter::valueFor))
        .orElseGet(() -> expression.mapChildren(child -> within(child, label, ofSubquery)));
  }

  /** A second row fails the batch's query, and then the partition that has it fails alone. */
  private LabelledPlan oneValueEach(CatalystNode subquery) {
    LabelledPlan rows = labelling.of(subquery);
    CatalystNode column = subquery.output().get(0);
    if (subquery.values("maxRows").stream().anyMatch(most -> (Long) most <= 1)) {
      return rows.select(List.of(Catalyst.named(column, "value")));
    }
    CatalystNode value = aggregated(Catalyst.expression("aggregate.First", column, false));
    CatalystNode count = aggregated(Catalyst.expression("aggregate.Count", Catalyst.literal(1)));
    CatalystNode failure =
        Catalyst.expression("RaiseError", Catalyst.literal("A scalar subquery gave several rows."));
    return rows.under(
            Catalyst.plan(
                "Aggregate",
                List.of(rows.label()),
                List.of(value, count, rows.label()),
                rows.plan()))
        .where(
            Catalyst.expression(
                "If",
                Catalyst.expression("GreaterThan", count.node("toAttribute"), Catalyst.literal(1L)),
                Catalyst.expression("IsNull", failure),
                Catalyst.literal(true)))
        .select(List.of(value.node("toAttribute")));
  }

  private static CatalystNode aggregated(CatalystNode function) {
    return Catalyst.named(function.node("toAggregateExpression"), "value");
  }

  /** Without adaptive execution, a broadcast's time limit would cover the whole subquery. */
  private CatalystNode small(CatalystNode plan) {
    return spark.sessionState().conf().adaptiveExecutionEnabled()
        ? Catalyst.plan(
            "ResolvedHint",
            plan,
            Catalyst.plan("HintInfo", Optional.of(Catalyst.constant("plans.logical.BROADCAST"))))
        : plan;
  }

  private CatalystNode correlated(CatalystNode subquery, CatalystNode label) {
    return Catalyst.call(
        subquery,
        "copy",
        ofOuterLabel(subquery.node("plan"), label),
        plus(subquery.nodes("outerAttrs"), label));
  }

  /**
   * Keeps the rows with the outer row's label. That test goes beside the subquery's own test of the
   * outer row, where Spark is known to accept one, or else on top.
   */
  private CatalystNode ofOuterLabel(CatalystNode step, CatalystNode label) {
    if (!seesOuterRow(step) || (step.is("Filter") && !seesOuterRow(step.node("child")))) {
      LabelledPlan rows = labelling.of(step);
      return Catalyst.plan(
          "Project",
          step.output(),
          rows.where(rows.hasLabel(Catalyst.expression("OuterReference", label))).plan());
    }
    require(
        step.children().size() == 1 && step.expressions().stream().noneMatch(labelling::varies),
        "a correlated subquery that joins, or uses a parameter, after it has matched the outer row");
    return step.withChildren(List.of(ofOuterLabel(step.children().get(0), label)));
  }

  private static boolean seesOuterRow(CatalystNode step) {
    return step.tree(node -> !node.is("PlanExpression")).stream()
        .anyMatch(node -> node.is("OuterReference"));
  }
}
