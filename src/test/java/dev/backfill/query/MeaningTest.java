package dev.backfill.query;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.backfill.query.sql.Refusals;
import dev.backfill.testing.Queries;
import dev.backfill.time.Grain;
import java.lang.reflect.Proxy;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which queries run unasked, and which lines the others are offered. */
class MeaningTest {
  private static final String ORDERS = "SELECT to_date(ts) d FROM orders o ";
  private static final String COUNT = "SELECT :partition d, count(*) c FROM ";

  /** A week's refunds. */
  public static class LastWeek extends ClassQueryTest.DailyRefunds {
    @Override
    public Dataset<Row> apply(Context context) {
      return context
          .input("refunds")
          .where(col("day").geq(lit(context.start().toLocalDate().minusDays(6))))
          .groupBy(lit(context.start().toLocalDate()).as("d"))
          .sum("amount");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      refunds { before = 6d }  | refunds WHERE day BETWEEN date_sub(:partition, 6) AND :partition
      refunds { before = 6d }  | refunds WHERE datediff(:partition, day) < 7 AND day < '2030-01-01'
      refunds { before = 7d }  | refunds WHERE day IN (:partition, :partition - INTERVAL 1 WEEK)
      refunds { before = 1d }  | refunds WHERE NOT (day <> :partition - 1 OR amount < 0)
      refunds = all | refunds WHERE day = :partition OR amount < 0
      refunds { before = 30d } | refunds WHERE day >= trunc(:partition, 'MM')
      refunds { before = 2mo } | refunds WHERE day >= add_months(:partition, -2)
      refunds = all | refunds WHERE day <= :partition
      refunds = all | refunds WHERE day < :partition
      refunds { before = 2d, after = 3d } | refunds WHERE day >= :partition - 2 AND day <= :partition + 3
      refunds { before = 6d }  | refunds, (SELECT date_sub(:partition, 6) AS since) WHERE day >= since
      refunds = all | refunds WHERE day >= (SELECT max(day) - 6 FROM refunds)
      refunds = all | refunds HAVING sum(CASE WHEN day > :partition - 7 THEN amount END) > 0
      refunds { before = 6d }  | (SELECT day FROM refunds UNION ALL SELECT day FROM history) WHERE day > :partition - 7
      orders { before = 2h }   | orders WHERE ts >= :window_start - INTERVAL 2 HOURS AND ts < :window_end
      orders { before = 9h }   | orders WHERE to_date(from_utc_timestamp(ts, 'Asia/Tokyo')) = :partition
      parcels { after = 1d }   | parcels WHERE to_date(local) = date_add(:partition, 1)
      logs { before = 6d }     | logs WHERE dt >= date_format(date_sub(:partition, 6), 'yyyy-MM-dd')
      facts { before = 1d }    | facts WHERE date_key = CAST(date_format(:partition - 1, 'yyyyMMdd') AS INT)
      views { before = 6d }    | views WHERE make_date(year, month, day) > :partition - 7
      orders = all | orders WHERE to_date(shipped) BETWEEN date_sub(:partition, 6) AND :partition
      orders = all | orders WHERE shipped < :partition - 3
      orders = all | (SELECT :partition day) LEFT JOIN orders ON to_date(shipped) = day
      orders { before = 6d } | countries JOIN orders ON to_date(ts) BETWEEN since - 6 AND since WHERE since = :partition
      orders = all | countries JOIN orders USING (country) WHERE since = :partition
      orders = all | (SELECT id, max(struct(ts, total)) last FROM orders GROUP BY id) WHERE to_date(last.ts) = :partition
      orders = all | (SELECT *, row_number() OVER (PARTITION BY id ORDER BY shipped DESC) n FROM orders) WHERE n = 1 AND to_date(ts) = :partition
      orders = all | orders JOIN (SELECT country, min(ts) first FROM orders GROUP BY 1) USING (country) WHERE to_date(ts) = :partition
      orders = all | orders WHERE to_date(ts) = :partition AND id IN (SELECT id FROM orders GROUP BY id HAVING count(*) > 1)
      orders = all | orders a JOIN orders b USING (id) WHERE to_date(a.ts) = :partition
      orders = all | (SELECT *, row_number() OVER (PARTITION BY country ORDER BY id) n FROM orders) WHERE n = 1 AND to_date(ts) = :partition
      orders = all | orders JOIN refunds ON id = order_id WHERE day = :partition
      refunds = all | orders WHERE to_date(ts) = :partition AND total > (SELECT avg(amount) FROM refunds)
      orders = all | orders GROUP BY floor(datediff(:partition, ts) / 30)
      orders = all | orders GROUP BY CASE WHEN datediff(:partition, ts) <= 30 THEN 'new' ELSE 'old' END
      refunds { before = 6d } | (SELECT datediff(:partition, day) age FROM refunds) WHERE age BETWEEN 0 AND 6
      orders = partition | orders JOIN countries USING (country) WHERE since <= :partition
      orders = partition | (SELECT row_number() OVER (PARTITION BY id ORDER BY shipped) n FROM orders) WHERE n = 1
      refunds = all | refunds HAVING count_if(day < :partition) > 0
      refunds { before = 6d } | (SELECT explode(sequence(:partition - 6, :partition)) day) LEFT JOIN refunds USING (day)
      history { before = 13d } | history WHERE day > :partition - 14
      refunds = all | refunds r WHERE day = :partition AND NOT EXISTS (SELECT 1 FROM refunds p WHERE p.order_id = r.order_id AND p.day < r.day)
      """)
  void aConditionOnOtherDaysIsRefusedWithTheLineThatMendsIt(String reads, String from) {
    assertRefusedUntil(reads, Shop.query(COUNT + from), Shop.daily());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      refunds { before = 6d } | SELECT day d, sum(amount) OVER (ORDER BY day RANGE 6 PRECEDING) s FROM refunds
      refunds { after = 6d }  | SELECT day d, sum(amount) OVER (ORDER BY day DESC RANGE 6 PRECEDING) s FROM refunds
      orders { before = 6d }  | SELECT to_date(ts) d, sum(sum(total)) OVER (ORDER BY timestamp(to_date(ts)) RANGE BETWEEN INTERVAL 6 DAYS PRECEDING AND CURRENT ROW) s FROM orders GROUP BY to_date(ts)
      orders { before = 1h }  | SELECT to_date(ts) d, count(*) OVER (PARTITION BY id ORDER BY CAST(ts AS LONG) RANGE 3600 PRECEDING) s FROM orders
      refunds { before = 1d } | WITH x AS (SELECT day, sum(amount) s FROM refunds GROUP BY 1) SELECT a.day d, a.s - b.s g FROM x a LEFT JOIN x b ON b.day = date_sub(a.day, 1)
      refunds { after = 7d }  | SELECT a.day d, count_if(datediff(b.day, a.day) = 7) n FROM refunds a JOIN refunds b USING (order_id) GROUP BY 1
      refunds { before = 30d } | SELECT day d, sum(sum(amount)) OVER (PARTITION BY trunc(day, 'MM') ORDER BY day) n FROM refunds GROUP BY day
      refunds { after = 30d } | SELECT to_date(ts) d FROM orders JOIN refunds ON id = order_id AND day BETWEEN to_date(ts) AND date_add(ts, 30)
      orders { before = 2h } | SELECT to_date(from_utc_timestamp(ts, 'Europe/Berlin')) d FROM orders
      orders { before = 9h } | SELECT to_date(from_utc_timestamp(ts, 'Asia/Tokyo')) d FROM orders
      refunds { before = 6d } | SELECT day d, (SELECT sum(amount) FROM refunds b WHERE b.day BETWEEN a.day - 6 AND a.day) s FROM refunds a
      """)
  void soIsAFrameOrASelfJoinThatReachesIntoThem(String reads, String sql) {
    assertRefusedUntil(reads, Shop.query(sql), Shop.daily());
  }

