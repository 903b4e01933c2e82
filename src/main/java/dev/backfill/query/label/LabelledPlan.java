package dev.backfill.query.label;

import static dev.backfill.query.catalyst.Catalyst.expression;
import static dev.backfill.query.catalyst.Catalyst.plus;
import static dev.backfill.query.catalyst.Catalyst.project;

import dev.backfill.query.catalyst.Catalyst;
import dev.backfill.query.catalyst.CatalystNode;
import java.util.List;

/**
 * A step's rows for all partitions of a batch. Those with one label are just what the step gives
 * for that partition alone.
 */
record LabelledPlan(CatalystNode plan, CatalystNode label) {
  /** For a plan whose last column is the label. */
  static LabelledPlan of(CatalystNode plan) {
    List<CatalystNode> columns = plan.output();
    return new LabelledPlan(plan, columns.get(columns.size() - 1));
  }

  /** These columns, and the label last. */
  LabelledPlan select(List<CatalystNode> columns) {
    return of(project(plus(columns, label), plan));
  }

  /** With a step on top that keeps the label's column. */
  LabelledPlan under(CatalystNode step) {
    return new LabelledPlan(step, label);
  }

  LabelledPlan where(CatalystNode condition) {
    return under(Catalyst.plan("Filter", condition, plan));
  }

  CatalystNode hasLabel(CatalystNode other) {
    return expression("EqualTo", label, other);
  }
}
