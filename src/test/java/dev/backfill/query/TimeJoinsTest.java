package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimeJoinsTest {
  private static final String ORDERS = "SELECT to_date(ts) d FROM orders o ";

  @ParameterizedTest
  @ValueSource(
      strings = {
        ORDERS + "LEFT JOIN refunds ON id = order_id",
        ORDERS + ", refunds WHERE id = order_id",
        ORDERS + "JOIN refunds ON id = order_id AND day BETWEEN ts AND ts + INTERVAL 30 DAYS",
        ORDERS + "JOIN refunds ON day = date_add(to_date(ts), 1)",
        ORDERS + "JOIN refunds ON day = to_date(shipped)",
        ORDERS + "JOIN refunds ON trunc(day, 'MM') = trunc(ts, 'MM')",
        ORDERS + "JOIN countries c USING (country) JOIN refunds ON day > c.since",
        ORDERS + "JOIN (SELECT order_id, sum(amount) s FROM refunds GROUP BY 1) ON id = order_id",
        ORDERS + "WHERE id NOT IN (SELECT order_id FROM refunds)",
        ORDERS + "WHERE EXISTS (SELECT 1 FROM refunds WHERE order_id = o.id AND day = day)",
        ORDERS + "WHERE total > (SELECT sum(amount) FROM refunds WHERE order_id = o.id)",
        ORDERS + ", LATERAL (SELECT amount FROM refunds WHERE order_id = o.id)",
        "WITH r AS (SELECT * FROM refunds) SELECT :partition d FROM orders ANTI JOIN r ON id = order_id LIMIT 5",
        "SELECT :partition d, id FROM (SELECT id FROM orders EXCEPT SELECT order_id FROM refunds)",
        "SELECT since d FROM countries WHERE EXISTS (SELECT 1 FROM orders JOIN refunds ON id = order_id)"
      })
  void refusesAMatchOnSomethingElseUntilAWindowIsStated(String sql) {
    Query query = Shop.query(sql);
    assertThatThrownBy(() -> Shop.analyse(query, Shop.daily()))
        .isInstanceOf(BackfillException.class)
        .hasMessageContainingAll(
            "would lose matches between orders and refunds",
            "reads.refunds { after = 30d }",
            "sql/revenue.sql");
    assertThat(Shop.analyse(query, Shop.daily(), "refunds").batching())
        .isNotInstanceOf(Batching.Proved.class);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ORDERS + "JOIN refunds ON id = order_id AND day = to_date(ts)",
        ORDERS + "LEFT JOIN refunds ON day = to_date(ts) LEFT JOIN logs ON dt = day",
        ORDERS + "JOIN targets ON month = trunc(ts, 'MM')",
        ORDERS + "JOIN history ON id = n",
        ORDERS
            + "JOIN (SELECT order_id, min(day) first FROM refunds GROUP BY 1 LIMIT 9) ON first = to_date(ts)",
        ORDERS
            + "JOIN (SELECT day FROM refunds UNION ALL SELECT to_date(dt) FROM logs) ON day = to_date(ts)",
        ORDERS + "JOIN (SELECT day FROM refunds GROUP BY ROLLUP (day)) ON day = to_date(ts)",
        ORDERS + "JOIN (SELECT id FROM orders) USING (id) JOIN refunds ON day = to_date(ts)",
        ORDERS + "JOIN (SELECT sum(amount) s FROM refunds) ON total > s",
        ORDERS + "WHERE total > (SELECT avg(amount) FROM refunds)",
        ORDERS + "WHERE (id, to_date(ts)) IN (SELECT order_id, day FROM refunds)",
        ORDERS
            + "WHERE EXISTS (SELECT 1 FROM refunds WHERE order_id = o.id AND day = to_date(o.ts))",
        "WITH r AS (SELECT day d FROM refunds) SELECT a.d FROM r a JOIN r b USING (d) JOIN orders ON b.d = to_date(ts)",
        "SELECT :partition d FROM (SELECT id FROM orders UNION SELECT order_id FROM refunds)"
      })
  void acceptsAMatchOnTimeOrWithATotal(String sql) {
    assertThat(Shop.analyse(sql).schema().fieldNames()).containsExactly("d");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "(SELECT id, sum(total) t FROM orders GROUP BY 1) FULL JOIN (SELECT order_id id, count(*) n FROM refunds GROUP BY 1) USING (id)",
        "(SELECT (SELECT sum(total) FROM orders WHERE id = k) t, (SELECT count(*) FROM refunds WHERE order_id = k) n FROM VALUES 1 v(k))"
      })
  void aJoinOfTwoInputsTotalsRunsWithAWarningUntilAWindowIsStated(String from) {
    String sql = "SELECT :partition d, t, n FROM " + from;
    assertThat(Shop.analyse(sql).warnings())
        .singleElement()
        .asString()
        .contains("pairs their totals", "reads.refunds { after = 0d }");
    assertThat(Shop.analyse(sql, "refunds.after = 0d").warnings()).isEmpty();
  }

  @Test
  void aStatedWindowSettlesOnlyTheJoinsOfItsOwnInput() {
    Query query =
        Shop.query(ORDERS + "JOIN refunds r ON id = r.order_id\nJOIN parcels p ON id = p.order_id");
    assertThatThrownBy(() -> Shop.analyse(query, Shop.daily(), "refunds"))
        .hasMessageContainingAll("between orders and parcels", "sql/revenue.sql:2");
    assertThat(Shop.analyse(query, Shop.daily(), "orders").batching())
        .isInstanceOf(Batching.Labelled.class);
  }
}
