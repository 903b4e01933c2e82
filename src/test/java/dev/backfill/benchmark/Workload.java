package dev.backfill.benchmark;

import java.time.LocalDate;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The benchmark's tables and queries: a year of orders, and daily revenue by country with and
 * without a bug.
 */
final class Workload {
  static final int DAYS = 365;
  static final LocalDate FIRST_DAY = LocalDate.of(2023, 1, 1);
  static final LocalDate LAST_DAY = FIRST_DAY.plusDays(DAYS - 1);

  static final String BUGGY = query("day", "total");
  static final String FIXED = query("day", "total - refund");

  /** The same rows as {@link #FIXED}. The parameter has it labelled. */
  static final String WITH_PARAMETER = query(":partition", "total - refund");

  /** The same rows again. The limit drops none, and has it run once for each day. */
  static final String PER_PARTITION = WITH_PARAMETER + "LIMIT 1000\n";

  /** Each day's figures for the week that it ends. */
  static final String SEVEN_DAYS =
      WITH_PARAMETER.replace(
          "WHERE", "WHERE day BETWEEN date_sub(:partition, 6) AND :partition AND");

  /** The same rows as {@link #SEVEN_DAYS}, as an expert would write the year: days first. */
  static final String SEVEN_DAYS_BY_HAND =
      """
      SELECT day, country, CAST(sum(revenue) OVER week AS DECIMAL(18,2)) AS revenue, sum(orders) OVER week AS orders,
             CAST(round(sum(revenue) OVER week / sum(orders) OVER week, 6) AS DECIMAL(12,2)) AS average_order
      FROM (SELECT day, country, CAST(sum(total - refund) AS DECIMAL(14,2)) AS revenue, count(*) AS orders
            FROM orders WHERE status <> 'cancelled' GROUP BY 1, 2)
      WINDOW week AS (PARTITION BY country ORDER BY day RANGE 6 PRECEDING)
      """;

  private Workload() {}

  private static String query(String day, String revenue) {
    return """
        SELECT %1$s AS day, country, CAST(sum(%2$s) AS DECIMAL(18,2)) AS revenue, count(*) AS orders,
                CAST(avg(%2$s) AS DECIMAL(12,2)) AS average_order
        FROM orders WHERE status <> 'cancelled' GROUP BY 1, 2
        """
        .formatted(day, revenue);
  }

  /** The query over each order's newest row. */
  static String newest(String sql) {
    return sql.replace(
        "FROM orders WHERE",
        "FROM (SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY day DESC) AS n FROM orders) WHERE n = 1 AND");
  }

  /** Every value is a hash of the order's number, so the same size gives the same rows. */
  static Dataset<Row> orders(SparkSession spark, long rows) {
    return spark
        .range(0, rows, 1, DAYS)
        .selectExpr(
            "id AS order_id",
            "date_add(DATE '%s', spark_partition_id()) AS day".formatted(FIRST_DAY),
            "pmod(xxhash64(id, 1), 2000000) AS customer_id",
            "concat('C', pmod(xxhash64(id, 2), 20)) AS country",
            "IF(pmod(xxhash64(id, 3), 25) = 0, 'cancelled', 'paid') AS status",
            "CAST(pmod(xxhash64(id, 4), 50000) / 100 AS DECIMAL(12,2)) AS total",
            "CAST(IF(pmod(xxhash64(id, 5), 10) = 0, pmod(xxhash64(id, 4), 50000) / 200, 0) AS DECIMAL(12,2)) AS refund");
  }

  static String pipeline(String sql) {
    return """
        backfill {
          state = state
          sources.orders { path = orders, time-column = day }
          tables.revenue { path = revenue, partition-column = day, key = [day, country], sql = \"""%s\""" }
          %s
        }
        """
        .formatted(
            sql,
            sql.equals(SEVEN_DAYS)
                ? "tables.revenue.reads.orders.before = 6d"
                : sql.contains("row_number") ? "tables.revenue.reads.orders = all" : "");
  }
}
