package dev.backfill.config;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;

/**
 * A table's {@code checks}.
 *
 * @param unique the columns that together tell the rows of the whole table apart
 * @param maxChange by column, as a fraction: 0.2 for 20%
 * @param minRows 0 for no such check
 * @param acceptedValues by column, as written
 * @param sql by the check's name
 */
public record Checks(
    List<String> notNull,
    List<String> unique,
    Map<String, BigDecimal> maxChange,
    int minRows,
    Map<String, List<String>> acceptedValues,
    Map<String, Logic> sql) {
  public static final Checks NONE =
      new Checks(List.of(), List.of(), Map.of(), 0, Map.of(), Map.of());
}
