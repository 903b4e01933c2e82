package dev.backfill.query.label;

import static dev.backfill.query.catalyst.Catalyst.aggregate;
import static dev.backfill.query.catalyst.Catalyst.expression;
import static dev.backfill.query.catalyst.Catalyst.literal;
import static dev.backfill.query.catalyst.Catalyst.named;
import static dev.backfill.query.catalyst.Catalyst.plus;
import static dev.backfill.query.catalyst.Catalyst.project;
import static dev.backfill.query.catalyst.Obstacle.require;
import static java.util.Objects.requireNonNull;

import dev.backfill.query.Labels;
import dev.backfill.query.catalyst.Catalyst;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.Obstacle;
import dev.backfill.query.catalyst.OrderDependence;
import dev.backfill.query.sql.TimeParameter;
import dev.backfill.rows.Layout;
import dev.backfill.time.Partition;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Rewrites one partition's analysed query into one for a whole batch, in which every step works
 * within a label. A step that reads no windowed input and no time parameter is the same for all
 * partitions, and stays as it is. Any step without a rule here is an {@link Obstacle}.
 */
public final class Labelling {
  /** Hints and layouts that suit one partition's rows may not suit a year's. */
  private static final Set<String> DROPPED =
      Set.of(
          "SubqueryAlias",
          "View",
          "PipeOperator",
          "ResolvedHint",
          "Repartition",
          "RepartitionByExpression",
          "RebalancePartitions");

  /** Where Spark has long been able to turn a correlated subquery into a join. */
  private static final Set<String> TAKE_CORRELATION = Set.of("Filter", "Project", "LateralJoin");

  private final SparkSession spark;
  private final List<Partition> partitions;
  private final IdentityHashMap<Object, Boolean> varying = new IdentityHashMap<>();
  private boolean needsInputRows = true;

  public Labelling(SparkSession spark, List<Partition> partitions) {
    this.spark = spark;
    this.partitions = partitions;
  }

  /** The query's columns, and the partition that each row is for in {@link Layout#PARTITION}. */
  public Dataset<Row> rewrite(Dataset<Row> query) {
    CatalystNode root = Catalyst.withoutCtes(CatalystNode.analysed(query));
    LabelledPlan rows = of(root);
    CatalystNode owner =
        valueAt(rows.label(), partition -> String.valueOf(partition.start().toEpochSecond()));
    return Catalyst.frame(
        spark, project(plus(root.output(), named(owner, Layout.PARTITION)), rows.plan()));
  }

  /** Whether, in what was rewritten, a partition without windowed rows gives none. */
  boolean needsInputRows() {
    return needsInputRows;
  }

  /** Whether this node of a plan is an input that {@link Labels#pair} gave. */
  static boolean isInput(CatalystNode node) {
    return node.is("SubqueryAlias") && node.text("alias").equals(Labels.ALIAS);
  }

  /** Whether a step or an expression can differ between partitions. */
  boolean varies(CatalystNode node) {
    if (!varying.containsKey(node.target())) {
      boolean varies =
          isInput(node)
              || Versions.isInput(node)
              || TimeParameter.isMark(node)
              || node.parts().stream().anyMatch(this::varies);
      varying.put(node.target(), varies);
    }
    return requireNonNull(varying.get(node.target()));
  }

  /** One row for each label. */
  LabelledPlan everyLabel() {
    needsInputRows = false;
    return LabelledPlan.of(
        CatalystNode.analysed(spark.range(partitions.size()).toDF(Labels.COLUMN)));
  }

