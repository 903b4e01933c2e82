package dev.backfill.query.proof;

import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.ColumnOrigin;
import dev.backfill.query.catalyst.PlanStep;
import dev.backfill.query.catalyst.Term;
import dev.backfill.time.Grain;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A place in a query that may give other rows over all history than on one partition's rows.
 *
 * @param what the place, in the user's words
 * @param line of the SQL, or 0
 */
record Doubt(Kind kind, String what, int line) {

  /**
   * What the place does over all history, and on one partition alone. {@code %s} is a partition's
   * unit, such as "day".
   */
  enum Kind {
    WINDOW("works across %ss", "starts again each %s"),
    TOTAL("takes in the rows of all %ss", "takes in one %s's rows"),
    GROUP("makes one group of rows from different %ss", "makes a new group each %s"),
    MATCH("finds matches in any %s", "finds matches in the same %s only"),
    LIMIT("picks rows from all %ss together", "picks rows for each %s"),
    PICK("is taken from all %ss", "is taken anew from each %s"),
    DATE("takes matching rows from any %s", "takes only the rows whose time is in that %s"),
    DAY("collects its rows from any %s", "has only the rows whose time is in that %s"),
    OTHER("may combine rows of different %ss", "sees one %s's rows");

    private final String overHistory;
    private final String alone;

    Kind(String overHistory, String alone) {
      this.overHistory = overHistory;
      this.alone = alone;
    }
  }

  /** A window function, which is a total unless it has keys or an order. */
  static Doubt ofWindow(Term call) {
    CatalystNode spec = call.node().node("windowSpec");
    CatalystNode function = call.node().node("windowFunction");
    String name =
        (function.is("AggregateExpression") ? function.node("aggregateFunction") : function)
            .text("prettyName");
    return new Doubt(
        spec.nodes("partitionSpec").isEmpty() && spec.nodes("orderSpec").isEmpty()
            ? Kind.TOTAL
            : Kind.WINDOW,
        name + "() OVER (...)",
        call.line());
  }

  static Doubt ofWindow(PlanStep step) {
    return ofWindow(step.windowCalls().get(0));
  }

  /** A step that groups, ranks or limits rows with no regard to this time of theirs. */
  static Optional<Doubt> ofCombining(PlanStep step, ColumnOrigin time) {
    CatalystNode node = step.node();
    Predicate<String> lacksTime =
        keys ->
            node.nodes(keys).stream()
                .noneMatch(key -> step.term(key).uses().columns().contains(time));
    return Optional.ofNullable(
        switch (node.kind()) {
          case "Aggregate" -> lacksTime.test("groupingExpressions") ? ofAggregate(step) : null;
          case "Window" ->
              lacksTime.test("partitionSpec") && lacksTime.test("orderSpec")
                  ? ofWindow(step)
                  : null;
          case "Deduplicate" -> lacksTime.test("keys") ? ofDistinct(node) : null;
          case "GlobalLimit", "Offset" -> ofLimit(node);
          default -> null;
        });
  }

  static Doubt ofAggregate(PlanStep step) {
    List<CatalystNode> groups = step.node().nodes("groupingExpressions");
    return groups.isEmpty()
        ? new Doubt(Kind.TOTAL, "the aggregate without GROUP BY", step.node().line())
        : new Doubt(Kind.GROUP, "the GROUP BY", step.term(groups.get(0)).line());
  }

  static Doubt ofLimit(CatalystNode node) {
    return new Doubt(Kind.LIMIT, node.is("Offset") ? "the OFFSET" : "the LIMIT", node.line());
  }

  /** A join, INTERSECT or EXCEPT. */
  static Doubt ofMatch(PlanStep step) {
    CatalystNode node = step.node();
    return new Doubt(
        Kind.MATCH,
        node.is("Join") ? "the join" : node.kind().toUpperCase(Locale.ROOT),
        step.conditions().stream().mapToInt(Term::line).findFirst().orElse(node.line()));
  }

  static Doubt ofDistinct(CatalystNode node) {
    return new Doubt(Kind.GROUP, "DISTINCT", node.line());
  }

  String overHistory(Grain grain) {
    return kind.overHistory.replace("%s", grain.label());
  }

  String alone(Grain grain) {
    return kind.alone.replace("%s", grain.label());
  }
}
