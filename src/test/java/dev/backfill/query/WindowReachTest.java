package dev.backfill.query;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.time.Grain;
import java.time.ZoneId;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WindowReachTest {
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
      refunds { before = 1d }  | refunds WHERE NOT (day <> :partition - 1) OR amount < 0
      refunds { before = 30d } | refunds WHERE day >= trunc(:partition, 'MM')
      refunds { before = 2mo } | refunds WHERE day >= add_months(:partition, -2)
      refunds { before = all } | refunds WHERE day <= :partition
      refunds { before = all } | refunds WHERE day < :partition
      refunds { before = 2d, after = 3d } | refunds WHERE day >= :partition - 2 AND day <= :partition + 3
      refunds { before = 6d }  | refunds, (SELECT date_sub(:partition, 6) AS since) WHERE day >= since
      refunds { before = 6d }  | refunds WHERE day >= (SELECT max(day) - 6 FROM refunds)
      refunds { before = 6d }  | refunds HAVING sum(CASE WHEN day > :partition - 7 THEN amount END) > 0
      refunds { before = 6d }  | (SELECT day FROM refunds UNION ALL SELECT day FROM history) WHERE day > :partition - 7
      orders { before = 2h }   | orders WHERE ts >= :window_start - INTERVAL 2 HOURS AND ts < :window_end
      orders { before = 9h }   | orders WHERE to_date(from_utc_timestamp(ts, 'Asia/Tokyo')) = :partition
      parcels { after = 1d }   | parcels WHERE to_date(local) = date_add(:partition, 1)
      logs { before = 6d }     | logs WHERE dt >= date_format(date_sub(:partition, 6), 'yyyy-MM-dd')
      facts { before = 1d }    | facts WHERE date_key = CAST(date_format(:partition - 1, 'yyyyMMdd') AS INT)
      views { before = 6d }    | views WHERE make_date(year, month, day) > :partition - 7
      history { before = 13d } | history WHERE day > :partition - 14
      refunds { before = all } | refunds r WHERE day = :partition AND NOT EXISTS (SELECT 1 FROM refunds p WHERE p.order_id = r.order_id AND p.day < r.day)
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
        Query.ofClass(Shop.session(Shop.UTC), "revenue", LastWeek.class.getName(), Shop.VARS),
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
      refunds | SELECT day d, row_number() OVER (PARTITION BY amount ORDER BY day, order_id) n FROM refunds
      refunds | SELECT day d, lag(sum(amount)) OVER (ORDER BY day) n FROM refunds GROUP BY day
      refunds | SELECT day d, sum(amount) OVER (PARTITION BY trunc(day, 'MM') ORDER BY day) n FROM refunds
      refunds | SELECT d, avg(s) OVER (ORDER BY d ROWS 6 PRECEDING) n FROM (SELECT :partition d, sum(amount) s FROM refunds)
      orders  | SELECT to_date(min(ts)) d, id FROM orders GROUP BY id
          orders  | SELECT to_date(shipped) d FROM orders UNION ALL SELECT day FROM history
          orders  | SELECT to_date(ts) d, count(*) OVER (PARTITION BY to_date(shipped) ORDER BY ts RANGE INTERVAL 1 HOUR PRECEDING) n FROM orders
      orders  | SELECT to_date(a.ts) d FROM orders a JOIN orders b ON a.id = b.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL 30 MINUTES
      refunds | SELECT :partition d, count_if(day < :partition) n FROM refunds
      refunds | SELECT :partition d, sum(amount) n FROM (SELECT explode(sequence(:partition - 6, :partition)) day) LEFT JOIN refunds USING (day)
      """)
  void oneThatOnlyMayLookOutsideIsWarnedOfUntilAWindowIsStated(String input, String sql) {
    assertThat(Shop.analyse(sql).warnings())
        .singleElement()
        .asString()
        .contains("revenue: ", "sql/revenue.sql", "reads." + input + " { before = 0d }");
    assertThat(Shop.analyse(sql, input + ".before = 0d").warnings()).isEmpty();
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
          (SELECT explode(sequence(TIMESTAMP '2024-01-01', :window_end, INTERVAL 1 MINUTE)) t) JOIN orders ON t = ts
      refunds WHERE day BETWEEN '2020-01-01' AND '2024-01-15' AND dayofweek(day) = 2
      (SELECT * FROM refunds WHERE day <= :partition) WHERE day >= :partition
      orders WHERE shipped < :partition - 3
      clicks WHERE year = year(:partition) AND month = month(:partition) AND day = day(:partition)
      orders JOIN targets ON month = trunc(ts, 'MM') WHERE month = trunc(:partition, 'MM')
      orders JOIN refunds ON day = to_date(ts) WHERE to_date(ts) = :partition AND day <= :partition
      (SELECT rank() OVER (ORDER BY count(DISTINCT ts)) FROM orders GROUP BY country)
      """)
  void whatStaysInsideItsWindowIsNeitherRefusedNorWarnedOf(String from) {
    assertThat(Shop.analyse(COUNT + from).warnings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      false | SELECT to_date(from_utc_timestamp(ts, 'Asia/Tokyo')) d FROM orders LEFT JOIN history ON id = n
      false | SELECT to_date(shipped) d FROM orders JOIN targets ON month = trunc(ts, 'MM')
      false | SELECT date_add(ts, 1) d FROM orders UNION ALL SELECT day FROM history
          true  | SELECT to_date(shipped) d FROM orders UNION ALL SELECT day FROM history
      true  | SELECT to_date(ts) d FROM orders UNION ALL SELECT day FROM history
      true  | SELECT day d FROM orders JOIN history ON id = n
      true  | SELECT since d FROM countries
      """)
  void strayRowsAreDroppedOnlyIfTheirOwnPartitionSeesThem(boolean dropped, String sql) {
    assertThat(Shop.analyse(sql).dropsStrayRows()).isEqualTo(dropped);
  }

  @Test
  void aQueryThatReadsItsInputInTooManyPlacesRunsWithAWarning() {
    String steps =
        IntStream.range(0, 8)
            .mapToObj(
                n ->
                    ", s%d AS (SELECT day FROM s%d a JOIN s%d b USING (day))"
                        .formatted(n + 1, n, n))
            .collect(Collectors.joining());

    assertThat(
            Shop.analyse(
                    "WITH s0 AS (SELECT day FROM refunds)" + steps + " SELECT :partition d FROM s8")
                .warnings())
        .singleElement()
        .asString()
        .contains("too involved");
  }

  private static void assertRefusedUntil(String reads, Query query, OutputShape output) {
    assertThatThrownBy(() -> Shop.analyse(query, output))
        .isInstanceOf(BackfillException.class)
        .hasMessageContainingAll("outside its window", "reads." + reads);
    assertThat(Shop.analyse(query, output, Shop.reads(reads)).warnings()).isEmpty();
  }
}
