package dev.backfill;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.Jvm;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Rows stay on the executors, and partitions are light: both fit a driver of 1 GB, which here holds
 * the executor too.
 */
@Tag("long")
class SmallDriverTest {
  static final String FIX = "run --start 2024-01-01 --end 2024-01-05 --id fix";

  @TempDir Path folder;

  static String runInOneGigabyte(Path folder, Warehouse warehouse, String... commands)
      throws Exception {
    warehouse.write(
        "commands.txt",
        Stream.of(commands)
            .map(command -> command + " --config \"" + warehouse.path("pipeline.conf") + "\"")
            .collect(joining("\n")));
    try (Jvm driver =
        new Jvm(folder, "1g", Map.of(), Script.class, List.of(warehouse.path("commands.txt")))) {
      assertThat(driver.exitCode()).as(driver::toString).isZero();
      return driver.stdout();
    }
  }

  /** The fix doubles every amount and changes every name. */
  static Warehouse fiveMillionRowsToFix(Path folder) throws Exception {
    Warehouse warehouse = new Warehouse(folder);
    String rows =
        "SELECT date_add(DATE '2024-01-01', int(id / 1000000)) AS day, id, concat('customer ', id) AS name, 1 AS amount FROM range(5000000)";
    warehouse.append("orders", rows, "day");
    FileUtils.copyDirectory(folder.resolve("orders").toFile(), folder.resolve("revenue").toFile());
    warehouse.write(
        "pipeline.conf",
        """
        backfill {
          state = state
          sources.orders { path = orders, time-column = day }
          tables.revenue { path = revenue, partition-column = day, key = [id], checks.not-null = [name], sql = "SELECT day, id, upper(name) AS name, amount * 2 AS amount FROM orders" }
        }
        """);
    return warehouse;
  }

  @Test
  void fiveMillionRowsAreComparedCheckedAndBackedUp() throws Exception {
    Warehouse warehouse = fiveMillionRowsToFix(folder);

    assertThat(runInOneGigabyte(folder, warehouse, FIX))
        .containsSubsequence("amount", "5,000,000", "10,000,000");
    assertThat(Rows.of(warehouse.query("SELECT count(*), sum(amount) FROM @revenue")))
        .containsExactly("5000000=10000000");
    assertThat(
            SharedSpark.session()
                .read()
                .option("recursiveFileLookup", true)
                .option("pathGlobFilter", "*.parquet")
                .parquet(warehouse.path("state/backups/fix"))
                .count())
        .isEqualTo(5_000_000);
  }

  @Test
  void tenYearsOfHoursAreRunPlannedAndShown() throws Exception {
    Warehouse warehouse = new Warehouse(folder);
    warehouse.append(
        "events",
        "SELECT TIMESTAMP '2014-01-01T00:00:00Z' + make_dt_interval(0, int(id)) AS at FROM range(87600)");
    warehouse.write(
        "pipeline.conf",
        """
        backfill {
          state = state
          sources.events { path = events, time-column = at }
          tables.hourly { path = hourly, partition-column = hour, grain = hour, sql = "SELECT date_trunc('HOUR', at) AS hour, count(*) AS events FROM events GROUP BY 1" }
        }
        """);
    String years = " --start 2014-01-01 --end 2023-12-29";

    String printed =
        runInOneGigabyte(
            folder, warehouse, "plan" + years, "run" + years, "plan" + years, "status");

    assertThat(printed.split("\\$ submit-scripts/local.sh ", -1))
        .filteredOn(screen -> !screen.isEmpty())
        .hasSize(4)
        .allSatisfy(screen -> assertThat(screen).contains("87,600"));
    assertThat(Rows.of(warehouse.query("SELECT count(*), sum(events) FROM @hourly")))
        .containsExactly("87600=87600");
  }
}
