package dev.backfill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Shell;
import dev.backfill.testing.Warehouse;
import io.delta.tables.DeltaTable;
import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.FileUtils;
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
            schema = "InvoiceNo STRING, Quantity INT, InvoiceDate TIMESTAMP, UnitPrice DECIMAL(12,3), Country STRING"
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

  /** Each country's revenue without cancellations and with them, by plain Java from the files. */
  private Map<String, List<BigDecimal>> revenueByCountry() throws IOException {
    Map<String, List<BigDecimal>> sums = new TreeMap<>();
    for (File day : FileUtils.listFiles(data.resolve("by-day").toFile(), null, false)) {
      try (BufferedReader lines =
          new BufferedReader(
              new InputStreamReader(new GZIPInputStream(new FileInputStream(day)), UTF_8))) {
        // Only the description holds commas, so the others are counted from the ends.
        for (List<String> cells :
            lines.lines().skip(1).map(line -> List.of(line.split(",", -1))).toList()) {
          int last = cells.size() - 1;
          BigDecimal worth =
              new BigDecimal(cells.get(last - 4))
                  .multiply(new BigDecimal(cells.get(last - 2)))
                  .setScale(3);
          sums.merge(
              cells.get(last),
              List.of(cells.get(0).startsWith("C") ? BigDecimal.ZERO.setScale(3) : worth, worth),
              (one, other) -> List.of(one.get(0).add(other.get(0)), one.get(1).add(other.get(1))));
        }
      }
    }
    return sums;
  }

  @Test
  void theFixIsSplitByCountryExactlyAndCanBeAppliedToGermanyAlone() throws IOException {
    Map<String, List<BigDecimal>> expected = revenueByCountry();
    String byCountry =
        " --set 'tables.revenue.key=[day, country]' --set 'tables.revenue.sql=SELECT to_date(InvoiceDate) AS day, Country AS country, sum(Quantity * UnitPrice) AS revenue FROM lines WHERE %s GROUP BY 1, 2'";
    String buggy = byCountry.formatted("InvoiceNo NOT LIKE \"C%\"");
    String fixed = byCountry.formatted("true");
    usePipeline("true");
    succeed("run" + YEAR + buggy);
    List<String> before = warehouse.rows("revenue");

    JsonNode table =
        new ObjectMapper()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .readTree(succeed("diff --by country --json" + YEAR + fixed).out())
            .at("/tables/0");
    BigDecimal sum = BigDecimal.ZERO;
    for (JsonNode segment : table.get("segments")) {
      JsonNode revenue = segment.at("/impact/measures/revenue");
      List<BigDecimal> wanted =
          segment.has("other")
              ? expected.values().stream()
                  .reduce(
                      (one, other) ->
                          List.of(one.get(0).add(other.get(0)), one.get(1).add(other.get(1))))
                  .orElseThrow()
              : expected.remove(segment.get("value").asText());
      assertThat(revenue.get("old").decimalValue()).isEqualByComparingTo(wanted.get(0));
      assertThat(revenue.get("new").decimalValue()).isEqualByComparingTo(wanted.get(1));
      sum = sum.add(revenue.get("change").decimalValue());
    }
    assertThat(table.get("segments")).hasSize(11);
    assertThat(sum)
        .isEqualByComparingTo("-896812.490")
        .isEqualByComparingTo(table.at("/impact/measures/revenue/change").decimalValue());

    succeed("run --id germany --table revenue --where \"country = 'Germany'\"" + YEAR + fixed);
    assertThat(warehouse.rows("revenue"))
        .filteredOn(row -> !row.contains("=Germany="))
        .isEqualTo(before.stream().filter(row -> !row.contains("=Germany=")).toList());
    assertThat(
            Rows.of(warehouse.query("SELECT sum(revenue) FROM @revenue WHERE country = 'Germany'")))
        .containsExactly(revenueByCountry().get("Germany").get(1).toString());
    succeed("undo germany");
    assertThat(warehouse.rows("revenue")).isEqualTo(before).hasSize(1716 - 162);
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
