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
 * Times backfill against a hand-written statement (A) and a hand-written loop (B).
 * docs/performance.md has the method.
 */
public final class Benchmark {
  private static final int LOOP_DAYS = 12;
  private static final int LOOP_DAYS_TO_WARM_UP = 4;

  private final Bench bench;
  private final Map<String, List<Double>> seconds = new LinkedHashMap<>();
  private final List<String> pairsToCompare = new ArrayList<>();

  private Benchmark(Bench bench) {
    this.bench = bench;
  }

  /** Takes a folder, the number of orders and the number of rounds. */
  public static void main(String[] args) throws Exception {
    Benchmark benchmark = new Benchmark(new Bench(Path.of(args[0], args[1]), "6g"));
    benchmark.prepare(args[1]);
    for (int round = 1; round <= Integer.parseInt(args[2]); round++) {
      benchmark.round(round);
    }
    benchmark.bench.job("compare", benchmark.pairsToCompare.toArray(String[]::new));
    benchmark.print();
  }

  /** The states that timed runs start from. They are kept for the next benchmark of this size. */
  private void prepare(String rows) throws Exception {
    if (!bench.has("generated")) {
      bench.job("generate", rows);
      bench.save("generated");
    }
    if (!bench.has("late")) {
      bench.restore("generated");
      bench.backfill(Workload.BUGGY);
      bench.save("buggy");
      bench.backfill(Workload.FIXED);
      bench.save("fixed");
      bench.job("late-row");
      bench.save("late");
    }
    bench.restore("late");
    bench.job("statement");
    bench.keep("A-late");
  }

  private void round(int round) throws Exception {
    bench.restore("buggy");
    note("A", bench.job("statement"));
    String statement = bench.keep("A-" + round);
    bench.restore("buggy");
    note("A for one day alone", bench.job("one-day"));
    backfill("a fix that changes all days", "buggy", Workload.FIXED, Workload.DAYS, statement);
    backfill("one late row", "late", Workload.FIXED, 1, "written/A-late");
    backfill("nothing to do", "fixed", Workload.FIXED, 0, statement);
    backfill("a query with :partition", "buggy", Workload.WITH_PARAMETER, Workload.DAYS, statement);
    bench.restore("buggy");
    note("A for a seven-day window", bench.job("seven-days"));
    String weeks = bench.keep("A-weeks-" + round);
    backfill("a seven-day window", "buggy", Workload.SEVEN_DAYS, Workload.DAYS, weeks);
    if (round == 1) {
      backfill(
          "a query that runs per partition",
          "buggy",
          Workload.PER_PARTITION,
          Workload.DAYS,
          statement);
    }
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

  private void print() throws Exception {
    System.out.println(
        "| work | median | against A, the median of the rounds' ratios | least and greatest |\n|---|---|---|---|");
    seconds.forEach(
        (work, times) -> {
          List<Double> ratios =
              IntStream.range(0, times.size())
                  .mapToObj(round -> times.get(round) / seconds.get("A").get(round))
                  .toList();
          System.out.printf(
              Locale.ROOT,
              "| %s | %.1f s | %.2f | %.2f to %.2f |%n",
              work,
              median(times),
              median(ratios),
              Collections.min(ratios),
              Collections.max(ratios));
        });
    double loop = extrapolatedLoop();
    System.out.printf(
        Locale.ROOT,
        "| B, extrapolated from %d days of one run | %.0f s | %.1f | |%n",
        LOOP_DAYS,
        loop,
        loop / median(seconds.get("A")));
  }

  static double median(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }
}
