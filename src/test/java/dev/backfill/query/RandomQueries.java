package dev.backfill.query;

import dev.backfill.time.Grain;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/**
 * Writes random queries in which every relation has a time {@code d}, a key {@code k} and a value
 * {@code v}. Most choices keep partitions apart and some do not, so that many queries lie one step
 * from being provable. Others use what only labelling can batch. None depends on the order of rows.
 */
final class RandomQueries {
  private static final Pattern DAY_FROM_PARTITION =
      Pattern.compile(":window_start d|:partition AS TIMESTAMP|sequence");

  private final Random random;
  private final Grain grain;
  private final List<String> ctes = new ArrayList<>();
  private boolean dayFromData;

  private RandomQueries(long seed, Grain grain) {
    // Neighbouring seeds would start alike.
    this.random = new Random(new java.util.SplittableRandom(seed).nextLong());
    this.grain = grain;
  }

  static String generate(long seed, Grain grain) {
    RandomQueries queries = new RandomQueries(seed, grain);
    String body = queries.relation(1 + queries.random.nextInt(3));
    return queries.query(
        queries.mostly("date_trunc('%s', d)".formatted(grain), ":window_start"), body);
  }

  /** One whose day comes from the data, with more of what people write over keys that span days. */
  static String withDayFromData(long seed, Grain grain) {
    RandomQueries queries = new RandomQueries(seed, grain);
    queries.dayFromData = true;
    String body;
    do {
      queries.ctes.clear();
      body = queries.relation(1 + queries.random.nextInt(3));
    } while (DAY_FROM_PARTITION.matcher(body + queries.ctes).find());
    // The job takes BETWEEN ... AND :window_end to end with the partition, which plain SQL does
    // not.
    return queries
        .query("date_trunc('%s', d)".formatted(grain), body)
        .replace("AND :window_end", "AND :window_end - INTERVAL 1 MILLISECOND");
  }

  private String query(String time, String body) {
    return (ctes.isEmpty() ? "" : "WITH " + String.join(", ", ctes) + " ")
        + "SELECT %s d, k, v FROM (%s)".formatted(time, body);
  }

  private String overKeys(String rows) {
    String other = any(rows, "(" + source() + ")");
    return any(
            "SELECT d, k, v FROM (SELECT *, rank() OVER (PARTITION BY %3$s ORDER BY d DESC, v) n FROM %1$s) WHERE n = 1",
            "SELECT m.d, k, m.v FROM (SELECT k, max(struct(d, v)) m FROM %1$s GROUP BY %3$s)",
            "SELECT d, k, sum(v) OVER (PARTITION BY %3$s ORDER BY d) v FROM %1$s",
            "SELECT d, k, sum(v) OVER (PARTITION BY k, date_trunc('MONTH', d) ORDER BY d) v FROM %1$s",
            "SELECT d, k, sum(v) OVER (ORDER BY to_date(d) RANGE 1 PRECEDING) v FROM %1$s",
            "SELECT f.d, k, a.v FROM %1$s a JOIN (SELECT k, min(d) d FROM %2$s GROUP BY %3$s) f USING (k)",
            "SELECT a.d, a.k, b.v FROM %1$s a LEFT JOIN %2$s b ON a.k = b.k AND b.d BETWEEN a.d AND a.d + INTERVAL 2 HOURS",
            "SELECT c.d, c.k, r.v FROM dim c LEFT JOIN %1$s r ON date_trunc('%4$s', c.d) = %5$s",
            "SELECT d, k, (SELECT count(*) FROM %1$s r WHERE %5$s = date_trunc('%4$s', c.d)) v FROM dim c",
            "SELECT * FROM %2$s o WHERE NOT EXISTS (SELECT 1 FROM %1$s r WHERE r.k = o.k AND %5$s = date_trunc('%4$s', o.d))",
            "SELECT * FROM %2$s o WHERE (k, date_trunc('%4$s', d)) IN (SELECT k, %5$s FROM %1$s r)",
            "SELECT * FROM %1$s WHERE d >= :window_start AND d < :window_end ORDER BY v, k, d LIMIT 3")
        .formatted(rows, other, any("k", "k, " + time("d")), grain, time("r.d"));
  }

