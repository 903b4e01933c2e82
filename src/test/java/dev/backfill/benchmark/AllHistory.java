package dev.backfill.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;

/** Times a dedupe by id with {@code reads.orders = all} against one hand-written statement. */
public final class AllHistory {
  private AllHistory() {}

  /** Takes a folder, the number of orders and the number of rounds. */
  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(Path.of(args[0], args[1]), "6g");
    if (!bench.has("generated")) {
      bench.job("generate", args[1]);
      bench.save("generated");
    }
    bench.restore("generated");
    bench.job("new-versions", "day < '2023-12-01' AND order_id % 100 = 0", "20");
    bench.backfill(Workload.newest(Workload.BUGGY));
    bench.save("versions");

    String fixed = Workload.newest(Workload.FIXED);
    Ratios year = new Ratios("A year");
    for (int round = 0; round < Integer.parseInt(args[2]); round++) {
      bench.restore("versions");
      double byHand = bench.job("newest");
      bench.keep("by-hand");
      bench.restore("versions");
      double took = bench.backfill(fixed);
      assertThat(written(bench)).isEqualTo(Workload.DAYS);
      year.add(took, byHand);
    }
    bench.job("compare", "written/by-hand", "revenue");
    year.print();

    // Orders of two days move to a third.
    bench.job(
        "new-versions",
        "day IN ('2023-03-01', '2023-05-17') AND order_id % 100 = 1",
        "datediff('2023-12-31', day)");
    double night = bench.scheduled();
    assertThat(written(bench)).isEqualTo(3);
    bench.keep("night");
    System.out.printf(
        Locale.ROOT,
        "A night that writes 3 days: %.1f s, by hand %.1f s%n",
        night,
        bench.job("newest"));
    bench.job("compare", "written/night", "revenue");
  }

  private static long written(Bench bench) throws IOException {
    return new ObjectMapper()
        .readTree(bench.lastOutput()).findValuesAsText("outcome").stream()
            .filter("written"::equals)
            .count();
  }
}
