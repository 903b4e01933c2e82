package dev.backfill.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Times backfill against hand-written statements (A, D and W) and a hand-written loop (B).
 * docs/performance.md has the method.
 */
public final class Benchmark {
  private static final int LOOP_DAYS = 12;
  private static final int LOOP_DAYS_TO_WARM_UP = 4;

  private static final long MOST_ORDERS_FOR_EVERY_QUERY = 50_000_000;
  private static final String LATE_ROW = "one late row";
  private static final String SEVEN_DAYS = "a seven-day window";

  private final Bench bench;
  private final Map<String, List<Double>> seconds = new LinkedHashMap<>();
  private final List<String> pairsToCompare = new ArrayList<>();

  private Benchmark(Bench bench) {
    this.bench = bench;
  }

  /** Takes a folder, the number of orders and the number of rounds. */
  public static void main(String[] args) throws Exception {
    Benchmark benchmark = new Benchmark(new Bench(Path.of(args[0], args[1]), "6g"));
    boolean everyQuery = Long.parseLong(args[1]) <= MOST_ORDERS_FOR_EVERY_QUERY;
    benchmark.prepare(args[1]);
    for (int round = 1; round <= Integer.parseInt(args[2]); round++) {
      benchmark.round(round);
      if (everyQuery) {
        benchmark.labelledRound(round);
      }
    }
    if (everyQuery) {
      benchmark.backfill(
          "a query that runs per partition",
          "buggy",
          Workload.PER_PARTITION,
          Workload.DAYS,
          "written/A-1");
    }
    benchmark.bench.job("compare", benchmark.pairsToCompare.toArray(String[]::new));
    benchmark.print();
    if (everyQuery) {
      benchmark.printLoop();
    }
  }

  /** The state that timed runs start from. Only the orders are kept for another build. */
  private void prepare(String rows) throws Exception {
    if (!bench.has("generated")) {
      bench.job("generate", rows);
      bench.save("generated");
    }
    bench.restore("generated");
    bench.backfill(Workload.BUGGY);
    bench.save("buggy");
  }

  /** From the fixed table. */
  private void prepareLateRow() throws Exception {
    bench.save("fixed");
    bench.job("late-row");
    bench.save("late");
    bench.job("statement");
    bench.keep("A-late");
  }

  private void round(int round) throws Exception {
    bench.restore("buggy");
    note("A", bench.job("statement"));
    String statement = bench.keep("A-" + round);
    backfill("a fix that changes all days", "buggy", Workload.FIXED, Workload.DAYS, statement);
    if (round == 1) {
      prepareLateRow();
    }
    bench.restore("buggy");
    note("D", bench.job("one-day"));
    backfill(LATE_ROW, "late", Workload.FIXED, 1, "written/A-late");
    backfill("nothing to do", "fixed", Workload.FIXED, 0, statement);
  }

  private void labelledRound(int round) throws Exception {
    backfill(
        "a query with :partition",
        "buggy",
        Workload.WITH_PARAMETER,
        Workload.DAYS,
        "written/A-" + round);
    bench.restore("buggy");
    note("W", bench.job("seven-days"));
    backfill(SEVEN_DAYS, "buggy", Workload.SEVEN_DAYS, Workload.DAYS, bench.keep("W-" + round));
  }

  private void backfill(String work, String from, String sql, int written, String sameAs)
      throws Exception {
    bench.restore(from);
    note(work, bench.backfill(sql));
    JsonNode table = new ObjectMapper().readTree(bench.lastOutput()).at("/tables/0");
    assertThat(table.findValuesAsText("outcome")).filteredOn("written"::equals).hasSize(written);
    assertThat(table.get("evaluation").asText())
        .isEqualTo(sql.equals(Workload.PER_PARTITION) ? "per-partition" : "span");
    assertThat(bench.lastOutput()).doesNotContain("ran per partition");
    pairsToCompare.addAll(List.of(sameAs, bench.keep("backfill-" + pairsToCompare.size())));
  }

  /** The loop's own time, and its warm days' pace for the rest of the year. */
  private double extrapolatedLoop() throws Exception {
    bench.restore("buggy");
    double measured = bench.job("loop", String.valueOf(LOOP_DAYS));
    List<Long> ends =
        bench.lastOutput().lines().filter(line -> line.matches("\\d+")).map(Long::valueOf).toList();
    double aDay =
        (ends.get(LOOP_DAYS - 1) - ends.get(LOOP_DAYS_TO_WARM_UP - 1))
            / 1e3
            / (LOOP_DAYS - LOOP_DAYS_TO_WARM_UP);
    return measured + aDay * (Workload.DAYS - LOOP_DAYS);
  }

  private void note(String work, double took) {
    seconds.computeIfAbsent(work, key -> new ArrayList<>()).add(took);
    System.err.printf(Locale.ROOT, "%s: %.1f s%n", work, took);
  }

  private void print() {
    System.out.println(
        "| work | median | the median of the rounds' ratios | least and greatest |\n|---|---|---|---|");
    seconds.forEach(
        (work, times) -> {
          String base = Map.of(LATE_ROW, "D", SEVEN_DAYS, "W").getOrDefault(work, "A");
          List<Double> ratios =
              IntStream.range(0, times.size())
                  .mapToObj(round -> times.get(round) / seconds.get(base).get(round))
                  .toList();
          System.out.printf(
              Locale.ROOT,
              "| %s | %.1f s | %.2f x %s | %.2f to %.2f |%n",
              work,
              median(times),
              median(ratios),
              base,
              Collections.min(ratios),
              Collections.max(ratios));
        });
  }

  private void printLoop() throws Exception {
    double loop = extrapolatedLoop();
    System.out.printf(
        Locale.ROOT,
        "| B, extrapolated from %d days of one run | %.0f s | %.1f x A | |%n",
        LOOP_DAYS,
        loop,
        loop / median(seconds.get("A")));
  }

  static double median(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }
}