  /** The step's own columns, and the label last. */
  public LabelledPlan of(CatalystNode step) {
    Versions versions = Versions.of(step, this).orElse(null);
    if (versions != null) {
      LabelledPlan labels = everyLabel();
      return labels
          .under(
              Catalyst.join(
                  versions.plan(),
                  labels.plan(),
                  "Inner",
                  Optional.of(versions.isSeenBy(labels.label()))))
          .select(step.output());
    } else if (!varies(step)) {
      return LabelledPlan.of(Catalyst.join(step, everyLabel().plan(), "Cross", Optional.empty()));
    } else if (isInput(step)) {
      // A name of its own tells the sides of a self-join apart.
      LabelledPlan paired = LabelledPlan.of(step.child().child());
      return new LabelledPlan(paired.plan(), named(paired.label(), Labels.COLUMN))
          .select(step.output());
    } else if (DROPPED.contains(step.kind())) {
      return below(step);
    }
    return switch (step.kind()) {
      case "Project" -> select(step.nodes("projectList"), below(step));
      case "Filter", "Sort", "Generate", "LateralJoin" ->
          bind(step, below(step)).select(step.output());
      case "Aggregate" -> new LabelledAggregate(this, step).plan();
      case "Expand" -> expand(step);
      case "Window" -> window(step);
      case "Join" -> join(step);
      case "Distinct", "Union", "Intersect", "Except" -> onWholeRows(step);
      case "GlobalLimit" ->
          OrderDependence.keepsEveryRow(step.child())
              ? below(step.child())
              : limited(step, 0, Integer.MAX_VALUE);
      case "Offset" -> limited(step, 0, Integer.MAX_VALUE);
      case "WithCTE", "UnionLoop" -> throw new Obstacle("a recursive CTE");
      default -> throw new Obstacle("a step that cannot be labelled (" + step.kind() + ")");
    };
  }

  private LabelledPlan below(CatalystNode step) {
    return of(step.children().get(0));
  }

  /** DISTINCT and set operations, which compare labels too once those are one more column. */
  private LabelledPlan onWholeRows(CatalystNode step) {
    require(
        !step.is("Union")
            || step.output().stream().map(CatalystNode::id).distinct().count()
                == step.output().size(),
        "a UNION whose first branch selects a column twice");
    return LabelledPlan.of(
        step.withChildren(step.children().stream().map(child -> of(child).plan()).toList()));
  }

  private LabelledPlan expand(CatalystNode step) {
    LabelledPlan bound = bind(step, below(step));
    return LabelledPlan.of(
        Catalyst.plan(
            "Expand",
            bound.plan().nodes("projections").stream()
                .map(projection -> plus(projection.nodes("toList"), bound.label()))
                .toList(),
            plus(step.output(), bound.label().node("newInstance")),
            bound.plan().child()));
  }

  private LabelledPlan window(CatalystNode step) {
    require(
        step.nodes("orderSpec").stream().anyMatch(order -> !order.values("references").isEmpty())
            || step.expressions().stream().noneMatch(Labelling::countsRows),
        "a window function that counts rows without an ORDER BY");
    LabelledPlan bound = bind(step, below(step));
    CatalystNode window = bound.plan();
    return bound
        .under(
            Catalyst.plan(
                "Window",
                window.nodes("windowExpressions").stream()
                    .map(call -> withinLabel(call, bound.label()))
                    .toList(),
                plus(window.nodes("partitionSpec"), bound.label()),
                window.nodes("orderSpec"),
                window.child()))
        .select(step.output());
  }

  private static boolean countsRows(CatalystNode frame) {
    return frame.is("SpecifiedWindowFrame")
        && frame.node("frameType").is("RowFrame")
        && !frame.flag("isUnbounded");
  }

  private static CatalystNode withinLabel(CatalystNode expression, CatalystNode label) {
    return expression.is("WindowSpecDefinition")
        ? expression(
            "WindowSpecDefinition",
            plus(expression.nodes("partitionSpec"), label),
            expression.nodes("orderSpec"),
            expression.node("frameSpecification"))
        : expression.mapChildren(child -> withinLabel(child, label));
  }

  /**
   * Takes the limit down to its ORDER BY, where it becomes a filter on each label's row numbers.
   */
  private LabelledPlan limited(CatalystNode step, int skipped, int kept) {
    return switch (step.kind()) {
      case "SubqueryAlias", "PipeOperator", "LocalLimit" -> limited(step.child(), skipped, kept);
      case "GlobalLimit" ->
          limited(
              step.child(),
              skipped,
              Math.max(0, Math.min(kept, count(step, "limitExpr") - skipped)));
      case "Offset" ->
          limited(step.child(), Math.addExact(skipped, count(step, "offsetExpr")), kept);
      case "Project" -> select(step.nodes("projectList"), limited(step.child(), skipped, kept));
      default -> {
        require(step.is("Sort") && step.flag("global"), "a LIMIT or OFFSET without ORDER BY");
        yield numbered(step, skipped, (int) Math.min(Integer.MAX_VALUE, (long) skipped + kept));
      }
    };
  }

