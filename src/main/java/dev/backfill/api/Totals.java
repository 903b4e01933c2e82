package dev.backfill.api;

import java.math.BigDecimal;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A row count and the sum of each numeric column. A column with no value has no entry.
 *
 * @param notFinite by column, how many NaNs and infinities its sum leaves out
 */
public record Totals(long rows, Map<String, BigDecimal> sums, Map<String, Long> notFinite) {
  public static final Totals NONE = new Totals(0, Map.of());

  public Totals {
    sums = Collections.unmodifiableMap(new LinkedHashMap<>(sums));
    notFinite = Map.copyOf(notFinite);
  }

  public Totals(long rows, Map<String, BigDecimal> sums) {
    this(rows, sums, Map.of());
  }

  public Totals plus(Totals other) {
    Map<String, BigDecimal> all = new LinkedHashMap<>(sums);
    other.sums.forEach((column, sum) -> all.merge(column, sum, BigDecimal::add));
    Map<String, Long> leftOut = new HashMap<>(notFinite);
    other.notFinite.forEach((column, count) -> leftOut.merge(column, count, Long::sum));
    return new Totals(rows + other.rows, all, leftOut);
  }
}
