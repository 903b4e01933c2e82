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

  /** The same rows as {@link #FIXED}. The parameter keeps the span proof from taking it. */
  static final String UNPROVABLE = query(":partition", "total - refund");

  private Workload() {}

  private static String query(String day, String revenue) {
    return """
        SELECT %1$s AS day, country, CAST(sum(%2$s) AS DECIMAL(18,2)) AS revenue, count(*) AS orders,
                CAST(avg(%2$s) AS DECIMAL(12,2)) AS average_order
        FROM orders WHERE status <> 'cancelled' GROUP BY 1, 2
        """
        .formatted(day, revenue);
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
        }
        """
        .formatted(sql);
  }
}