  private LabelledPlan numbered(CatalystNode sort, int after, int last) {
    LabelledPlan bound = bind(sort, below(sort));
    List<CatalystNode> order = bound.plan().nodes("order");
    CatalystNode rowNumber = expression("RowNumber");
    CatalystNode number =
        named(
            expression(
                "WindowExpression",
                rowNumber,
                expression(
                    "WindowSpecDefinition",
                    List.of(bound.label()),
                    order,
                    rowNumber.node("frame"))),
            "number");
    CatalystNode column = number.node("toAttribute");
    return bound
        .under(
            Catalyst.plan(
                "Window", List.of(number), List.of(bound.label()), order, bound.plan().child()))
        .where(expression("LessThanOrEqual", column, literal(last)))
        .where(expression("GreaterThan", column, literal(after)))
        .select(sort.output());
  }

  private static int count(CatalystNode step, String accessor) {
    return (Integer) step.node(accessor).expression().eval(null);
  }

  private LabelledPlan join(CatalystNode step) {
    CatalystNode left = step.node("left");
    CatalystNode right = step.node("right");
    String type = step.node("joinType").kind();
    boolean keepsLeft = Set.of("LeftOuter", "LeftSemi", "LeftAnti", "FullOuter").contains(type);
    boolean keepsRight = Set.of("RightOuter", "FullOuter").contains(type);
    // A side that is the same for all needs no labels, unless its unmatched rows are kept.
    if (!varies(right) && !keepsRight) {
      LabelledPlan rows = of(left);
      return rows.under(joined(step, rows.plan(), right, rows.label(), Optional.empty()))
          .select(step.output());
    } else if (!varies(left) && !keepsLeft) {
      LabelledPlan rows = of(right);
      return rows.under(joined(step, left, rows.plan(), rows.label(), Optional.empty()))
          .select(step.output());
    }
    // Nor does a snapshot, of which each row of the other side picks its version.
    Optional<Versions> ofRight = Versions.of(right, this).filter(any -> !keepsRight);
    Versions versions =
        ofRight.or(() -> Versions.of(left, this).filter(any -> !keepsLeft)).orElse(null);
    if (versions != null) {
      LabelledPlan rows = of(ofRight.isPresent() ? left : right);
      return rows.under(
              joined(
                  step,
                  ofRight.isPresent() ? rows.plan() : versions.plan(),
                  ofRight.isPresent() ? versions.plan() : rows.plan(),
                  rows.label(),
                  Optional.of(versions.isSeenBy(rows.label()))))
          .select(step.output());
    }
    LabelledPlan one = of(left);
    LabelledPlan other = of(right);
    CatalystNode label =
        type.equals("FullOuter")
            ? named(
                expression("Coalesce", List.of(one.label().orNull(), other.label().orNull())),
                Labels.COLUMN)
            : keepsRight ? other.label() : one.label();
    return new LabelledPlan(
            joined(
                step,
                one.plan(),
                other.plan(),
                one.label(),
                Optional.of(one.hasLabel(other.label()))),
            label)
        .select(step.output());
  }

  private CatalystNode joined(
      CatalystNode join,
      CatalystNode left,
      CatalystNode right,
      CatalystNode label,
      Optional<CatalystNode> sameLabel) {
    Optional<CatalystNode> own =
        join.nodes("condition").stream()
            .findFirst()
            .map(condition -> within(condition, label, Labelling::refuseInJoin));
    return Catalyst.join(
        left,
        right,
        join.node("joinType").kind(),
        Stream.concat(sameLabel.stream(), own.stream())
            .reduce((one, other) -> expression("And", one, other)));
  }

  public LabelledPlan select(List<CatalystNode> columns, LabelledPlan rows) {
    return LabelledPlan.of(bind(rows.select(columns).plan(), rows).plan());
  }

