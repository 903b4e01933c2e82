package dev.backfill.benchmark;

import dev.backfill.Main;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/**
 * Times {@code test}, {@code validate} and {@code plan} as a project's tables and views grow in
 * number.
 */
public final class Project {
  private final Warehouse warehouse;
  private final Bench bench;

  /** Half are views and half tables, in chains of ten. With tests, the source is not there. */
  private Project(Path folder, int models, int tests) {
    FileUtils.deleteQuietly(folder.toFile());
    warehouse = new Warehouse(folder);
    bench = new Bench(folder, "1g");
    StringBuilder file =
        new StringBuilder(
            """
        backfill {
        state = state
        sources.orders { path = orders, format = csv, time-column = day, schema = "day DATE, country STRING, amount DECIMAL(12,2)" }
        """);
    for (int i = 0; i < models / 2; i++) {
      file.append(
          """
          views.v%1$d.sql = "SELECT day, country, amount + %1$d AS amount FROM %2$s WHERE amount > 0"
          tables.t%1$d { path = t%1$d, partition-column = day, key = [day, country]
            sql = "SELECT day, country, CAST(sum(amount) AS DECIMAL(12,2)) AS amount FROM v%1$d GROUP BY 1, 2" }
          """
              .formatted(i, i % 5 == 0 ? "orders" : "t" + (i - 1)));
    }
    for (int i = 0; i < tests; i++) {
      file.append(
          """
          tests.test%1$d { table = t%1$d, partition = 2024-01-01
            given.%2$s = [ { day = 2024-01-01, country = DE, amount = 1 }, { day = 2024-01-01, country = DE, amount = 2 }, { day = 2024-01-02, amount = 4 } ]
            expect = [ { country = DE, amount = %3$d } ] }
          """
              .formatted(i, i % 5 == 0 ? "orders" : "t" + (i - 1), 3 + 2 * i));
    }
    warehouse.write("pipeline.conf", file + "}");
    if (tests == 0) {
      warehouse.write("orders/orders.csv", "day,country,amount\n2024-01-01,DE,1\n");
    }
  }

  /** Takes a folder. */
  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0], "project").toAbsolutePath();
    for (int models : List.of(2, 50, 100, 200)) {
      Project project = new Project(folder.resolve(models + "-models"), models, 0);
      project.time(models + " tables and views", "validate");
      project.time(models + " tables and views", "plan --start 2024-01 --end 2024-12");
    }
    new Project(folder.resolve("tests"), 100, 50).time("50 tests of 50 tables", "test");
    System.exit(0);
  }

  private void time(String what, String command) throws Exception {
    List<String> words =
        Stream.concat(
                Stream.of(command.split(" ")),
                Stream.of("--config", warehouse.path("pipeline.conf")))
            .toList();
    System.out.printf(
        Locale.ROOT, "%s, %s: %.1f s%n", what, command, bench.time(Main.class, words));
  }
}