  private String relation(int depth) {
    if (depth == 0) {
      return source();
    }
    String rows = "(" + relation(depth - 1) + ")";
    if (dayFromData && random.nextInt(3) == 0) {
      return overKeys(rows);
    }
    return switch (random.nextInt(dayFromData && random.nextBoolean() ? 10 : 22)) {
      case 0 -> "SELECT %s d, k, v + 1 v FROM %s WHERE v %% 5 > 0".formatted(time("d"), rows);
      case 1, 2 -> aggregate(rows);
      case 3 -> groupingSets(rows);
      case 4 ->
          "SELECT d, k, %s OVER (PARTITION BY %s ORDER BY v) v FROM %s"
              .formatted(any("sum(v)", "rank()"), mostly(time("d") + any("", ", k"), "k"), rows);
      case 5, 6 -> join(rows, "(" + relation(random.nextInt(depth)) + ")");
      case 7 -> dimension(rows);
      case 8, 9 ->
          setOperation(
              rows, "(" + mostly(relation(random.nextInt(depth)), "SELECT d, k, v FROM dim") + ")");
      case 10, 12, 13 -> subquery(rows);
      case 14 -> withoutGroups(rows);
      case 19, 20 -> rolling();
      case 15 -> withParameters(rows);
      case 16 -> spine(rows);
      case 17 -> asOf(rows);
      case 18 -> acrossTime(rows);
      case 11 ->
          any(
                  "SELECT * FROM %s ORDER BY v, k, d LIMIT 3",
                  "SELECT d, k, v * 2 v FROM %s r ORDER BY r.v + 1 DESC, k NULLS LAST, d LIMIT 2 OFFSET 1",
                  "SELECT * FROM %s ORDER BY k DESC, v, d OFFSET 2",
                  "SELECT * FROM %s ORDER BY v",
                  "SELECT d, k, e v FROM %s LATERAL VIEW explode(array(v, 1)) t AS e",
                  "SELECT DISTINCT d, k, v %% 2 v FROM %s")
              .formatted(rows);
      default -> {
        String name = "cte" + ctes.size();
        ctes.add(name + " AS " + rows);
        yield random.nextBoolean() ? join(name, name) : setOperation(name, name);
      }
    };
  }

  private String source() {
    String fine =
        any(
            "ts d, k, v FROM stamped",
            "CAST(local AS TIMESTAMP) d, k, v FROM wall",
            "to_timestamp(hour, 'yyyy-MM-dd HH') d, k, v FROM text",
            "make_timestamp(y, m, dd, h, 0, 0) d, k, v FROM folders");
    String daily =
        any(
            "CAST(day AS TIMESTAMP) d, k, v FROM dated",
            "to_timestamp(CAST(n AS STRING), 'yyyyMMdd') d, k, v FROM numbered",
            "CAST(make_date(y, m, dd) AS TIMESTAMP) d, k, v FROM folders",
            "CAST(left(hour, 10) AS TIMESTAMP) d, k, v FROM text");
    String doubtful =
        any(
            "other d, k, v FROM stamped",
            "same d, k, v FROM stamped",
            "CAST(week AS TIMESTAMP) d, k, v FROM weekly",
            "ts d, k, v FROM widened",
            "ts d, k, v FROM widened",
            "CAST(day AS TIMESTAMP) d, k, v FROM ahead",
            daily);
    return "SELECT "
        + (random.nextInt(5) == 0 ? doubtful : grain == Grain.HOUR ? fine : any(fine, daily));
  }

  private String aggregate(String rows) {
    return switch (random.nextInt(7)) {
      case 0 -> "SELECT %s(d) d, k, sum(v) v FROM %s GROUP BY k".formatted(any("min", "max"), rows);
      case 1 ->
          "SELECT CAST(make_date(year(d), month(d), day(d)) AS TIMESTAMP) d, max(k) k, sum(v) v FROM %s GROUP BY year(d), month(d), day(d)"
              .formatted(rows);
      default ->
          "SELECT %s d, k, %s v FROM %s GROUP BY 1, 2%s"
              .formatted(
                  time("d"),
                  any("sum(v)", "count(DISTINCT v)"),
                  rows,
                  any("", " HAVING sum(v) > 3"));
    };
  }

