package dev.backfill.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;

/**
 * Times a reader of a snapshot against a hand-written as-of join, and a capture against a MERGE.
 */
public final class Snapshots {
  static final int CUSTOMERS = 1_000_000;
  static final String BY_REGION =
      "SELECT day, region, CAST(sum(%s) AS DECIMAL(18,2)) AS revenue, count(*) AS orders FROM orders JOIN customers c ON c.id = customer_id %% "
          + CUSTOMERS
          + " %s GROUP BY 1, 2";

  private Snapshots() {}

  /** Takes a folder, the number of orders and the number of rounds. */
  public static void main(String[] args) throws Exception {
    Bench bench =
        new Bench(
            Path.of(args[0], args[1]),
            "6g",
            List.of("orders/_delta_log", "revenue", "state", "crm", "customers"));
    if (!bench.has("generated")) {
      bench.job("generate", args[1]);
      bench.save("generated");
    }
    bench.restore("generated");
    bench.job("history");
    bench.backfillOf(pipeline("total"));
    bench.save("by-region");

    Ratios year = new Ratios("A year against 365 captures");
    Ratios capture = new Ratios("A capture with 1% changed");
    for (int round = 0; round < Integer.parseInt(args[2]); round++) {
      bench.restore("by-region");
      double byHand = bench.job("as-of");
      bench.keep("by-hand");
      bench.restore("by-region");
      year.add(bench.backfillOf(pipeline("total - refund")), byHand);
      assertThat(bench.lastOutput()).doesNotContain("per-partition", "ran per partition");
      bench.keep("as-of");

      if (round == 0) {
        bench.job("move-customers");
        bench.save("moved");
      }
      bench.restore("moved");
      byHand = bench.job("merge");
      bench.restore("moved");
      capture.add(bench.command("run", "--table", "customers", "--no-downstream"), byHand);
      assertThat(bench.lastOutput()).contains("Versions opened: 10,000. Closed: 10,000.");
    }
    bench.job("compare", "written/by-hand", "written/as-of");
    year.print();
    capture.print();
  }

  private static String pipeline(String revenue) {
    return """
        backfill {
          state = state
          sources.orders { path = orders, time-column = day }
          sources.crm.path = crm
          snapshots.customers { path = customers, key = [id], sql = "SELECT * FROM crm" }
          tables.revenue { path = revenue, partition-column = day, key = [day, region], sql = "%s" }
        }
        """
        .formatted(BY_REGION.formatted(revenue, ""));
  }
}
