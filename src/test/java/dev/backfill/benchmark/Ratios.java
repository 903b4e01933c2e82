package dev.backfill.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The times of some work, each beside that of its baseline in the same round. */
final class Ratios {
  private final String work;
  private final List<Double> times = new ArrayList<>();
  private final List<Double> baselines = new ArrayList<>();

  Ratios(String work) {
    this.work = work;
  }

  void add(double seconds, double baseline) {
    times.add(seconds);
    baselines.add(baseline);
    System.err.printf(Locale.ROOT, "%s: %.1f s against %.1f s%n", work, seconds, baseline);
  }

  void print() {
    List<Double> ratios =
        IntStream.range(0, times.size()).mapToObj(i -> times.get(i) / baselines.get(i)).toList();
    System.out.printf(
        Locale.ROOT,
        "| %s | %.1f s | %.1f s | %.2f (%.2f to %.2f) |%n",
        work,
        Benchmark.median(times),
        Benchmark.median(baselines),
        Benchmark.median(ratios),
        Collections.min(ratios),
        Collections.max(ratios));
  }
}
