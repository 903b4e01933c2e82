package dev.backfill.api;

/** The rows that a partition or table had, and the rows that it has or would have. */
public record Impact(Totals before, Totals after) {
  public static final Impact NONE = new Impact(Totals.NONE, Totals.NONE);

  public Impact plus(Impact other) {
    return new Impact(before.plus(other.before), after.plus(other.after));
  }
}
