package dev.backfill.query.label;

import static dev.backfill.query.catalyst.Catalyst.expression;
import static dev.backfill.query.catalyst.Catalyst.named;
import static dev.backfill.query.catalyst.Catalyst.plus;
import static dev.backfill.query.catalyst.Catalyst.project;

import dev.backfill.query.Labels;
import dev.backfill.query.catalyst.Catalyst;
import dev.backfill.query.catalyst.CatalystNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataTypes;

/**
 * A step's rows before they are repeated for each partition whose window holds them. Only a step
 * that takes the rows of one widened input one by one has such a form.
 *
 * @param carried further columns: the row's stretch of time, and the dates that {@code deferred}
 *     compares with a parameter
 * @param deferred the conditions that have to wait for the label
 * @param pairs each stretch with each of its labels
 */
record UnpairedRows(
    CatalystNode plan,
    List<CatalystNode> carried,
    List<CatalystNode> deferred,
    CatalystNode pairs) {
  static Optional<UnpairedRows> of(CatalystNode step, Labelling labelling) {
    if (Labelling.isInput(step)) {
      return Optional.of(step.child().child())
          .filter(paired -> paired.is("Join"))
          .map(join -> ofInput(step, join));
    }
    boolean hasOwnRule = step.expressions().stream().anyMatch(labelling::varies);
    return switch (step.kind()) {
      case "SubqueryAlias", "View", "PipeOperator" -> of(step.child(), labelling);
      case "Filter" ->
          of(step.child(), labelling)
              .flatMap(rows -> rows.filter(step.node("condition"), labelling));
      case "Project" ->
          of(step.child(), labelling)
              .filter(rows -> !hasOwnRule)
              .map(rows -> rows.select(step.nodes("projectList")));
      case "Join" ->
          of(step.node("left"), labelling)
              .filter(rows -> !hasOwnRule && looksUp(step, labelling))
              .map(rows -> rows.with(step.withChildren(List.of(rows.plan, step.node("right")))));
      default -> Optional.empty();
    };
  }

  private static UnpairedRows ofInput(CatalystNode input, CatalystNode join) {
    LabelledPlan rows = LabelledPlan.of(join.node("left"));
    LabelledPlan named =
        new LabelledPlan(rows.plan(), named(rows.label(), "stretch")).select(input.output());
    return new UnpairedRows(named.plan(), List.of(named.label()), List.of(), join.node("right"));
  }

  private static boolean looksUp(CatalystNode join, Labelling labelling) {
    return !labelling.varies(join.node("right"))
        && !Set.of("RightOuter", "FullOuter").contains(join.node("joinType").kind());
  }

  /** Repeats these rows, or sums of them that keep the carried columns, for each label. */
  LabelledPlan pair(CatalystNode rows, Labelling labelling) {
    CatalystNode sameStretch = expression("EqualTo", carried.get(0), pairs.output().get(0));
    LabelledPlan paired =
        new LabelledPlan(
                Catalyst.join(rows, pairs, "Inner", Optional.of(sameStretch)),
                named(pairs.output().get(1), Labels.COLUMN))
            .select(rows.output());
    for (CatalystNode condition : deferred) {
      paired = labelling.bind(paired.where(condition).plan(), paired);
    }
    return paired;
  }

  private UnpairedRows with(CatalystNode other) {
    return new UnpairedRows(other, carried, deferred, pairs);
  }

  private UnpairedRows select(List<CatalystNode> columns) {
    return with(project(Stream.concat(columns.stream(), carried.stream()).toList(), plan));
  }

  private Optional<UnpairedRows> filter(CatalystNode condition, Labelling labelling) {
    UnpairedRows rows = this;
    for (CatalystNode term : condition.conjuncts()) {
      if (!labelling.varies(term)) {
        rows = rows.with(Catalyst.plan("Filter", term, rows.plan));
        continue;
      }
      List<CatalystNode> dates = new ArrayList<>();
      CatalystNode test = onDates(term, dates, labelling);
      // A test of anything finer than a date would leave about as many sums as rows.
      if (test.values("references").size() > dates.size() || term.contains("PlanExpression")) {
        return Optional.empty();
      }
      for (CatalystNode date : dates) {
        rows =
            new UnpairedRows(
                project(plus(rows.plan.output(), date), rows.plan),
                plus(rows.carried, date.node("toAttribute")),
                rows.deferred,
                pairs);
      }
      rows = new UnpairedRows(rows.plan, rows.carried, plus(rows.deferred, test), pairs);
    }
    return Optional.of(rows);
  }

  /** The test with a new column in the place of each date that it takes from the row. */
  private static CatalystNode onDates(
      CatalystNode test, List<CatalystNode> dates, Labelling labelling) {
    boolean standsAlone =
        test.tree().stream()
            .noneMatch(
                part ->
                    part.is("NamedLambdaVariable") || part.kind().startsWith("CommonExpression"));
    if (standsAlone
        && !labelling.varies(test)
        && !test.values("references").isEmpty()
        && test.type().equals(DataTypes.DateType)) {
      CatalystNode date = named(test, "date");
      dates.add(date);
      return date.node("toAttribute");
    }
    return test.mapChildren(child -> onDates(child, dates, labelling));
  }
}
