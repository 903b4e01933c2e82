package dev.backfill.run;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.event.Listener;
import dev.backfill.ledger.Ledger;
import dev.backfill.status.Overview;
import dev.backfill.time.Window;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * What the simulated year acts on: a whole project, in memory or on real tables. Each partition has
 * at most one row, of a total, a trace of its dimension and upstream logic, and its own version.
 */
interface Project {
  /** Upstream first. */
  List<String> TABLES =
      List.of("daily", "weekly", "trailing", "running", "lifetime", "shares", "factor", "booked");

  /** Only some histories have this table, which reads a snapshot. */
  String REGIONAL = "regional";

  /** A version of the snapshot's one row. {@code to} is null while it is valid. */
  record Version(long region, Instant from, Instant to) {}

  /** One row of the source {@code orders} or {@code payments}. */
  record Sale(Instant at, long amount) {}

  /** {@code settings} are further lines of the pipeline file. */
  static String file(
      Map<String, Integer> versions, Function<String, String> place, String settings) {
    Map<String, String> tables = new LinkedHashMap<>();
    tables.put(
        "daily",
        "key = [day], checks.sql.sound = \"SELECT * FROM daily WHERE total < 0\", sql = \"SELECT to_date(at) AS day, sum(amount) AS total, max(rate) AS trace, %dL AS version FROM orders, rates GROUP BY 1\"");
    tables.put(
        "weekly",
        "grain = week, sql = \"SELECT trunc(day, 'WEEK') AS day, sum(total) AS total, sum(trace + 100 * version) AS trace, %dL AS version FROM daily GROUP BY 1\"");
    tables.put(
        "trailing",
        "reads.orders.before = 2d, sql = \"SELECT :partition AS day, sum(amount) AS total, 0L AS trace, %dL AS version FROM orders HAVING count(*) > 0\"");
    tables.put(
        "running",
        "reads.running.before = 1d, reads.daily = partition, schema = \"day DATE, total BIGINT, trace BIGINT, version BIGINT\", sql = \"SELECT :partition AS day, coalesce(sum(total), 0) AS total, coalesce(sum(trace + 100 * version), 0) AS trace, %dL AS version FROM (SELECT * FROM running UNION ALL SELECT * FROM daily)\"");
    tables.put(
        "lifetime",
        "grain = none, sql = \"SELECT sum(amount) AS total, 0L AS trace, %dL AS version FROM payments HAVING count(*) > 0\"");
    tables.put(
        "shares",
        "reads.payments = all, sql = \"SELECT to_date(at) AS day, sum(amount) AS total, sum(sum(amount)) OVER () AS trace, %dL AS version FROM payments GROUP BY 1\"");
    tables.put(
        "factor",
        "grain = none, sql = \"SELECT 0L AS total, rate AS trace, %dL AS version FROM rates\"");
    tables.put(
        "booked",
        "approval.required = true, sql = \"SELECT to_date(at) AS day, sum(amount) AS total, max(trace + 100 * version) AS trace, %dL AS version FROM payments, factor GROUP BY 1\"");
    StringBuilder file = new StringBuilder();
    for (String source : List.of("orders", "payments")) {
      file.append("sources.%s { %s, time-column = at }\n".formatted(source, place.apply(source)));
    }
    file.append("sources.rates { %s }\n".formatted(place.apply("rates")));
    if (versions.containsKey(REGIONAL)) {
      file.append("sources.crm { %s }\n".formatted(place.apply("crm")));
      file.append(
          "snapshots.customers { %s, key = [id], sql = \"SELECT * FROM crm\" }\n"
              .formatted(place.apply("customers")));
      tables.put(
          REGIONAL,
          "sql = \"SELECT to_date(at) AS day, sum(amount) AS total, max(region) AS trace, %dL AS version FROM payments, customers GROUP BY 1\"");
    }
    tables.forEach(
        (name, keys) ->
            file.append(
                "tables.%s { %s, %s%s }\n"
                    .formatted(
                        name,
                        place.apply(name),
                        keys.contains("none") ? "" : "partition-column = day, ",
                        keys.replace("%d", versions.get(name).toString()))));
    return file + settings;
  }

  /**
   * What the queries above give.
   *
   * @param rate for {@code regional}, the region that the day sees
   * @param sales the sum of a source's rows in a window, if it has any
   * @param stored an upstream partition's row, by {@link MemoryTable#dayOf}
   */
  static List<Long> rowOf(
      String table,
      int day,
      long version,
      long rate,
      BiFunction<String, Window, Optional<Long>> sales,
      BiFunction<String, Integer, List<Long>> stored) {
    Window window = windowOf(table, day);
    return switch (table) {
      case "daily" ->
          sales
              .apply("orders", window)
              .map(total -> List.of(total, rate, version))
              .orElse(List.of());
      case REGIONAL ->
          sales
              .apply("payments", window)
              .map(total -> List.of(total, rate, version))
              .orElse(List.of());
      case "trailing" ->
          sales.apply("orders", window).map(total -> List.of(total, 0L, version)).orElse(List.of());
      case "lifetime" ->
          sales
              .apply("payments", window)
              .map(total -> List.of(total, 0L, version))
              .orElse(List.of());
      case "shares" ->
          sales
              .apply("payments", window)
              .map(
                  total ->
                      List.of(total, sales.apply("payments", Window.ALL).orElseThrow(), version))
              .orElse(List.of());
      case "factor" -> List.of(0L, rate, version);
      case "booked" ->
          sales
              .apply("payments", window)
              .filter(total -> !stored.apply("factor", 0).isEmpty())
              .map(
                  total ->
                      List.of(total, sum(List.of(stored.apply("factor", 0)), 0).get(1), version))
              .orElse(List.of());
      case "running" ->
          sum(List.of(stored.apply("running", day - 1), stored.apply("daily", day)), version);
      default -> {
        List<List<Long>> days =
            IntStream.range(day, day + 7).mapToObj(one -> stored.apply("daily", one)).toList();
        yield days.stream().allMatch(List::isEmpty) ? List.of() : sum(days, version);
      }
    };
  }

  private static List<Long> sum(List<List<Long>> rows, long version) {
    long total = 0;
    long trace = 0;
    for (List<Long> row : rows) {
      total += row.isEmpty() ? 0 : row.get(0);
      trace += row.isEmpty() ? 0 : row.get(1) + 100 * row.get(2);
    }
    return List.of(total, trace, version);
  }

  /** The source rows that make up a partition's total. */
  static Window windowOf(String table, int day) {
    return day == 0
        ? Window.ALL
        : new Window(startOf(table.equals("trailing") ? day - 2 : day), startOf(day + 1));
  }

  static Instant startOf(int day) {
    return LocalDate.of(2023, 12, 31).plusDays(day).atStartOfDay(ZoneOffset.UTC).toInstant();
  }

  void configure(Map<String, Integer> versions, String settings);

  void setTime(Instant now);

  void add(String source, List<Sale> sales);

  void deleteBefore(String source, Instant time);

  void setRate(long rate);

  void setRegion(long region);

  /** Oldest first. */
  List<Version> customers();

  Result run(Request request, Listener listener);

  Result resume(String id, Listener listener);

  void approve(String id, String user);

  Result publish(String id, Listener listener);

  Result undo(String id, boolean force, Listener listener);

  void cancel(String id);

  /** By {@link MemoryTable#dayOf}; a partition without a row is left out. */
  Map<Integer, List<Long>> rows(String table);

  List<Overview.Coverage> status();

  Ledger ledger();
}