  /**
   * The step on these rows, with the time parameters and subqueries of each row's label. Each
   * scalar subquery's value is joined to the rows as a column.
   */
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
              input,
              broadcast(value.plan()),
              "LeftOuter",
              Optional.of(rows.hasLabel(value.label())));
    }
    return rows.under(bound.withChildren(List.of(input)));
  }

  private static CatalystNode refuseInJoin(CatalystNode subquery) {
    throw new Obstacle("a subquery in a join's condition");
  }

  private CatalystNode within(
      CatalystNode expression, CatalystNode label, UnaryOperator<CatalystNode> ofSubquery) {
    if (!varies(expression)) {
      return expression;
    } else if (expression.is("SubqueryExpression")) {
      return ofSubquery.apply(expression);
    }
    require(!TimeParameter.isMark(expression), "a parameter in a column that has no name");
    if (expression.is("Not") && expression.child().is("InSubquery")) {
      // Once it is correlated, Spark compares each row with all rows of the list.
      CatalystNode in = expression.child();
      require(!varies(in.node("query")) || !in.flag("nullable"), "NOT IN with a subquery");
    }
    return TimeParameter.at(expression)
        .map(parameter -> valueAt(label, parameter::valueFor))
        .orElseGet(() -> expression.mapChildren(child -> within(child, label, ofSubquery)));
  }

  /** The value for the partition that a label stands for. All values have one class. */
  private CatalystNode valueAt(CatalystNode label, Function<Partition, Object> valueOf) {
    Object[] values =
        (Object[])
            Array.newInstance(valueOf.apply(partitions.get(0)).getClass(), partitions.size());
    IntStream.range(0, values.length).forEach(i -> values[i] = valueOf.apply(partitions.get(i)));
    return expression("GetArrayItem", literal(values), label);
  }

  /**
   * A scalar subquery's value for each label. A second row fails the batch's query, and then the
   * partition that has it fails alone.
   */
  private LabelledPlan oneValueEach(CatalystNode subquery) {
    LabelledPlan rows = of(subquery);
    CatalystNode column = subquery.output().get(0);
    if (subquery.values("maxRows").stream().anyMatch(most -> (Long) most <= 1)) {
      return rows.select(List.of(named(column, "value")));
    }
    CatalystNode value = aggregated(expression("aggregate.First", column, false));
    CatalystNode count = aggregated(expression("aggregate.Count", literal(1)));
    CatalystNode failure =
        expression("RaiseError", literal("A scalar subquery gave several rows."));
    return rows.under(
            aggregate(List.of(rows.label()), List.of(value, count, rows.label()), rows.plan()))
        .where(
            expression(
                "If",
                expression("GreaterThan", count.node("toAttribute"), literal(1L)),
                expression("IsNull", failure),
                literal(true)))
        .select(List.of(value.node("toAttribute")));
  }

  private static CatalystNode aggregated(CatalystNode function) {
    return named(function.node("toAggregateExpression"), "value");
  }

  /**
   * Only under adaptive execution: without it, the broadcast's time limit would cover the whole
   * subquery.
   */
  private CatalystNode broadcast(CatalystNode plan) {
    return spark.sessionState().conf().adaptiveExecutionEnabled()
        ? Catalyst.plan(
            "ResolvedHint",
            plan,
            Catalyst.plan("HintInfo", Optional.of(Catalyst.constant("plans.logical.BROADCAST"))))
        : plan;
  }

  private CatalystNode correlated(CatalystNode subquery, CatalystNode label) {
    CatalystNode body = subquery.node("plan");
    return Catalyst.call(
        subquery,
        "copy",
        Versions.of(body, this)
            .filter(any -> subquery.is("Exists", "ListQuery"))
            .map(
                versions ->
                    project(
                        body.output(),
                        Catalyst.plan(
                            "Filter",
                            versions.isSeenBy(expression("OuterReference", label)),
                            versions.plan())))
            .orElseGet(() -> ofOuterLabel(body, label)),
        plus(subquery.nodes("outerAttrs"), label));
  }

  /**
   * Keeps the rows with the outer row's label. That test goes beside the subquery's own test of the
   * outer row, where Spark is known to accept one, or else on top.
   */
  private CatalystNode ofOuterLabel(CatalystNode step, CatalystNode label) {
    if (!seesOuterRow(step) || (step.is("Filter") && !seesOuterRow(step.child()))) {
      LabelledPlan rows = of(step);
      return project(
          step.output(), rows.where(rows.hasLabel(expression("OuterReference", label))).plan());
    }
    require(
        step.children().size() == 1 && step.expressions().stream().noneMatch(this::varies),
        "a correlated subquery that joins, or uses a parameter, after it has matched the outer row");
    return step.withChildren(List.of(ofOuterLabel(step.children().get(0), label)));
  }

  private static boolean seesOuterRow(CatalystNode step) {
    return step.tree(node -> !node.is("PlanExpression")).stream()
        .anyMatch(node -> node.is("OuterReference"));
  }
}
