package dev.backfill.testing;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;

/**
 * A warehouse whose orders are joined to a snapshot of customers. Orders are "01-31 ann=5", and
 * customers "ann=DE", in 2024.
 */
public final class Crm {
  public static final String BY_COUNTRY =
      "SELECT day, country, sum(amount) AS total FROM orders LEFT JOIN customers USING (customer) GROUP BY 1, 2";

  public final Warehouse warehouse;

  public Crm(Path folder, Home home) {
    warehouse = new Warehouse(folder, home);
    warehouse
        .set("sources.orders { " + warehouse.key("orders") + ", time-column = day }")
        .set("sources.crm { " + warehouse.key("crm") + " }")
        .set(
            "snapshots.customers { "
                + warehouse.key("versions")
                + ", sql = \"SELECT * FROM crm\", key = [customer] }")
        .set(
            "tables.revenue { "
                + warehouse.key("revenue")
                + ", partition-column = day, key = [day, country], segments = [country] }")
        .sql(BY_COUNTRY);
  }

  public Crm orders(String... rows) {
    warehouse.append(
        "orders",
        Stream.of(rows)
            .map(row -> row.replaceFirst("(.*) (.*)=(.*)", "(DATE '2024-$1', '$2', $3)"))
            .collect(joining(", ", "SELECT * FROM VALUES ", " AS t(day, customer, amount)")),
        "day");
    return this;
  }

  public Crm firstCustomers(String... rows) {
    warehouse.append("crm", values(rows));
    return this;
  }

  public Crm customers(String... rows) {
    warehouse.query("INSERT OVERWRITE @crm " + values(rows));
    return this;
  }

  private static String values(String... rows) {
    return Stream.of(rows)
        .map(
            row ->
                row.replaceFirst("(.*)=(.*)", "('$1', '$2')")
                    .replace("'null'", "CAST(NULL AS STRING)"))
        .collect(joining(", ", "SELECT * FROM VALUES ", " AS t(customer, country)"));
  }

  /** A handle whose clock stands at one in the morning of a day such as "01-31". */
  public Warehouse on(String day) {
    return warehouse
        .copy()
        .clock(Clock.fixed(Instant.parse("2024-" + day + "T01:00:00Z"), ZoneOffset.UTC));
  }

  public Result night(String day) {
    return on(day).run(Request.builder());
  }

  /** Each version as "ann=DE=01-02=null". */
  public List<String> history() {
    return Rows.of(
        warehouse.query(
            "SELECT customer, country, date(valid_from), date(valid_to) FROM @versions"));
  }

  public boolean isUpToDate(String day) {
    return on(day).engine().status(List.of()).isUpToDate();
  }
}