  @Test
  void theLineFitsTheGrainTheZoneAndAJavaClass() {
    ZoneId berlin = ZoneId.of("Europe/Berlin");
    assertRefusedUntil(
        "refunds { before = 2mo }",
        Shop.query(COUNT + "refunds WHERE day >= add_months(:partition, -2)", berlin),
        new OutputShape("d", null, Grain.MONTH, berlin, false));
    assertRefusedUntil(
        "orders { before = 23h }",
        Shop.query(COUNT + "orders WHERE ts >= :partition - INTERVAL 23 HOURS", berlin),
        new OutputShape("d", null, Grain.HOUR, berlin, false));
    assertRefusedUntil(
        "refunds { before = 6d }",
        Queries.ofClass(Shop.session(Shop.UTC), "revenue", LastWeek.class.getName(), Shop.VARS),
        Shop.daily());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      refunds { before = 0d } | refunds { before = 6d }             | SELECT :partition d FROM refunds WHERE day > :partition - 7
      refunds { before = 5d, after = 1d } | refunds { before = 6d, after = 1d } | SELECT :partition d FROM refunds WHERE day > :partition - 7
      refunds { after = 7d }  | refunds { after = 30d }             | SELECT to_date(ts) d FROM orders JOIN refunds ON id = order_id AND day BETWEEN to_date(ts) AND date_add(ts, 30)
      refunds { before = 1d } | refunds { before = 30d } | SELECT day d, sum(amount) OVER (PARTITION BY order_id, trunc(day, 'MM') ORDER BY day) n FROM refunds
      orders { before = 1d } | orders { before = 30d } | SELECT to_date(shipped) d, sum(total) OVER (PARTITION BY trunc(shipped, 'MM') ORDER BY to_date(shipped)) n FROM orders
      refunds { before = 30d } | refunds = all | SELECT day d, sum(sum(amount)) OVER (ORDER BY day) n FROM refunds GROUP BY day
      refunds { before = 2d } | refunds = all | SELECT day d, avg(sum(amount)) OVER (ORDER BY day ROWS 6 PRECEDING) n FROM refunds GROUP BY day
      orders { before = 2d } | orders { before = 6d } | SELECT :partition d FROM orders WHERE to_date(shipped) BETWEEN :partition - 6 AND :partition
      orders { after = 1d }   | orders { before = 9h, after = 1d }  | SELECT to_date(from_utc_timestamp(ts, 'Asia/Tokyo')) d FROM orders
      """)
  void aStatedWindowThatIsTooSmallIsRefusedToo(String stated, String needed, String sql) {
    assertThatThrownBy(() -> Shop.analyse(sql, stated)).hasMessageContaining("reads." + needed);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      orders = all | row_number() | SELECT to_date(ts) d FROM (SELECT *, row_number() OVER (PARTITION BY id ORDER BY shipped DESC) n FROM orders) WHERE n = 1
      orders = all | the GROUP BY | SELECT to_date(last.ts) d FROM (SELECT max(struct(shipped, ts)) last FROM orders GROUP BY id)
      orders = all | the GROUP BY | SELECT to_date(min(ts)) d, id FROM orders GROUP BY id
      orders = all | the join | SELECT to_date(a.ts) d FROM orders a JOIN orders b USING (id)
      orders = all | the join | SELECT since d, sum(total) s FROM orders JOIN countries USING (country) GROUP BY 1
      orders = all | the subquery | SELECT to_date(ts) d FROM orders o WHERE NOT EXISTS (SELECT 1 FROM orders p WHERE p.id = o.id AND p.ts > o.ts)
      orders = all | count() | SELECT to_date(ts) d, count(*) OVER (PARTITION BY id) n FROM orders
      refunds = all | sum() | SELECT day d, sum(sum(amount)) OVER (ORDER BY day) n FROM refunds GROUP BY day
      refunds = all | lag() | SELECT day d, lag(sum(amount)) OVER (ORDER BY day) n FROM refunds GROUP BY day
      refunds = all | sum() | SELECT day d, sum(amount) OVER (ORDER BY day RANGE 6 PRECEDING) s FROM (SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY amount) n FROM refunds) WHERE n = 1
      refunds = all | avg() | SELECT d, avg(s) OVER (ORDER BY d ROWS 6 PRECEDING) n FROM (SELECT :partition d, sum(amount) s FROM refunds)
      refunds = all | the earliest or latest day | SELECT :partition d, datediff(:partition, max(day)) idle FROM refunds GROUP BY order_id
      refunds = all | the join | SELECT to_date(ts) d FROM orders LEFT JOIN refunds ON id = order_id
      refunds = all | the join | SELECT to_date(ts) d FROM orders, refunds WHERE id = order_id
      refunds = all | the GROUP BY | SELECT to_date(ts) d FROM orders JOIN (SELECT order_id, sum(amount) s FROM refunds GROUP BY 1) ON id = order_id
      refunds = all | the subquery | SELECT to_date(ts) d FROM orders WHERE id NOT IN (SELECT order_id FROM refunds)
      refunds = all | the subquery | SELECT to_date(ts) d FROM orders o, LATERAL (SELECT amount FROM refunds WHERE order_id = o.id)
      refunds = all | the join | SELECT :partition d FROM orders LEFT JOIN refunds ON id = order_id WHERE to_date(ts) = :partition
      refunds = all | the LIMIT | SELECT day d FROM refunds GROUP BY 1 ORDER BY sum(amount) LIMIT 10
      refunds = all | sum() | SELECT day d, sum(amount) / sum(sum(amount)) OVER () share FROM refunds GROUP BY 1
      refunds = partition | the LIMIT | SELECT day d FROM refunds ORDER BY amount LIMIT 10
      refunds = partition | sum() | SELECT day d, amount / sum(amount) OVER () share FROM refunds
      refunds = partition | the subquery | SELECT day d FROM refunds WHERE amount > (SELECT avg(amount) FROM refunds)
      """)
  void aQueryThatCouldMeanTwoThingsIsRefusedUntilAnyOfItsLinesIsPasted(
      String first, String step, String sql) {
    assertThatThrownBy(() -> Shop.analyse(sql))
        .hasMessageContainingAll("Cause: " + step, "at sql/revenue.sql:1");
    assertRefusedUntil(first, Shop.query(sql), Shop.daily());
  }

