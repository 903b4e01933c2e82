package dev.backfill.query;

import dev.backfill.time.Grain;

/**
 * A place in a query that may give other rows over all history than on one partition's rows.
 *
 * @param what the place, in the user's words
 * @param line of the SQL, or 0
 */
record Doubt(Kind kind, String what, int line) {

  /** What the place does under each reading. {@code %s} is a partition's unit, such as "day". */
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

  static Doubt ofJoin(PlanStep join) {
    return new Doubt(
        Kind.MATCH,
        "the join",
        join.conditions().stream().mapToInt(Term::line).findFirst().orElse(join.node().line()));
  }

  String overHistory(Grain grain) {
    return kind.overHistory.replace("%s", grain.label());
  }

  String alone(Grain grain) {
    return kind.alone.replace("%s", grain.label());
  }
}
