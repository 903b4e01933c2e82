package dev.backfill.query.label;

import static dev.backfill.query.catalyst.Catalyst.expression;
import static dev.backfill.query.catalyst.Catalyst.named;
import static dev.backfill.query.catalyst.Catalyst.project;

import dev.backfill.query.Labels;
import dev.backfill.query.catalyst.CatalystNode;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A step's rows of a snapshot, each once and with the times between which it is valid. A join then
 * picks the version that the other side's label sees, as a hand-written as-of join does. Only a
 * step that takes the snapshot's rows one by one has such a form.
 *
 * @param seen an array with the time of each label's capture
 */
record Versions(CatalystNode plan, CatalystNode from, CatalystNode to, CatalystNode seen) {

  /** Whether this node of a plan is an input that {@link Labels#versions} gave. */
  static boolean isInput(CatalystNode node) {
    return node.is("SubqueryAlias") && node.text("alias").equals(Labels.VERSIONS);
  }

  static Optional<Versions> of(CatalystNode step, Labelling labelling) {
    if (isInput(step)) {
      CatalystNode all = step.child().child();
      List<CatalystNode> columns = all.output();
      int last = columns.size() - 1;
      // Names of their own tell the sides of a self-join apart.
      return Optional.of(
          new Versions(
                  all,
                  named(columns.get(last - 2), "from"),
                  named(columns.get(last - 1), "to"),
                  all.nodes("projectList").get(last).child())
              .select(step.output()));
    }
    if (!labelling.varies(step) || step.expressions().stream().anyMatch(labelling::varies)) {
      return Optional.empty();
    }
    return switch (step.kind()) {
      case "SubqueryAlias", "View", "PipeOperator", "ResolvedHint" -> of(step.child(), labelling);
      case "Project" ->
          of(step.child(), labelling).map(rows -> rows.select(step.nodes("projectList")));
      case "Filter" ->
          of(step.child(), labelling).map(rows -> rows.under(step, List.of(rows.plan)));
      case "Join" -> lookingUp(step, labelling);
      default -> Optional.empty();
    };
  }

  /** A join with rows that are the same for all labels, and are kept only where they match. */
  private static Optional<Versions> lookingUp(CatalystNode join, Labelling labelling) {
    CatalystNode left = join.node("left");
    CatalystNode right = join.node("right");
    CatalystNode type = join.node("joinType");
    if (!labelling.varies(right) && !type.is("RightOuter", "FullOuter")) {
      return of(left, labelling).map(rows -> rows.under(join, List.of(rows.plan, right)));
    }
    return !labelling.varies(left) && type.is("InnerLike", "RightOuter")
        ? of(right, labelling).map(rows -> rows.under(join, List.of(left, rows.plan)))
        : Optional.empty();
  }

  CatalystNode isSeenBy(CatalystNode label) {
    CatalystNode time = expression("GetArrayItem", seen, label);
    return expression(
        "And", expression("LessThanOrEqual", from, time), expression("LessThan", time, to));
  }

  private Versions under(CatalystNode step, List<CatalystNode> children) {
    return new Versions(step.withChildren(children), from, to, seen);
  }

  private Versions select(List<CatalystNode> columns) {
    CatalystNode selected =
        project(Stream.concat(columns.stream(), Stream.of(from, to)).toList(), plan);
    return new Versions(
        selected,
        selected.output().get(columns.size()),
        selected.output().get(columns.size() + 1),
        seen);
  }
}