  @Test
  void theRefusalNamesTheStepSaysHowTheReadingsDifferAndOffersTheLines() {
    assertThatThrownBy(
            () ->
                Shop.analyse(
                    """
                    SELECT to_date(ts) d, sum(total) total FROM (
                      SELECT *, row_number() OVER (PARTITION BY id ORDER BY ts DESC) n
                      FROM orders)
                    WHERE n = 1 GROUP BY 1
                    """))
        .hasMessage(
            """
            The query of revenue could mean two things.
              Cause: row_number() OVER (...) works across days if it sees all of orders, but starts again each day if it sees one day at a time.
                at sql/revenue.sql:2: SELECT *, row_number() OVER (PARTITION BY id ORDER BY ts DESC) n
              Fix: Add one of these lines to tables.revenue. The likeliest comes first.
                reads.orders = all                        # all history, as in plain SQL: it works across days
                reads.orders = partition                  # each day alone: it starts again each day
                reads.orders { before = 7d, after = 7d }  # like all, and quicker; put in how far it must look""");
  }

  @Test
  void aLineSpeaksForItsOwnInputOnly() {
    String from =
        " d FROM orders JOIN refunds r ON id = r.order_id\nJOIN parcels p ON id = p.order_id";

    assertThat(asked(() -> Shop.analyse("SELECT to_date(ts)" + from, "orders.after = 30d")))
        .containsExactly("refunds = all", "parcels = all");
    assertThatThrownBy(() -> Shop.analyse("SELECT to_date(ts)" + from, "refunds = all"))
        .hasMessageContaining("sql/revenue.sql:2")
        .hasMessageNotContaining("reads.refunds");
    assertThat(asked(() -> Shop.analyse("SELECT :partition" + from)))
        .containsExactly("orders = partition", "refunds = all", "parcels = all");
  }

