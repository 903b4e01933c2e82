package dev.backfill.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.Main;
import dev.backfill.spark.Background;
import dev.backfill.testing.ConsoleClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Times the console's pages with ten years of hours and 1,000 backfills on record, idle and during
 * a run.
 */
public final class ConsolePages {
  private static final List<String> PAGES = List.of("/", "/tables/counts", "/history");

  private ConsolePages() {}

  /** Takes a folder. */
  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0], "console").toAbsolutePath();
    Growth growth = new Growth(folder, "hour", 87_600);
    growth.time("run" + Growth.range(3650));
    growth.recordAsManyBackfills(1, 1000);
    Process console =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@submit-scripts/lib/jvm.options",
                "-Xmx2g",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                "console",
                "--port",
                "0",
                "--config",
                growth.warehouse.path("pipeline.conf"))
            .redirectError(folder.resolve("stderr").toFile())
            .start();
    try {
      ConsoleClient user = ConsoleClient.signedIn(console.inputReader(UTF_8).readLine());
      user.await("/", "The inputs were checked at");
      for (String page : PAGES) {
        user.get(page);
      }
      int[] rounds = {0};
      time("idle", user, () -> rounds[0]++ < 30);

      user.begin("run", "start=2023-01&end=2023-12&mode=write&force=on&id=timed");
      time(
          "during a run",
          user,
          () -> !user.get("/backfills/timed").body().contains("id=\"ended\""));
      assertThat(user.get("/backfills/timed").body()).contains("Backfill timed succeeded.");
    } finally {
      console.destroy();
    }
    System.exit(0);
  }

  private static void time(String when, ConsoleClient user, Callable<Boolean> goesOn)
      throws Exception {
    Map<String, List<Double>> millis = new LinkedHashMap<>();
    while (goesOn.call()) {
      for (String page : PAGES) {
        long began = System.nanoTime();
        assertThat(user.get(page).status()).isEqualTo(200);
        millis
            .computeIfAbsent(page, key -> new ArrayList<>())
            .add((System.nanoTime() - began) / 1e6);
      }
      Background.pause(Duration.ofMillis(300));
    }
    millis.forEach(
        (page, times) ->
            System.out.printf(
                Locale.ROOT,
                "%s, %s: median %.0f ms, slowest %.0f ms, %d of %d over 300 ms%n",
                when,
                page,
                Benchmark.median(times),
                Collections.max(times),
                times.stream().filter(time -> time > 300).count(),
                times.size()));
  }
}
