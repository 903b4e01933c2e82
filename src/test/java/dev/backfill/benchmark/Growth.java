package dev.backfill.benchmark;

import static dev.backfill.benchmark.Benchmark.median;

import dev.backfill.Main;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.state.progress.ProgressTable;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** Times commands on a 1 GB driver as a table's partitions and its past runs grow in number. */
public final class Growth {
  private static final LocalDate FIRST_DAY = LocalDate.of(2014, 1, 1);
  private static final int RUNS_AN_APPEND = 10;

  final Warehouse warehouse;
  private final Bench bench;

  Growth(Path folder, String grain, int hours) {
    FileUtils.deleteQuietly(folder.toFile());
    warehouse = new Warehouse(folder);
    bench = new Bench(folder, "1g");
    warehouse.append(
        "events",
        "SELECT TIMESTAMP '%sT00:00:00Z' + make_dt_interval(0, int(id)) AS at FROM range(%d)"
            .formatted(FIRST_DAY, hours));
    warehouse.write(
        "pipeline.conf",
        """
        backfill {
          state = state
          sources.events { path = events, time-column = at }
          tables.counts {
            path = counts, partition-column = start, grain = %1$s
            sql = "SELECT date_trunc('%1$s', at) AS start, count(*) AS events FROM events GROUP BY 1"
          }
        }
        """
            .formatted(grain));
  }

  /** Takes a folder. */
  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0], "growth").toAbsolutePath();
    for (int days : List.of(365, 3650)) {
      Growth hourly = new Growth(folder.resolve(days + "-days"), "hour", days * 24);
      for (String command : List.of("run" + range(days), "plan" + range(days), "status")) {
        print(days * 24 + " hours, " + command, hourly.time(command));
      }
    }
    for (int runs : List.of(1, 1000)) {
      Growth daily = new Growth(folder.resolve(runs + "-runs"), "day", (runs + 3) * 24);
      daily.time("run" + range(runs));
      daily.recordAsManyBackfills(runs / RUNS_AN_APPEND, RUNS_AN_APPEND);
      List<Double> times = new ArrayList<>();
      for (int day = 1; day <= 3; day++) {
        times.add(daily.time("run --as-of " + FIRST_DAY.plusDays((long) runs + day)));
      }
      print("a scheduled run after " + runs, median(times));
    }
    System.exit(0);
  }

  static String range(int days) {
    return " --start " + FIRST_DAY + " --end " + FIRST_DAY.plusDays(days - 1L);
  }

  /** Real runs would take hours, so copies of the first one's record stand in for theirs. */
  void recordAsManyBackfills(int appends, int each) {
    ProgressTable progress =
        new ProgressTable(
            SharedSpark.session(),
            new FileAccess(SharedSpark.session().sparkContext().hadoopConfiguration()),
            warehouse.path("state"),
            Map.of(),
            Map.of());
    BackfillRecord first = progress.ledger().backfills().get(0);
    for (int append = 0; append < appends; append++) {
      List<BackfillRecord> copies =
          IntStream.range(append * each, (append + 1) * each)
              .mapToObj(
                  run ->
                      new BackfillRecord(
                          "run-" + run,
                          BackfillRecord.Kind.SCHEDULED,
                          first.state(),
                          first.user(),
                          first.startedAt(),
                          first.request(),
                          first.scope(),
                          first.tables(),
                          null,
                          first.setup(),
                          first.acts(),
                          null,
                          List.of()))
              .toList();
      progress.append(ledger -> new ProgressStore.Append(copies, List.of()));
    }
  }

  double time(String command) throws Exception {
    return bench.time(
        Main.class,
        Stream.concat(
                Stream.of(command.split(" ")),
                Stream.of("--config", warehouse.path("pipeline.conf")))
            .toList());
  }

  private static void print(String what, double seconds) {
    System.out.printf(Locale.ROOT, "%s: %.1f s%n", what, seconds);
  }
}
