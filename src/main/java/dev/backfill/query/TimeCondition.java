package dev.backfill.query;

import dev.backfill.query.Formula.Probe;
import dev.backfill.query.Formula.Role;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;

/**
 * What some conditions say about the time of a sought row. Their other parts are left out.
 *
 * @param test of the sought row's time, and the time of the row that seeks it
 * @param usesPartition whether it moves with the partition
 * @param usesSeeker whether it moves with the other row
 * @param line of the SQL, or 0
 */
record TimeCondition(
    BiPredicate<Instant, Instant> test, boolean usesPartition, boolean usesSeeker, int line) {

  /** Empty if they say nothing about it. */
  static Optional<TimeCondition> of(List<Term> conditions, Map<Scan, Role> roles, Probe probe) {
    return conditions.stream()
        .flatMap(condition -> of(condition, true, roles, probe).stream())
        .reduce((first, second) -> first.join(second, true));
  }

  private static Optional<TimeCondition> of(
      Term term, boolean wanted, Map<Scan, Role> roles, Probe probe) {
    CatalystNode node = term.node();
    if (node.is("Not")) {
      return of(term.with(node.node("child")), !wanted, roles, probe);
    } else if (node.is("And") || node.is("Or")) {
      boolean both = node.is("And") == wanted;
      return node.children().stream()
          .flatMap(child -> of(term.with(child), wanted, roles, probe).stream())
          .reduce((first, second) -> first.join(second, both));
    }
    Instant start = probe.partition().start().toInstant();
    Optional<Formula> built = Formula.of(term, roles, probe);
    // A var may switch a branch off.
    if (built
        .filter(Formula::isConstant)
        .flatMap(formula -> formula.at(start))
        .equals(Optional.of(!wanted))) {
      return Optional.of(new TimeCondition((sought, seeker) -> false, false, false, node.line()));
    }
    return built
        .filter(formula -> formula.uses(Role.SOUGHT) && formula.at(start).isPresent())
        .map(
            formula ->
                new TimeCondition(
                    (sought, seeker) -> formula.at(sought, seeker).equals(Optional.of(wanted)),
                    formula.usesPartition(),
                    formula.uses(Role.SEEKER),
                    node.line()))
        // A fixed limit such as "before 2030" must not hide what the query asks of other years.
        .filter(
            condition ->
                condition.usesPartition
                    || condition.usesSeeker
                    || condition.test.test(start, start));
  }

  private TimeCondition join(TimeCondition other, boolean both) {
    return new TimeCondition(
        both ? test.and(other.test) : test.or(other.test),
        usesPartition || other.usesPartition,
        usesSeeker || other.usesSeeker,
        other.usesSeeker || (other.usesPartition && !usesSeeker) ? other.line : line);
  }
}
