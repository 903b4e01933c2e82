package dev.backfill.testing;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.Request;
import java.nio.file.Path;
import java.util.Arrays;

/** Orders with a country, and a daily table by country over a view, with a key. */
public final class Sales {
  public static final String SQL =
      "SELECT day, country, sum(amount) AS total, count(*) AS units FROM paid GROUP BY 1, 2";
  public static final String DOUBLED =
      "SELECT day, country, sum(amount * 2) AS total, count(*) * 2 AS units FROM paid GROUP BY 1, 2";

  private Sales() {}

  /** DE and FR on the first day, and DE, FR and no country on the second. */
  public static Warehouse in(Path folder) {
    Warehouse warehouse = new Warehouse(folder);
    add(warehouse, "01-01=DE=10", "01-01=FR=20", "01-02=DE=30", "01-02=FR=40", "01-02=null=50");
    return warehouse
        .set("sources.orders { path = orders, time-column = day }")
        .set("views.paid.sql = \"SELECT * FROM orders WHERE amount > 0\"")
        .set("tables.revenue { path = revenue, partition-column = day, key = [day, country] }")
        .sql(SQL);
  }

  /** Rows are "01-31=DE=5", in 2024; the day may be null too. */
  public static void add(Warehouse warehouse, String... rows) {
    warehouse.append(
        "orders",
        Arrays.stream(rows)
            .map(row -> row.split("=", -1))
            .map(
                row ->
                    "(try_cast('2024-%s' AS DATE), '%s', %s)"
                        .formatted(row[0], row[1], row[2])
                        .replace("'null'", "NULL"))
            .collect(joining(", ", "SELECT * FROM VALUES ", " AS t(day, country, amount)")),
        "day");
  }

  public static Request.Builder bothDays() {
    return Warehouse.days("01-01", "01-02");
  }
}