  @Test
  void twoInputsTotalsByAKeyAreLikelierMeantForEachPartition() {
    assertThat(
            asked(
                () ->
                    Shop.analyse(
                        "SELECT :partition d, t, n FROM (SELECT id, sum(total) t FROM orders GROUP BY 1) FULL JOIN (SELECT order_id id, count(*) n FROM refunds GROUP BY 1) USING (id)")))
        .containsExactly("orders = partition", "refunds = partition");
  }

  @Test
  void aFilterThatLeavesOnlyOtherPartitionsRowsIsRefused() {
    assertThatThrownBy(() -> Shop.analyse("SELECT day d FROM refunds WHERE day = :partition - 1"))
        .hasMessageContaining("each would come out empty");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ORDERS + "JOIN refunds ON id = order_id AND day = to_date(ts)",
        ORDERS + "LEFT JOIN refunds ON day = to_date(ts) LEFT JOIN logs ON dt = day",
        ORDERS + "JOIN targets ON month = trunc(ts, 'MM')",
        ORDERS + "JOIN history ON id = n",
        ORDERS
            + "JOIN (SELECT day FROM refunds UNION ALL SELECT to_date(dt) FROM logs) ON day = to_date(ts)",
        ORDERS + "WHERE (id, to_date(ts)) IN (SELECT order_id, day FROM refunds)",
        ORDERS
            + "WHERE NOT EXISTS (SELECT 1 FROM refunds WHERE order_id = o.id AND day = to_date(o.ts))",
        ORDERS + "WHERE to_date(ts) = :partition ORDER BY total LIMIT 10",
        ORDERS
            + "WHERE ts >= :window_start AND ts < :window_end AND total > (SELECT avg(amount) FROM refunds WHERE day = :partition)",
        ORDERS + "JOIN countries USING (country) WHERE since <= :partition",
        "SELECT since d FROM countries LEFT JOIN orders ON since = to_date(ts) GROUP BY 1",
        "SELECT day d FROM refunds WHERE day >= :partition - 3 GROUP BY day",
        "SELECT day d FROM refunds |> WHERE d > '2020-01-01' |> AGGREGATE GROUP BY d",
        "SELECT to_date(shipped) d FROM orders GROUP BY 1 HAVING sum(total) > 0",
        "SELECT to_date(from_unixtime(id)) d FROM orders GROUP BY 1",
        "SELECT d FROM (SELECT to_date(shipped) d, rank() OVER (PARTITION BY to_date(shipped) ORDER BY total) n FROM orders) WHERE n <= 10",
        "SELECT :partition d FROM (SELECT id FROM orders UNION SELECT order_id FROM refunds)",
        "SELECT :partition d FROM (SELECT sum(total) FROM orders), (SELECT sum(amount) FROM refunds)",
        "SELECT :partition d FROM orders JOIN (SELECT country, avg(total) mean FROM orders GROUP BY 1) USING (country) WHERE total > mean",
        "SELECT :partition d FROM orders JOIN countries USING (country) WHERE since <= ts",
        "SELECT :partition d FROM countries JOIN orders ON to_date(ts) = since WHERE since = :partition"
      })
  void aQueryThatMeansOneThingNeedsNoLine(String sql) {
    assertThat(Shop.analyse(sql).schema().fieldNames()).containsExactly("d");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      refunds WHERE day BETWEEN :window_start AND :window_end
          refunds WHERE :window_start <= day AND :window_end >= day
          logs WHERE dt BETWEEN date_format(:window_start, 'yyyy-MM-dd') AND date_format(:window_end, 'yyyy-MM-dd')
          refunds WHERE day = :partition OR (:country = 'FR' AND day >= :partition - 6)
          (SELECT explode(sequence(:window_start, :window_end, INTERVAL 1 MINUTE)) t) JOIN orders ON t = ts
      refunds WHERE day BETWEEN '2020-01-01' AND '2024-01-15' AND dayofweek(day) = 2
      (SELECT * FROM refunds WHERE day <= :partition) WHERE day >= :partition
      clicks WHERE year = year(:partition) AND month = month(:partition) AND day = day(:partition)
      orders JOIN targets ON month = trunc(ts, 'MM')
      (SELECT day, sum(amount) FROM refunds GROUP BY day) WHERE day = :partition
      (SELECT n FROM history WHERE day < :partition UNION ALL SELECT id FROM orders)
      refunds WHERE day = :partition GROUP BY datediff(:partition, day)
      orders JOIN refunds ON day = to_date(ts) WHERE to_date(ts) = :partition AND day <= :partition
      (SELECT rank() OVER (ORDER BY count(DISTINCT ts)) FROM orders GROUP BY country)
      """)
  void whatStaysInsideItsWindowNeedsNoLineEither(String from) {
    assertThat(Shop.analyse(COUNT + from).schema().fieldNames()).containsExactly("d", "c");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      false | SELECT to_date(from_utc_timestamp(ts, 'Asia/Tokyo')) d FROM orders LEFT JOIN history ON id = n
      false | SELECT to_date(shipped) d FROM orders JOIN targets ON month = trunc(ts, 'MM')
      false | SELECT to_date(ts + INTERVAL 5 HOURS) d FROM orders UNION ALL SELECT day FROM history
          false | SELECT to_date(shipped) d FROM orders UNION ALL SELECT day FROM history
      true  | SELECT to_date(ts) d FROM orders UNION ALL SELECT day FROM history
      true  | SELECT day d FROM orders JOIN history ON id = n
      true  | SELECT since d FROM countries
      """)
  void strayRowsAreDroppedOnlyIfTheirOwnPartitionSeesThem(boolean dropped, String sql) {
    assertThat(Shop.analyse(sql, "orders = partition, targets = partition").dropsStrayRows())
        .isEqualTo(dropped);
  }

