package dev.backfill;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Outcome;
import dev.backfill.api.PipelineStatus;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.testing.Sales;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackfillTest {
  @TempDir Path folder;

  /** The manual's example is the text between the two marks. */
  private static BigDecimal example(SparkSession spark, String pipelineFile) {
    // >>>
    Backfill backfill = Backfill.load(spark, pipelineFile);
    Request january = Request.builder().range("2024-01-01", "2024-01-31").reason("Refunds").build();

    long days = backfill.plan(january).table("revenue").count(Outcome.PENDING);
    Result result = backfill.run(january);
    if (result.status() != Status.SUCCEEDED) {
      throw new IllegalStateException(days + " days planned, but " + result.status().label());
    }
    return result.table("revenue").impact().after().sums().get("total_revenue");
    // <<<
  }

  @Test
  void theManualsExampleBackfillsAndLeavesTheSessionAsItWas() throws IOException {
    Files.writeString(
        folder.resolve("orders.csv"), "day,total\n2024-01-01,10\n2024-01-31,20\n2024-02-01,40\n");
    Path file =
        Files.writeString(
            folder.resolve("revenue.conf"),
            """
        backfill {
          state = state
          time-zone = "Asia/Tokyo"
          sources.orders { format = csv, path = orders.csv, schema = "day DATE, total INT", time-column = day }
          tables.revenue { path = revenue, partition-column = day, sql = "SELECT day, sum(total) AS total_revenue FROM orders GROUP BY 1" }
        }
        """);
    SparkSession spark = SharedSpark.session().newSession();
    // Delta's extension adds two settings of its own at a session's first query.
    spark.sql("SELECT 1");
    String settings = spark.conf().getAll().toString();

    assertThat(example(spark, file.toString())).isEqualByComparingTo("30");

    assertThat(spark.conf().getAll().toString()).isEqualTo(settings);
    assertThat(spark.read().format("delta").load(folder.resolve("revenue").toString()).count())
        .isEqualTo(2);
  }

  @Test
  void theManualShowsThatExample() throws IOException {
    String source = Files.readString(Path.of("src/test/java/dev/backfill/BackfillTest.java"));
    String example =
        source.substring(source.indexOf("// >>>") + "// >>>".length(), source.indexOf("// <<<"));

    assertThat(Files.readString(Path.of("docs/guides/java.md")))
        .containsIgnoringWhitespaces(example);
  }

  @Test
  void aMissingPipelineFileIsRefusedByName() {
    assertThatThrownBy(
            () -> Backfill.load(SharedSpark.session(), folder.resolve("absent.conf").toString()))
        .isInstanceOf(BackfillException.class)
        .hasMessageContaining("absent.conf");
  }

  @Tag("slow")
  @Test
  void theOtherCommandsWorkInAnEnvironment() {
    Warehouse warehouse = Sales.in(folder);
    warehouse.write(
        "p.conf",
        """
        backfill {
          state = state, environments.dev.root = dev
          sources.orders { path = orders, time-column = day }
          tables.revenue { path = revenue, partition-column = day, description = Daily, sql = "SELECT day, sum(amount) AS total FROM orders GROUP BY 1" }
          tests.adds-up { table = revenue, partition = 2024-01-01, given.orders = [ { day = 2024-01-01, amount = 2 } ], expect = [ { total = 3 } ] }
        }
        """);
    Backfill dev =
        Backfill.load(SharedSpark.session(), warehouse.path("p.conf")).environment("dev");
    dev.run(Sales.bothDays().id("first").build());

    assertThat(dev.validate())
        .containsExactly("The pipeline is valid. Tables: 1. Views: 0. Tests: 1.");
    assertThat(dev.test().tests().get(0).extra()).containsExactly("{ total = 2 }");
    assertThat(dev.verify(Request.builder().build()).table("revenue").count(Outcome.UNCHANGED))
        .isEqualTo(2);
    assertThat(dev.status("first").table("revenue").count(Outcome.WRITTEN)).isEqualTo(2);
    dev.cancel(dev.request(Sales.bothDays().force().build()));
    PipelineStatus status = dev.status();
    assertThat(status.backfills())
        .map(PipelineStatus.Run::state)
        .containsExactly("cancelled", "finished");
    assertThat(status.tables().get(0).description()).isEqualTo("Daily");
    assertThat(status.isUpToDate()).isFalse();
    assertThat(folder.resolve("revenue")).doesNotExist();
  }
}
