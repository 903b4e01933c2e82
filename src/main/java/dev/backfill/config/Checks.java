package dev.backfill.config;

import com.typesafe.config.ConfigList;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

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

  static Checks in(Section table) {
    Section checks = table.section("checks").allowing(KnownKeys.CHECKS);
    Section limits = checks.section("max-change");
    Map<String, BigDecimal> maxChange = new LinkedHashMap<>();
    for (String column : limits.keys()) {
      limits
          .parsed(column, Checks::fraction, "a percentage such as \"20%\"")
          .ifPresent(limit -> maxChange.put(column, limit));
    }
    Section lists = checks.section("accepted-values");
    Map<String, List<String>> accepted = new LinkedHashMap<>();
    for (String column : lists.keys()) {
      accepted.put(column, lists.list(column, "values, as in [web, shop]"));
      if (lists.value(column) instanceof ConfigList list && list.isEmpty()) {
        lists.problem(column, "is empty, so that no row could pass; list the values");
      }
    }
    Section queries = checks.section("sql");
    Map<String, Logic> sql = new LinkedHashMap<>();
    for (String key : queries.keys()) {
      String name = key.toLowerCase(Locale.ROOT);
      if (name.equals("key") || (KnownKeys.CHECKS.contains(name) && !name.equals("sql"))) {
        queries.problem(
            key,
            "has the name of a built-in check, so --accept-check could not tell them apart; rename it");
      }
      Logic.inline(queries, key).ifPresent(logic -> sql.put(name, logic));
    }
    return new Checks(
        checks.names("not-null"),
        checks.names("unique"),
        Collections.unmodifiableMap(maxChange),
        checks.count("min-rows", 0).orElse(0),
        Collections.unmodifiableMap(accepted),
        Collections.unmodifiableMap(sql));
  }

  /** Reads "20%" as 0.2. The sign is required: a bare 0.5 could mean a half or half a percent. */
  private static Optional<BigDecimal> fraction(String percentage) {
    return Optional.of(percentage)
        .filter(text -> text.matches("\\d*\\.?\\d+ *%"))
        .map(text -> new BigDecimal(text.replace("%", "").strip()).movePointLeft(2));
  }
}
