package dev.backfill.query;

import java.util.List;
import java.util.function.IntFunction;

/** What may make a query's numbers other than its author expects, in the user's terms. */
final class Warnings {
  private final String table;
  private final IntFunction<String> place;

  /** The place turns a line of the query, or 0, into a few words that say where it is. */
  Warnings(String table, IntFunction<String> place) {
    this.table = table;
    this.place = place;
  }

  String mayNeedOtherRows(Demand demand) {
    String input = demand.input().name();
    String grain = demand.partition().grain().label();
    if (demand.kind() == Demand.Kind.DECLARED_MATCH) {
      return "%s: %s (%s) allows matches in other %ss of %s, which its window leaves out. If there are such rows, widen reads.%s."
          .formatted(table, demand.what(), place.apply(demand.line()), grain, input, input);
    }
    return "%s: %s (%s) sees only one %s of %s at a time, and so starts again with each. If it needs other %ss, state how many, as in reads.%s { before = 30d }, after = 1d or before = all. If not, reads.%s { before = 0d } says so."
        .formatted(
            table, demand.what(), place.apply(demand.line()), grain, input, grain, input, input);
  }

  String joinOfSums(String left, String right, int line) {
    return "%s: the join of %s and %s (%s) pairs their totals within each partition. If a key's rows in other partitions belong to it, state how far, as in reads.%s { after = 30d }. If not, reads.%s { after = 0d } says so."
        .formatted(table, left, right, place.apply(line), right, right);
  }

  String unreadablePlan() {
    return table
        + ": this Spark's query plans cannot be read, so the query was not checked for rows outside its window, or for changes to the SQL functions that it calls.";
  }

  String unchecked() {
    return table
        + ": the query is too involved to be checked for rows outside its window. Make sure that reads covers what it needs.";
  }

  String unstable(List<String> calls) {
    return "%s: a rerun or another batch size may give other rows, because of %s. If that is acceptable, allow-nondeterministic = true says so."
        .formatted(table, String.join("; ", calls));
  }
}