  private String groupingSets(String rows) {
    String sets =
        any(
            "GROUPING SETS ((t, k), (t))",
            "t, ROLLUP (k)",
            "t, CUBE (k)",
            "ROLLUP (t, k)",
            "GROUPING SETS ((t), (k))");
    return "SELECT %s d, k, sum(v) v FROM (SELECT %s t, * FROM %s) GROUP BY %s"
        .formatted(any("t", "t", "coalesce(t, min(d))"), time("d"), rows, sets);
  }

  private String join(String left, String right) {
    String onTime = time("a.d") + any(" = ", " = ", " <=> ") + time("b.d");
    String on =
        mostly(
            onTime + any("", " AND a.k = b.k"),
            any(
                "a.k = b.k",
                onTime + " OR a.v = b.v",
                "a.d <= b.d AND a.k = b.k",
                "a.d = a.d AND a.k = b.k"));
    String type = any("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", ",");
    if (type.equals("SEMI") || type.equals("ANTI")) {
      return "SELECT a.* FROM %s a %s JOIN %s b ON %s".formatted(left, type, right, on);
    }
    String from =
        type.equals(",")
            ? "%s a, %s b WHERE %s".formatted(left, right, on)
            : "%s a %s JOIN %s b ON %s".formatted(left, type, right, on);
    return "SELECT %s d, nvl(a.k, b.k) k, nvl(a.v, 0) + nvl(b.v, 0) v FROM %s"
        .formatted(any("a.d", "b.d", "coalesce(a.d, b.d)", "coalesce(b.d, a.d)"), from);
  }

  private String dimension(String rows) {
    String from =
        any(
                "%s a JOIN dim b",
                "%s a LEFT JOIN dim b",
                "dim b RIGHT JOIN %s a",
                "dim b LEFT JOIN %s a",
                "%s a FULL JOIN dim b")
            .formatted(rows);
    return "SELECT %s d, b.k, nvl(a.v, 0) + nvl(b.v, 0) v FROM %s ON %s"
        .formatted(mostly("a.d", "coalesce(a.d, b.d)"), from, any("a.k = b.k", "a.v = b.v"));
  }

  private String setOperation(String left, String right) {
    return "SELECT %s d, k, v %% 3 v FROM %s %s SELECT %s, k, v %% 2 FROM %s"
        .formatted(
            time("d"),
            left,
            any("UNION ALL", "UNION", "INTERSECT", "EXCEPT", "EXCEPT ALL", "INTERSECT ALL"),
            time("d"),
            right);
  }

  private String subquery(String rows) {
    String other = any("dim", "(" + source() + ")", "(" + relation(1) + ")");
    String test =
        any(
                "v > (SELECT avg(v) FROM %s)",
                "v > (SELECT count(*) FROM %s WHERE d >= :window_start)",
                "k <=> (SELECT k FROM %s ORDER BY v, k LIMIT 1)",
                "v > (SELECT max(v) FROM %s WHERE k = 1 GROUP BY k)",
                "v IN (SELECT v FROM %s)",
                "k IN (SELECT max(k) FROM %s)",
                "(k, v %% 2) IN (SELECT k, v %% 2 FROM %s)",
                "nvl(k, 0) NOT IN (SELECT nvl(k, 1) FROM %s WHERE v > 5)",
                "k NOT IN (SELECT k FROM %s WHERE v > 5)",
                "EXISTS (SELECT 1 FROM %s WHERE v > 7)",
                "NOT EXISTS (SELECT 1 FROM %s s WHERE s.v = r.v + 1)",
                "EXISTS (SELECT 1 FROM %s s WHERE s.k = r.k AND s.d < r.d AND s.d < :window_end)",
                "(SELECT count(*) FROM %s s WHERE s.k = r.k) < 2",
                "v >= (SELECT max(v) FROM %s s WHERE s.k <=> r.k AND s.d <= r.d)")
            .formatted(other);
    return switch (random.nextInt(7)) {
      case 0 ->
          "SELECT d, k, CASE WHEN %s THEN 1 WHEN (%1$s) IS NULL THEN 2 END v FROM %s r"
              .formatted(test, rows);
      case 1 -> "SELECT * FROM %s r WHERE v = 3 OR %s".formatted(rows, test);
      case 2 ->
          any(
                  "SELECT max(d) d, k, sum(v) - (SELECT count(*) FROM %2$s) v FROM %1$s GROUP BY k",
                  "SELECT max(d) d, 1 k, sum(v - (SELECT min(v) FROM %2$s)) v FROM %1$s",
                  "SELECT max(d) d, k, sum(v) v FROM %s GROUP BY k HAVING count(*) > (SELECT min(v) FROM %s)",
                  "SELECT r.d, r.k, n v FROM %s r, LATERAL (SELECT count(*) n FROM %s s WHERE s.k = r.k)")
              .formatted(rows, other);
      default -> "SELECT * FROM %s r WHERE %s".formatted(rows, test);
    };
  }

