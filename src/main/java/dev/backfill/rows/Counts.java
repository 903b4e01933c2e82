package dev.backfill.rows;

import java.util.Locale;

/** Row counts in messages. */
public final class Counts {
  private Counts() {}

  public static String rows(long count) {
    return String.format(Locale.ROOT, "%,d row%s", count, count == 1 ? "" : "s");
  }
}
