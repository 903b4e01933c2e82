package dev.backfill.query.proof;

import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.ColumnOrigin;
import dev.backfill.query.catalyst.Term;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;

/**
 * What some conditions say about one date. Their other parts are left out.
 *
 * @param test of that date, and of the other one that they were asked about
 * @param usesPartition whether it moves with the partition
 * @param usesOther whether it moves with the other date
 */
record TimeCondition(BiPredicate<Instant, Instant> test, boolean usesPartition, boolean usesOther) {

  /** Empty if they say nothing about the first of the dates. */
  static Optional<TimeCondition> of(List<Term> conditions, ColumnOrigin... dates) {
    return conditions.stream()
        .flatMap(condition -> of(condition, true, dates).stream())
        .reduce((first, second) -> first.join(second, true));
  }

  private static Optional<TimeCondition> of(Term term, boolean wanted, ColumnOrigin[] dates) {
    CatalystNode node = term.node().spelledOut();
    if (node.is("Not")) {
      return of(term.with(node.child()), !wanted, dates);
    } else if (node.is("And") || node.is("Or")) {
      boolean both = node.is("And") == wanted;
      List<TimeCondition> parts =
          node.children().stream()
              .flatMap(child -> of(term.with(child), wanted, dates).stream())
              .toList();
      // An alternative that says nothing about the date lets any date through.
      boolean anyPasses = !both && parts.size() < node.children().size();
      return parts.stream()
          .reduce((first, second) -> first.join(second, both))
          .map(
              known ->
                  anyPasses
                      ? known.join(new TimeCondition((date, other) -> true, false, false), false)
                      : known);
    }
    Instant start = term.step().plan().partition().start().toInstant();
    Optional<Formula> built = Formula.of(term, dates);
    // A var may switch a branch off.
    if (built
        .filter(Formula::isConstant)
        .flatMap(formula -> formula.at(start))
        .equals(Optional.of(!wanted))) {
      return Optional.of(new TimeCondition((date, other) -> false, false, false));
    }
    return built
        .filter(formula -> formula.uses(dates[0]) && formula.at(start).isPresent())
        .map(
            formula ->
                new TimeCondition(
                    (date, other) -> formula.at(date, other).equals(Optional.of(wanted)),
                    formula.usesPartition(),
                    dates.length > 1 && formula.uses(dates[1])))
        // A fixed limit such as "before 2030" must not hide what the query asks of other years.
        .filter(
            condition ->
                condition.usesPartition
                    || condition.usesOther
                    || condition.test.test(start, start));
  }

  private TimeCondition join(TimeCondition other, boolean both) {
    return new TimeCondition(
        both ? test.and(other.test) : test.or(other.test),
        usesPartition || other.usesPartition,
        usesOther || other.usesOther);
  }
}
