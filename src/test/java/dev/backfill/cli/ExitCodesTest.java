package dev.backfill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Shell;
import dev.backfill.testing.Shell.Ending;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a scheduler sees of each way that a run can end. */
class ExitCodesTest {
  private final Shell shell = new Shell(SharedSpark::session, Map.of());

  @TempDir Path temp;
  private Path config;

  @BeforeEach
  void writePipeline() throws IOException {
    Path folder = Files.createDirectory(temp.resolve("my pipeline"));
    Files.writeString(folder.resolve("orders.csv"), "day,total\n2024-01-01,10\n2024-01-02,20\n");
    config =
        Files.writeString(
            folder.resolve("p.conf"),
            """
        backfill {
          state = state
          sources.orders { format = csv, path = orders.csv, schema = "day DATE, total INT", time-column = day }
          tables.revenue { path = revenue, partition-column = day, sql = "SELECT day, sum(total) AS total FROM orders GROUP BY day" }
        }
        """);
  }

  /** Every ending is one document, on stdout and in the result file alike. */
  private Ending run(String line, int exitCode, String status) throws IOException {
    Path result = temp.resolve("result.json");
    Ending ending =
        shell.run(
            line
                + (line.contains("--config") ? "" : " --config '" + config + "'")
                + " --json --result-file '"
                + result
                + "'");
    assertThat(ending.exitCode()).as("%s", ending).isEqualTo(exitCode);
    assertThat(ending.json().get("status").asText()).isEqualTo(status);
    assertThat(result).hasContent(ending.out());
    return ending;
  }

  private static String nextCommand(Ending ending) {
    return ending
        .err()
        .lines()
        .filter(line -> line.startsWith("  backfill "))
        .findFirst()
        .orElseThrow()
        .substring("  backfill ".length());
  }

  @Test
  void aFailedCheckExitsThreeAndThePrintedCommandWithAWaiverFinishes() throws IOException {
    Ending failed =
        run(
            "run --dates 2024-01-01 --id fix --set 'tables.revenue.checks.sql.small=SELECT * FROM revenue WHERE total > 5'",
            3,
            "check-failed");
    assertThat(failed.json().at("/tables/0/partitions/0/error").asText()).contains("small");

    Ending resumed = run(nextCommand(failed) + " --accept-check Small", 0, "succeeded");
    assertThat(resumed.json().get("id").asText()).isEqualTo("fix");
    assertThat(resumed.json().at("/tables/0/partitions").findValuesAsText("outcome"))
        .containsExactly("written");
  }

  @Test
  void aFailedPartitionExitsOne() throws IOException {
    Ending failed =
        run(
            "run --dates 2024-01-02 --set 'tables.revenue.sql=SELECT day, 1 / (total - 20) AS total FROM orders'",
            1,
            "failed");
    assertThat(failed.json().at("/tables/0/partitions/0/error").asText())
        .contains("DIVIDE_BY_ZERO");
    assertThat(nextCommand(failed)).startsWith("resume " + failed.json().get("id").asText());
  }

  @Test
  void aRefusalExitsTwoAndADryRunZeroAndNeitherWrites() throws IOException {
    assertThat(run("run --start 2024-01-02 --end 2024-01-01", 2, "refused").err())
        .contains("--start is after --end");
    assertThat(
            run("run --start 2024-01-01 --end 2024-01-02 --dry-run", 0, "planned")
                .json()
                .findValuesAsText("outcome"))
        .containsExactly("pending", "pending");
    assertThat(config.getParent().toFile().list())
        .containsExactlyInAnyOrder("p.conf", "orders.csv");
  }

  @Test
  @Tag("slow")
  void aPaceLimitExitsZeroAndThePrintedCommandsLeadThroughToPublishing() throws IOException {
    Ending limited =
        run("run --start 2024-01-01 --end 2024-01-02 --stage --max-partitions 1", 0, "incomplete");
    Ending staged = run(nextCommand(limited), 0, "staged");
    assertThat(run(nextCommand(staged), 0, "succeeded").json().findValuesAsText("outcome"))
        .containsExactly("written", "written");
  }
}
