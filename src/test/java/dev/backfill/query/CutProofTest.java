package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.time.Grain;
import java.time.ZoneId;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CutProofTest {

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT to_date(ts) d, sum(total) * :vat s FROM orders WHERE country = :country GROUP BY to_date(ts)",
        "SELECT CAST(ts AS DATE) d, country, count(DISTINCT id) n FROM orders GROUP BY ALL HAVING sum(total) > 0 ORDER BY n",
        "SELECT date(date_trunc('day', ts)) D, count(*) FILTER (WHERE total > 0) n FROM Orders GROUP BY 1",
        "SELECT DISTINCT to_date(local) d, order_id FROM parcels",
        "SELECT to_date(dt) d, sum(n) n FROM logs GROUP BY dt",
        "SELECT to_date(stamp, \"yyyy-MM-dd'T'HH:mm:ssXXX\") d, sum(n) n FROM stamps GROUP BY 1",
        "SELECT to_date(CAST(date_key AS STRING), 'yyyyMMdd') d, sum(n) n FROM facts GROUP BY date_key",
        "SELECT make_date(year, month, day) d, sum(n) n FROM clicks GROUP BY year, month, day",
        "SELECT make_date(year, month, day) d, sum(n) n FROM views GROUP BY 1",
        "SELECT make_date(v.year, v.month, v.day) d FROM views v JOIN clicks c ON v.year = c.year AND v.month = c.month AND v.day = c.day",
        "WITH x AS (SELECT *, row_number() OVER (PARTITION BY to_date(ts), id ORDER BY ts DESC) r FROM orders) SELECT to_date(ts) d, sum(total) s FROM x WHERE r = 1 GROUP BY 1",
        "WITH x AS (SELECT to_date(ts) d, id FROM orders), unused AS (SELECT * FROM history LIMIT 1) SELECT b.d, a.id FROM x a JOIN x b ON a.d = b.d",
        "SELECT /*+ BROADCAST(c), REPARTITION(2) */ to_date(ts) d, region, sum(total) s FROM orders LEFT JOIN countries c USING (country) GROUP BY 1, 2",
        "SELECT to_date(ts) d, region FROM (SELECT * FROM countries ORDER BY country LIMIT 2) c RIGHT JOIN orders o ON o.country = c.country",
        "SELECT to_date(ts) d FROM orders o WHERE country IN (SELECT country FROM countries) AND NOT EXISTS (SELECT 1 FROM countries c WHERE c.since > o.ts)",
        "SELECT day d, total FROM orders o, countries c, refunds r WHERE o.country = c.country AND r.day = to_date(o.ts)",
        "SELECT to_date(ts) d FROM orders ANTI JOIN refunds ON id = order_id AND day <=> to_date(ts)",
        "SELECT d, s, r FROM (SELECT to_date(ts) d, sum(total) s FROM orders GROUP BY 1) FULL JOIN (SELECT day d, sum(amount) r FROM refunds GROUP BY 1) USING (d)",
        "SELECT coalesce(to_date(ts), day, to_date(dt)) d FROM orders FULL JOIN refunds ON day = to_date(ts) FULL JOIN logs ON dt = nvl(day, to_date(ts))",
        "SELECT d, sum(v) s FROM (SELECT to_date(ts) d, total v FROM orders UNION ALL SELECT day, -amount FROM refunds) GROUP BY d",
        "SELECT to_date(ts) d, id FROM orders UNION SELECT day, order_id FROM refunds EXCEPT SELECT to_date(dt), n FROM logs",
        "SELECT to_date(ts) d, country, sum(total) s FROM orders GROUP BY to_date(ts), ROLLUP (country)",
        "SELECT to_date(ts) d, tag FROM orders LATERAL VIEW explode(tags) t AS tag",
        "SELECT to_date(ts) d, tag FROM orders, LATERAL explode(tags) t(tag)",
        "SELECT * FROM (SELECT to_date(ts) d, country, total FROM orders) PIVOT (sum(total) FOR country IN ('DE', 'FR'))",
        "SELECT day d, amount FROM refunds WHERE amount < 0",
        "SELECT since d FROM countries",
        "SELECT day d FROM history",
        "SELECT day d FROM refunds JOIN targets ON trunc(day, 'MM') = month",
        "SELECT day d FROM refunds UNION ALL SELECT since FROM countries"
      })
  void provesAnOrdinaryDailyQuery(String sql) {
    assertThat(Shop.analyse(sql).batching()).isInstanceOf(Batching.Proved.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      the LIMIT | SELECT day d FROM refunds ORDER BY amount LIMIT 3
      the OFFSET | SELECT day d FROM refunds ORDER BY amount OFFSET 3
      the aggregate without GROUP BY | SELECT max(day) d FROM refunds
      the GROUP BY | SELECT min(day) d FROM refunds GROUP BY order_id
      the GROUP BY | SELECT trunc(day, 'MM') d FROM refunds GROUP BY 1
      the GROUP BY | SELECT make_date(2024, month, day) d FROM clicks GROUP BY month, day
      the GROUP BY | SELECT day d FROM orders LEFT JOIN refunds ON day = to_date(ts) GROUP BY day
      the GROUP BY | SELECT day d, sum(amount) s FROM refunds GROUP BY ROLLUP (day, order_id)
      sum() OVER (...) | SELECT day d, sum(amount) OVER (PARTITION BY day) a, sum(amount) OVER (ORDER BY day) b FROM refunds
      DISTINCT | SELECT DISTINCT to_date(shipped) d FROM orders
      the subquery | SELECT day d FROM refunds WHERE amount > (SELECT avg(amount) FROM refunds)
      the subquery | WITH r AS (SELECT * FROM refunds) SELECT since d FROM countries WHERE EXISTS (SELECT 1 FROM r)
      the join | SELECT day d FROM orders JOIN refunds ON id = order_id
      the join | SELECT day d FROM orders JOIN refunds ON id = order_id OR day = to_date(ts)
      the join | SELECT day d FROM orders JOIN refunds ON day = day AND ts = ts
      the join | SELECT to_date(ts) d FROM orders LEFT JOIN refunds ON id = order_id WHERE day <=> to_date(ts)
      the join | SELECT day d FROM refunds JOIN logs ON dt = date_format(day, 'yyyy-dd-MM')
      the join | SELECT to_date(ts) d FROM countries LEFT JOIN orders USING (country)
      the join | SELECT to_date(ts) d FROM orders FULL JOIN countries USING (country)
      the join | SELECT since d FROM countries SEMI JOIN orders USING (country)
      the partition column | SELECT ts d, shipped FROM orders UNION ALL SELECT shipped, ts FROM orders
      """)
  void namesWhatStandsInTheWay(String obstacle, String sql) {
    assertThat(Shop.unproved(Shop.query(sql), Shop.daily())).isEqualTo(obstacle);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT to_date(shipped) d FROM orders",
        "SELECT date_add(day, 1) d FROM refunds",
        "SELECT trunc(day, 'DAY') d FROM refunds",
        "SELECT to_date(from_utc_timestamp(ts, 'Asia/Tokyo')) d FROM orders",
        "SELECT to_date(dt, 'yyyy-dd-MM') d FROM logs",
        "SELECT to_date(stamp) d FROM stamps",
        "SELECT CAST(date_key AS TIMESTAMP) d FROM facts",
        "SELECT make_date(year, day, month) d FROM clicks",
        "SELECT coalesce(to_date(shipped), to_date(ts)) d FROM orders",
        "SELECT day d FROM orders FULL JOIN refunds ON day = to_date(ts)",
        "SELECT lag(day) OVER (PARTITION BY day ORDER BY amount) d FROM refunds",
        "SELECT d FROM (SELECT ts, ts FROM orders UNION ALL SELECT ts, shipped FROM orders) t(a, d)",
        "WITH f AS (SELECT to_date(ts) a, day b FROM orders FULL JOIN refunds ON day = to_date(ts)) SELECT coalesce(x.a, y.b) d FROM f x JOIN f y ON nvl(x.a, x.b) = nvl(y.a, y.b)"
      })
  void doesNotTrustAPartitionColumnThatCanNameAnotherPartition(String sql) {
    assertThat(Shop.unproved(Shop.query(sql), Shop.daily()))
        .matches("the partition column|the join");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      true  | WEEK    | UTC           |            | SELECT trunc(day, 'week') d FROM refunds GROUP BY 1
      true  | WEEK    | UTC           |            | SELECT date_trunc('week', make_date(year, month, day)) d FROM clicks GROUP BY 1
      false | WEEK    | UTC           |            | SELECT trunc(make_date(year(a.day), month(a.day), day(b.day)), 'week') d FROM refunds a JOIN refunds b ON trunc(a.day, 'week') = trunc(b.day, 'week')
      true  | MONTH   | UTC           |            | SELECT make_date(year(ts), extract(MONTH FROM ts), 1) d FROM orders GROUP BY year(ts), extract(MONTH FROM ts)
      false | MONTH   | UTC           |            | SELECT trunc(date_trunc('week', ts), 'MM') d FROM orders
      true  | MONTH   | UTC           |            | SELECT trunc(week, 'MM') d FROM weekly
      true  | QUARTER | UTC           |            | SELECT trunc(month, 'quarter') d FROM targets GROUP BY 1
      true  | YEAR    | UTC           | yyyy       | SELECT year(ts) d FROM orders GROUP BY 1
      true  | DAY     | UTC           | yyyyMMdd   | SELECT CAST(date_format(ts, 'yyyyMMdd') AS INT) d FROM orders GROUP BY 1
      true  | DAY     | UTC           | yyyyMMdd   | SELECT date_key d FROM facts GROUP BY 1
      true  | MONTH   | UTC           | yyyy-MM    | SELECT left(dt, 7) d FROM logs GROUP BY 1
      false | MONTH   | UTC           | yyyy-MM    | SELECT left(dt, 6) d FROM logs GROUP BY 1
      false | DAY     | UTC           | yyyyMMdd   | SELECT date_format(ts, 'yyyyddMM') d FROM orders
      false | DAY     | UTC           | yyyyMd     | SELECT date_format(ts, 'yyyyMd') d FROM orders
      true  | HOUR    | Europe/Berlin |            | SELECT date_trunc('hour', ts) d FROM orders GROUP BY 1
      true  | HOUR    | Europe/Berlin |            | SELECT make_timestamp(year, month, day, hour, 0, 0) d FROM clicks GROUP BY year, month, day, hour
      true  | HOUR    | UTC           | yyyyMMddHH | SELECT date_format(ts, 'yyyyMMddHH') d FROM orders GROUP BY 1
      false | HOUR    | Europe/Berlin | yyyyMMddHH | SELECT date_format(ts, 'yyyyMMddHH') d FROM orders GROUP BY 1
      false | HOUR    | Europe/Berlin |            | SELECT date_trunc('hour', CAST(ts AS TIMESTAMP_NTZ)) d FROM orders
      true  | HOUR    | UTC           |            | SELECT CAST(day AS TIMESTAMP) d FROM refunds
      """)
  void followsTimeThroughGrainsZonesAndFormats(
      boolean proved, Grain grain, ZoneId zone, String format, String sql) {
    String obstacle =
        Shop.unproved(Shop.query(sql, zone), new OutputShape("d", format, grain, zone, false));
    assertThat(obstacle == null).as(obstacle).isEqualTo(proved);
  }
}