  @Test
  void aPlanThatCannotBeReadProvesNothing() {
    // As in a fork of Spark, whose plans lack what the analysis calls.
    Query query = Shop.query("SELECT day d FROM refunds");
    AtomicBoolean isFirstPlan = new AtomicBoolean();
    Query failing =
        (Query)
            Proxy.newProxyInstance(
                Query.class.getClassLoader(),
                new Class<?>[] {Query.class},
                (proxy, method, arguments) -> {
                  if (!isFirstPlan.getAndSet(false)) {
                    throw new LinkageError();
                  }
                  return method.invoke(query, arguments);
                });
    Function<String, Analysis> inFork =
        reads -> {
          isFirstPlan.set(true);
          return new QueryAnalyser(
                  Shop.session(Shop.UTC),
                  failing,
                  new Refusals("revenue", line -> ""),
                  List.of(Shop.reading(Shop.INPUTS.get(1), Shop.reads(reads), Grain.DAY)),
                  Shop.daily())
              .inspect(Optional.empty(), "a parameter");
        };

    assertThatThrownBy(() -> inFork.apply(""))
        .hasMessageContainingAll(
            "plans cannot be read", "reads.refunds = all", "reads.refunds = partition");
    assertThat(inFork.apply("refunds = partition").obstacle()).contains("plans cannot be read");
  }

  /** The likeliest line for each input that a refusal asks about. */
  private static List<String> asked(ThrowingCallable analysis) {
    Map<String, String> first = new LinkedHashMap<>();
    Shop.offered(catchThrowable(analysis))
        .forEach(line -> first.putIfAbsent(line.substring(0, line.indexOf(' ')), line));
    return List.copyOf(first.values());
  }

  private static void assertRefusedUntil(String first, Query query, OutputShape output) {
    List<String> lines = Shop.offered(catchThrowable(() -> Shop.analyse(query, output)));

    assertThat(lines).startsWith(first);
    lines.forEach(
        line -> assertThat(Shop.analyse(query, output, Shop.reads(line)).warnings()).isEmpty());
  }
}