  private String withoutGroups(String rows) {
    return "SELECT %s d, %s k, %s v FROM %s%s"
        .formatted(
            any("max(d)", ":window_start", "nvl(min(d), :window_end)"),
            any("min(k)", "count(DISTINCT k)", "size(collect_set(k))", "7"),
            any(
                "count(*)",
                "sum(v)",
                "nvl(sum(v), -1) + count(v)",
                "count_if(d >= :window_start)",
                "count(DISTINCT v) FILTER (WHERE k > 0)"),
            rows,
            any("", "", " WHERE v > 7", " HAVING count(*) < 4"));
  }

  private String rolling() {
    String rows =
        any(
            "(SELECT ts d, k, v FROM widened)",
            "(SELECT CAST(day AS TIMESTAMP) d, k, v FROM ahead)");
    return "SELECT %s v FROM %s WHERE %s %s"
        .formatted(
            "%s, CAST(%s AS BIGINT)"
                .formatted(
                    any("max(d) d, min(k) k", ":window_start d, count(k) k"),
                    any(
                        "sum(v)",
                        "count(*)",
                        "1000 * avg(v)",
                        "1000000 * avg(CAST(v / 7 AS DECIMAL(14, 2)))",
                        "1000000 * avg(CAST(v / 7 AS DECIMAL(6, 2)))",
                        "100 * sum(CAST(v / 7 AS DECIMAL(6, 2))) FILTER (WHERE k > 0)",
                        "count_if(v > 4) - count(k, v)",
                        "count(DISTINCT v)",
                        "sum(v + day(:partition))")),
            any(
                    "%s",
                    "(SELECT a.d, b.k, a.v FROM %s a LEFT JOIN dim b ON a.v = b.v)",
                    "(SELECT a.d, b.k, b.v FROM %s a RIGHT JOIN dim b ON a.v = b.v)",
                    "(SELECT d, k, v + 1 v FROM %s WHERE to_date(d) <> date_add(:partition, 1))")
                .formatted(rows),
            any(
                "v > 2",
                "to_date(d) BETWEEN date_sub(:partition, 1) AND :window_end AND v < 8",
                "(to_date(d) = to_date(:partition) OR v > 6)",
                "d >= :window_start"),
            any("", "GROUP BY k", "GROUP BY to_date(d), v % 2"));
  }

