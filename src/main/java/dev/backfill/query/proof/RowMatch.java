package dev.backfill.query.proof;

import dev.backfill.query.catalyst.Catalyst;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.PlanStep;
import dev.backfill.query.catalyst.Term;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Where the rows of two sides are matched: in a join, INTERSECT, EXCEPT, IN or a correlated
 * subquery.
 *
 * @param left the inputs and date spines on one side whose rows are not yet one grand total
 * @param equalities what it compares without a condition in the SQL
 * @param isOfTotals both sides were summed up first, as with sales and visits by country
 */
record RowMatch(
    Set<PlanStep> left,
    Set<PlanStep> right,
    List<Term> equalities,
    Doubt doubt,
    boolean isOfTotals) {

  static List<RowMatch> in(PlanStep step) {
    List<RowMatch> matches = new ArrayList<>();
    List<PlanStep> sides = step.children();
    if (step.node().is("Join", "SetOperation")) {
      boolean isJoin = step.node().is("Join");
      matches.add(
          new RowMatch(
              sourcesOf(sides.get(0), false),
              sourcesOf(sides.get(1), false),
              isJoin ? List.of() : pairs(step, sides.get(0).node().output(), sides.get(1)),
              Doubt.ofMatch(step),
              sides.stream().allMatch(RowMatch::isSummed)));
    }
    Set<PlanStep> outer = new LinkedHashSet<>();
    sides.forEach(side -> outer.addAll(sourcesOf(side, false)));
    for (Map.Entry<CatalystNode, PlanStep> subquery : step.subqueries().entrySet()) {
      CatalystNode expression = subquery.getKey();
      boolean isCorrelated = !expression.nodes("outerAttrs").isEmpty();
      if (isCorrelated || expression.is("ListQuery", "LateralSubquery")) {
        List<Term> equalities =
            step.expressions().stream()
                .filter(
                    one -> one.is("InSubquery") && one.node("query").id().equals(expression.id()))
                .flatMap(in -> pairs(step, in.nodes("values"), subquery.getValue()).stream())
                .toList();
        Set<PlanStep> inner = sourcesOf(subquery.getValue(), isCorrelated);
        matches.add(
            new RowMatch(
                new LinkedHashSet<>(outer),
                inner,
                equalities,
                new Doubt(Doubt.Kind.MATCH, "the subquery", step.term(expression).line()),
                false));
        outer.addAll(inner);
      }
    }
    return matches;
  }

  private static List<Term> pairs(PlanStep step, List<CatalystNode> values, PlanStep other) {
    List<CatalystNode> columns = other.node().output();
    return IntStream.range(0, Math.min(values.size(), columns.size()))
        .filter(i -> values.get(i).type().equals(columns.get(i).type()))
        .mapToObj(i -> step.term(Catalyst.expression("EqualTo", values.get(i), columns.get(i))))
        .toList();
  }

  private static Set<PlanStep> sourcesOf(PlanStep step, boolean throughTotals) {
    Set<PlanStep> sources = new LinkedHashSet<>();
    if (step.children().isEmpty() || step.node().is("Generate")) {
      sources.add(step);
    }
    if (throughTotals || !isGrandTotal(step)) {
      step.children().forEach(child -> sources.addAll(sourcesOf(child, throughTotals)));
    }
    return sources;
  }

  private static boolean isGrandTotal(PlanStep step) {
    return step.node().is("Aggregate")
        && step.node().nodes("groupingExpressions").stream().allMatch(key -> key.flag("foldable"));
  }

  private static boolean isSummed(PlanStep step) {
    return step.node().is("Aggregate")
        || (!step.isScan() && step.children().stream().allMatch(RowMatch::isSummed));
  }
}
