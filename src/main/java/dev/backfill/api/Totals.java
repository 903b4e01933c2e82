package dev.backfill.api;

import java.math.BigDecimal;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** A row count and the sum of each numeric column. A column with no value has no entry. */
public record Totals(long rows, Map<String, BigDecimal> sums) {
  public static final Totals NONE = new Totals(0, Map.of());

  public Totals {
    sums = Collections.unmodifiableMap(new LinkedHashMap<>(sums));
  }

  public Totals plus(Totals other) {
    Map<String, BigDecimal> all = new LinkedHashMap<>(sums);
    other.sums.forEach((column, sum) -> all.merge(column, sum, BigDecimal::add));
    return new Totals(rows + other.rows, all);
  }
}