  private String withParameters(String rows) {
    return any(
            "SELECT * FROM %s WHERE d >= :window_start AND d < :window_end",
            "SELECT * FROM %s WHERE d BETWEEN :window_start AND :window_end OR v < 2",
            "SELECT * FROM %s WHERE to_date(d) = to_date(:partition)",
            "SELECT d, k, v + dayofyear(:partition) + hour(:window_end) v FROM %s",
            "SELECT d, k, (unix_seconds(:window_end) - unix_seconds(d)) DIV 60 v FROM %s",
            "SELECT CAST(:partition AS TIMESTAMP) d, k, sum(v) v FROM %s GROUP BY 1, 2",
            "SELECT :window_start d, 2 k, count(*) v FROM %s GROUP BY ALL",
            "SELECT :window_start d, k, sum(v) v FROM %s GROUP BY ROLLUP (k)",
            "SELECT a.d, b.k, a.v FROM %s a LEFT JOIN dim b ON a.k = b.k AND b.d < :window_end",
            "SELECT a.d, b.k, a.v FROM %s a JOIN (SELECT * FROM dim WHERE d < :window_end) b ON a.k = b.k",
            "SELECT d, k, v FROM %s UNION ALL SELECT :window_end, 1, 2")
        .formatted(rows);
  }

  private String spine(String rows) {
    String step = grain == Grain.HOUR ? "30 MINUTES" : grain == Grain.DAY ? "12 HOURS" : "20 DAYS";
    return ("SELECT s.t d, max(k) k, count(v) v FROM %s s %s JOIN %s r"
            + " ON r.d >= s.t AND r.d < s.t + INTERVAL %s GROUP BY 1")
        .formatted(
            any(
                    "(SELECT explode(sequence(:window_start, :window_end, INTERVAL %s)) t)",
                    "(SELECT col t FROM explode(sequence(:window_start, :window_end, INTERVAL %s)))")
                .formatted(step),
            any("LEFT", "LEFT", "FULL", "INNER"),
            rows,
            step);
  }

  private String asOf(String rows) {
    return ("SELECT d, k, v FROM (SELECT a.d, a.k, a.v + nvl(b.v, 0) v,"
            + " rank() OVER (PARTITION BY a.d, a.k, a.v ORDER BY b.d DESC) n"
            + " FROM %s a LEFT JOIN %s b ON a.k = b.k AND b.d <= a.d) WHERE n = 1")
        .formatted(rows, any("dim", "(SELECT ts d, k, v FROM widened)", "(" + source() + ")"));
  }

  private String acrossTime(String rows) {
    return "SELECT d, k, %s v FROM %s"
        .formatted(
            any(
                "100 * v DIV (1 + abs(sum(v) OVER ()))",
                "sum(v) OVER (ORDER BY d, k, v ROWS 2 PRECEDING)",
                "lag(v, 1, -1) OVER (PARTITION BY k ORDER BY d, v)",
                "row_number() OVER (ORDER BY v, k, d) + count(*) OVER (PARTITION BY k)",
                "count(*) OVER (ORDER BY d RANGE BETWEEN INTERVAL 30 MINUTES PRECEDING AND CURRENT ROW)"),
            rows);
  }

  /** A TIMESTAMP made from another. */
  private String time(String of) {
    String anyLevel = "date_trunc('" + any("HOUR", "DAY", "WEEK", "MONTH", "YEAR") + "', %s)";
    String roundTrip =
        any(
            "CAST(to_date(%s) AS TIMESTAMP)",
            "CAST(CAST(%s AS TIMESTAMP_NTZ) AS TIMESTAMP)",
            "to_timestamp(date_format(%s, 'dd/MM/yyyy HH'), 'dd/MM/yyyy HH')",
            "CAST(substr(CAST(%s AS STRING), 1, 10) AS TIMESTAMP)",
            "to_timestamp(CAST(CAST(date_format(%s, 'yyyyMMdd') AS INT) AS STRING), 'yyyyMMdd')");
    String moved =
        any(
            "(%s + INTERVAL 5 HOURS)",
            "from_utc_timestamp(%s, 'Asia/Tokyo')",
            "CAST(trunc(%s, 'MM') AS TIMESTAMP)",
            "CAST(trunc(%s, 'DAY') AS TIMESTAMP)",
            anyLevel);
    String own = "date_trunc('" + grain + "', %s)";
    return (random.nextInt(10) == 0
            ? moved
            : any(own, own, own.formatted(roundTrip), any("%s", roundTrip)))
        .formatted(of);
  }

  private String mostly(String usual, String rare) {
    return random.nextInt(4) == 0 ? rare : usual;
  }

  private String any(String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
