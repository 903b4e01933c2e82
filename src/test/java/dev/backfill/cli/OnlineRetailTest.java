package dev.backfill.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Shell;
import dev.backfill.testing.Warehouse;
import io.delta.tables.DeltaTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A real shop's year (UCI Online Retail), through the command line. BACKFILL_TEST_DATA names the
 * folder that holds it.
 */
@Tag("acceptance")
class OnlineRetailTest {
  private static final String YEAR = " --start 2010-12-01 --end 2011-12-09";
  private static final String WITHOUT_CANCELLATIONS = "InvoiceNo NOT LIKE 'C%'";

  @TempDir Path folder;
  private final Shell shell = new Shell(SharedSpark::session, Map.of());
  private Path data;
  private Warehouse warehouse;

  @BeforeEach
  void findData() {
    data =
        Path.of(
                Objects.requireNonNull(System.getenv("BACKFILL_TEST_DATA"), "BACKFILL_TEST_DATA"),
                "online-retail")
            .toAbsolutePath();
    warehouse = new Warehouse(folder);
  }

  private void usePipeline(String condition) {
    warehouse.write(
        "retail.conf",
        """
        backfill {
          state = state
          sources.lines {
            format = csv, path = "%s", time-column = InvoiceDate
            schema = "InvoiceNo STRING, Quantity INT, InvoiceDate TIMESTAMP, UnitPrice DECIMAL(12,3)"
          }
          tables.revenue {
            path = revenue, partition-column = day, key = [day]
            sql = "SELECT to_date(InvoiceDate) AS day, sum(Quantity * UnitPrice) AS revenue FROM lines WHERE %s GROUP BY 1"
          }
        }
        """
            .formatted(data.resolve("by-day"), condition));
  }

  private Shell.Ending succeed(String command) {
    Shell.Ending ending = shell.run(command + " --config '" + warehouse.path("retail.conf") + "'");
    assertThat(ending.exitCode()).as("%s", ending).isZero();
    return ending;
  }

  private List<String> expected(String column) {
    List<String> days =
        Rows.of(
            SharedSpark.session()
                .read()
                .option("header", true)
                .csv(data.resolve("expected-daily.csv").toString())
                .selectExpr("day", "CAST(" + column + " AS DECIMAL(20,3))"));
    assertThat(days).hasSize(305);
    return days;
  }

  @Test
  void bothHistoriesMatchOnEveryDayAndARerunSkipsThemAll() throws IOException {
    usePipeline(WITHOUT_CANCELLATIONS);
    succeed("run" + YEAR);
    assertThat(warehouse.rows("revenue")).isEqualTo(expected("revenue_without_cancellations"));

    usePipeline("true");
    succeed("run" + YEAR);
    assertThat(warehouse.rows("revenue")).isEqualTo(expected("net_revenue"));

    long version = warehouse.version("revenue");
    assertThat(succeed("run --json" + YEAR).json().findValuesAsText("outcome"))
        .hasSize(374)
        .containsOnly("skipped");
    assertThat(warehouse.version("revenue")).isEqualTo(version);
  }

  @Test
  void theFixIsStagedPublishedAtOnceAndUndoneAfterALaterLoadAndVacuum() {
    usePipeline(WITHOUT_CANCELLATIONS);
    succeed("run" + YEAR);

    usePipeline("true");
    assertThat(succeed("run --stage --id refunds" + YEAR).out())
        .containsSubsequence("10,644,560.424", "9,747,747.934", "-896,812.490");
    assertThat(warehouse.version("revenue")).isZero();

    succeed("publish refunds");
    assertThat(warehouse.version("revenue")).isEqualTo(1);
    assertThat(warehouse.rows("revenue")).isEqualTo(expected("net_revenue"));

    warehouse.query("INSERT INTO @revenue VALUES (DATE '2011-12-10', 5)");
    SparkSession careless = SharedSpark.session().newSession();
    careless.conf().set("spark.databricks.delta.retentionDurationCheck.enabled", "false");
    DeltaTable.forPath(careless, warehouse.path("revenue")).vacuum(0);
    assertThatThrownBy(() -> Rows.of(warehouse.query("SELECT * FROM @revenue VERSION AS OF 0")))
        .as("VACUUM took the old files")
        .isInstanceOf(Exception.class);

    succeed("undo refunds");
    assertThat(warehouse.rows("revenue"))
        .isEqualTo(
            Stream.concat(
                    expected("revenue_without_cancellations").stream(),
                    Stream.of("2011-12-10=5.000"))
                .toList());
  }
}
