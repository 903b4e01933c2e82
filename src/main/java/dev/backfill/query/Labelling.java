package dev.backfill.query;

import static dev.backfill.query.Catalyst.plus;
import static dev.backfill.query.Obstacle.require;
import static java.util.Objects.requireNonNull;

import dev.backfill.rows.Layout;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Rewrites one partition's analysed query into one for a whole batch, in which every step works
 * within a label. A step that reads no windowed input and no time parameter is the same for all
 * partitions, and stays as it is. Any step without a rule here is an {@link Obstacle}.
 */
final class Labelling {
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

  private final SparkSession spark;
  private final Labels labels;
  private final LabelledExpressions expressions;
  private final IdentityHashMap<Object, Boolean> varying = new IdentityHashMap<>();
  private boolean needsInputRows = true;

  Labelling(SparkSession spark, Labels labels) {
    this.spark = spark;
    this.labels = labels;
    this.expressions = new LabelledExpressions(spark, this, labels);
  }

  /** The query's columns, and the partition that each row is for in {@link Layout#PARTITION}. */
  Dataset<Row> rewrite(Dataset<Row> query) {
    CatalystNode root = Catalyst.withoutCtes(CatalystNode.analysed(query));
    LabelledPlan rows = of(root);
    CatalystNode owner =
        labels.valueAt(
            rows.label(), partition -> String.valueOf(partition.start().toEpochSecond()));
    return Catalyst.frame(
        spark,
        Catalyst.plan(
            "Project", plus(root.output(), Catalyst.named(owner, Layout.PARTITION)), rows.plan()));
  }

  /** Whether, in what was rewritten, a partition without windowed rows gives none. */
  boolean needsInputRows() {
    return needsInputRows;
  }

  /** Whether a step or an expression can differ between partitions. */
  boolean varies(CatalystNode node) {
    if (!varying.containsKey(node.target())) {
      boolean varies =
          Labels.isInput(node)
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
        CatalystNode.analysed(spark.range(labels.partitions().size()).toDF(Labels.COLUMN)));
  }

  /** The step's own columns, and the label last. */
  LabelledPlan of(CatalystNode step) {
    if (!varies(step)) {
      return LabelledPlan.of(Catalyst.join(step, everyLabel().plan(), "Cross", Optional.empty()));
    } else if (Labels.isInput(step)) {
      // A name of its own tells the sides of a self-join apart.
      LabelledPlan paired = LabelledPlan.of(step.node("child").node("child"));
      return new LabelledPlan(paired.plan(), Catalyst.named(paired.label(), Labels.COLUMN))
          .select(step.output());
    } else if (DROPPED.contains(step.kind())) {
      return below(step);
    }
    return switch (step.kind()) {
      case "Project" -> expressions.select(step.nodes("projectList"), below(step));
      case "Filter", "Sort", "Generate", "LateralJoin" ->
          expressions.bind(step, below(step)).select(step.output());
      case "Aggregate" -> new LabelledAggregate(this, expressions, step).plan();
      case "Expand" -> expand(step);
      case "Window" -> window(step);
      case "Join" -> join(step);
      case "Distinct", "Union", "Intersect", "Except" -> onWholeRows(step);
      case "GlobalLimit" ->
          Unstable.keepsEveryRow(step.node("child"))
              ? below(step.node("child"))
              : limited(step, 0, Integer.MAX_VALUE);
      case "Offset" -> limited(step, 0, Integer.MAX_VALUE);
      case "WithCTE", "UnionLoop" -> throw new Obstacle("a recursive CTE");
      default -> throw new Obstacle("a step that cannot be labelled (" + step.kind() + ")");
    };
  }

  private LabelledPlan below(CatalystNode step) {
    return of(step.children().get(0));
  }

  /** With the label as one more column, these compare only rows of one partition. */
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
    LabelledPlan bound = expressions.bind(step, below(step));
    return LabelledPlan.of(
        Catalyst.plan(
            "Expand",
            bound.plan().nodes("projections").stream()
                .map(projection -> plus(projection.nodes("toList"), bound.label()))
                .toList(),
            plus(step.output(), bound.label().node("newInstance")),
            bound.plan().node("child")));
  }

  private LabelledPlan window(CatalystNode step) {
    require(
        step.nodes("orderSpec").stream().anyMatch(order -> !order.values("references").isEmpty())
            || step.expressions().stream().noneMatch(Labelling::countsRows),
        "a window function that counts rows without an ORDER BY");
    LabelledPlan bound = expressions.bind(step, below(step));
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
                window.node("child")))
        .select(step.output());
  }

  private static boolean countsRows(CatalystNode frame) {
    return frame.is("SpecifiedWindowFrame")
        && frame.node("frameType").is("RowFrame")
        && !frame.flag("isUnbounded");
  }

  private static CatalystNode withinLabel(CatalystNode expression, CatalystNode label) {
    return expression.is("WindowSpecDefinition")
        ? Catalyst.expression(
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
      case "SubqueryAlias", "PipeOperator", "LocalLimit" ->
          limited(step.node("child"), skipped, kept);
      case "GlobalLimit" ->
          limited(
              step.node("child"),
              skipped,
              Math.max(0, Math.min(kept, count(step, "limitExpr") - skipped)));
      case "Offset" ->
          limited(step.node("child"), Math.addExact(skipped, count(step, "offsetExpr")), kept);
      case "Project" ->
          expressions.select(step.nodes("projectList"), limited(step.node("child"), skipped, kept));
      default -> {
        require(step.is("Sort") && step.flag("global"), "a LIMIT or OFFSET without ORDER BY");
        yield numbered(step, skipped, (int) Math.min(Integer.MAX_VALUE, (long) skipped + kept));
      }
    };
  }

  private LabelledPlan numbered(CatalystNode sort, int after, int last) {
    LabelledPlan bound = expressions.bind(sort, below(sort));
    List<CatalystNode> order = bound.plan().nodes("order");
    CatalystNode rowNumber = Catalyst.expression("RowNumber");
    CatalystNode number =
        Catalyst.named(
            Catalyst.expression(
                "WindowExpression",
                rowNumber,
                Catalyst.expression(
                    "WindowSpecDefinition",
                    List.of(bound.label()),
                    order,
                    rowNumber.node("frame"))),
            "number");
    CatalystNode column = number.node("toAttribute");
    return bound
        .under(
            Catalyst.plan(
                "Window",
                List.of(number),
                List.of(bound.label()),
                order,
                bound.plan().node("child")))
        .where(Catalyst.expression("LessThanOrEqual", column, Catalyst.literal(last)))
        .where(Catalyst.expression("GreaterThan", column, Catalyst.literal(after)))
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
    LabelledPlan one = of(left);
    LabelledPlan other = of(right);
    CatalystNode label =
        type.equals("FullOuter")
            ? Catalyst.named(
                Catalyst.expression(
                    "Coalesce", List.of(one.label().orNull(), other.label().orNull())),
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
            .map(condition -> expressions.inJoin(condition, label));
    return Catalyst.join(
        left,
        right,
        join.node("joinType").kind(),
        Stream.concat(sameLabel.stream(), own.stream())
            .reduce((one, other) -> Catalyst.expression("And", one, other)));
  }
}
