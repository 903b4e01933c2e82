package dev.backfill.query;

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
    return of(Catalyst.plan("Project", Catalyst.plus(columns, label), plan));
  }

  /** With a step on top that keeps the label's column. */
  LabelledPlan under(CatalystNode step) {
    return new LabelledPlan(step, label);
  }

  LabelledPlan where(CatalystNode condition) {
    return under(Catalyst.plan("Filter", condition, plan));
  }

  CatalystNode hasLabel(CatalystNode other) {
    return Catalyst.expression("EqualTo", label, other);
  }
}
