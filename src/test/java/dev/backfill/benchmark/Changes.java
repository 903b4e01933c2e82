package dev.backfill.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Times everyday changes to a project of a detail table, a daily table and two rollups. */
public final class Changes {
  /** Each table's query, upstream first. */
  static Map<String, String> queries(String label) {
    Map<String, String> queries = new LinkedHashMap<>();
    queries.put(
        "detail",
        "SELECT day, order_id, customer_id %% %d AS customer, total - refund AS net, %s AS label FROM orders"
            .formatted(Snapshots.CUSTOMERS, label));
    queries.put(
        "revenue",
        "SELECT day, region, sum(net) AS revenue, count(*) AS orders FROM detail JOIN crm c ON c.id = customer GROUP BY 1, 2");
    for (String grain : List.of("week", "month")) {
      queries.put(
          grain,
          "SELECT trunc(day, '%s') AS day, region, sum(revenue) AS revenue FROM revenue GROUP BY 1, 2"
              .formatted(grain));
    }
    return queries;
  }

  static final String LABEL = "concat(country, '-', status)";

  private static final String RUNNING_TOTAL =
      "SELECT :partition AS day, coalesce(sum(amount), 0) AS total FROM (SELECT total AS amount FROM revenue WHERE day < :partition"
          + " UNION ALL SELECT total - refund FROM orders WHERE status <> 'cancelled')";

  private final Bench bench;

  private Changes(Bench bench) {
    this.bench = bench;
  }

  /** Takes a folder, the number of orders and the number of rounds. */
  public static void main(String[] args) throws Exception {
    Bench bench =
        new Bench(
            Path.of(args[0], args[1]),
            "6g",
            List.of("orders/_delta_log", "revenue", "state", "crm", "detail", "week", "month"));
    if (!bench.has("generated")) {
      bench.job("generate", args[1]);
      bench.save("generated");
    }
    new Changes(bench).run(Integer.parseInt(args[2]));
  }

  private void run(int rounds) throws Exception {
    Ratios reworded = new Ratios("A change of layout, case and aliases, against validate");
    Ratios column = new Ratios("A fix of a column that nothing below reads, against H");
    Ratios night = new Ratios("A night that adds 1,000 customers, against one without");
    Ratios running = new Ratios("A year of a running total, against its daily table");
    String original = pipeline("country");
    bench.restore("generated");
    bench.job("customers");
    bench.use(original);
    bench.command("run", "--start", "2023-01-01", "--end", "2023-12-30", "--as-of", "2023-12-31");
    bench.save("eve");
    for (int round = 0; round < rounds; round++) {
      bench.use(original);
      bench.restore("eve");
      double without = bench.scheduled();
      Map<String, Long> load = computed();
      bench.restore("eve");
      bench.job("add-customers");
      night.add(bench.scheduled(), without);
      assertThat(computed()).isEqualTo(load).containsEntry("revenue", 1L);
      bench.save("year");

      bench.use(
          original
              .replace("sum(", "SUM (")
              .replace("crm c ON c.", "crm AS Known ON known.")
              .replace("FROM orders", "from Orders o"));
      double validate = bench.command("validate");
      reworded.add(bench.year(), validate);
      assertThat(computed()).isEmpty();

      bench.restore("year");
      double byHand = bench.job("project");
      bench.restore("year");
      column.add(bench.backfillOf(pipeline(LABEL)), byHand);
      assertThat(computed()).isEqualTo(Map.of("detail", 365L));

      bench.restore("generated");
      double daily = bench.backfill(Workload.FIXED);
      bench.restore("generated");
      running.add(
          bench.backfillOf(
              Workload.pipeline(RUNNING_TOTAL)
                  .replace(
                      "key = [day, country]",
                      "schema = \"day DATE, total DECIMAL(18,2)\", reads.revenue.before = 1d, first-partition = 2023-01-01")),
          daily);
      assertThat(computed()).isEqualTo(Map.of("revenue", 365L));
    }
    bench.restore("year");
    bench.job("move-customer");
    double moved = bench.backfillOf(original);
    assertThat(computed()).containsEntry("revenue", 6L).doesNotContainKey("detail");
    Stream.of(reworded, column, night, running).forEach(Ratios::print);
    System.out.printf(
        Locale.ROOT,
        "| A customer with orders on 6 days moves | %.1f s | %s | |%n",
        moved,
        computed());
  }

  /** By table, how many partitions the last command computed. */
  private Map<String, Long> computed() throws IOException {
    Map<String, Long> counts = new TreeMap<>();
    for (JsonNode table : new ObjectMapper().readTree(bench.lastOutput()).get("tables")) {
      table.findValuesAsText("outcome").stream()
          .filter(outcome -> !outcome.equals("skipped"))
          .forEach(outcome -> counts.merge(table.get("name").asText(), 1L, Long::sum));
    }
    return counts;
  }

  private static String pipeline(String label) {
    StringBuilder text =
        new StringBuilder(
            "backfill {\nstate = state\nsources.orders { path = orders, time-column = day }\nsources.crm.path = crm\n");
    queries(label)
        .forEach(
            (name, sql) ->
                text.append(
                    "tables.%1$s { path = %1$s, partition-column = day, grain = %2$s, rolling = all, sql = \"%3$s\" }\n"
                        .formatted(name, name.matches("week|month") ? name : "day", sql)));
    return text + "}";
  }
}
