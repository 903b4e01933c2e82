package dev.backfill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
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
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A real shop's year (UCI Online Retail), through the command line. BACKFILL_TEST_DATA names the
 * folder that holds it.
 */
@Tag("long")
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

  /**
   * The cells of each line. Only the description holds commas, so the others are counted from the
   * ends.
   */
  private static List<List<String>> lines(Path folder) throws IOException {
    List<List<String>> all = new ArrayList<>();
    for (File day : FileUtils.listFiles(folder.toFile(), null, false)) {
      try (BufferedReader lines =
          new BufferedReader(
              new InputStreamReader(new GZIPInputStream(new FileInputStream(day)), UTF_8))) {
        lines.lines().skip(1).map(line -> List.of(line.split(",", -1))).forEach(all::add);
      }
    }
    return all;
  }

  private static BigDecimal worth(List<String> cells) {
    return new BigDecimal(cells.get(cells.size() - 5))
        .multiply(new BigDecimal(cells.get(cells.size() - 3)))
        .setScale(3);
  }

  /** Three tables that need all history, by plain Java from the files. */
  private static Map<String, List<String>> overAllHistory(Path folder) throws IOException {
    Map<String, String> firstDays = new HashMap<>();
    Map<String, String> latest = new HashMap<>();
    Map<String, BigDecimal> sums = new TreeMap<>();
    for (List<String> cells : lines(folder)) {
      String time = cells.get(cells.size() - 4);
      String customer = cells.get(cells.size() - 2);
      sums.merge(time.substring(0, 10), worth(cells), BigDecimal::add);
      if (!customer.isEmpty()) {
        firstDays.merge(customer, time.substring(0, 10), ObjectUtils::min);
        latest.merge(customer, time + "=" + cells.get(0), ObjectUtils::max);
      }
    }
    List<String> balances = new ArrayList<>();
    BigDecimal balance = BigDecimal.ZERO;
    for (Map.Entry<String, BigDecimal> day : sums.entrySet()) {
      balance = balance.add(day.getValue());
      balances.add(day.getKey() + "=" + balance);
    }
    return Map.of(
        "balance", balances,
        "new_customers",
            firstDays.values().stream()
                .collect(groupingBy(day -> day, counting()))
                .entrySet()
                .stream()
                .map(Object::toString)
                .sorted()
                .toList(),
        "latest_invoice",
            latest.entrySet().stream()
                .map(one -> one.getValue().replaceFirst(" .*=", "=" + one.getKey() + "="))
                .sorted()
                .toList());
  }

  @Test
  void queriesOverAllHistoryAreRefusedAndWithTheOfferedLineAreRightAlsoAfterALateRow()
      throws IOException {
    Path files = folder.resolve("by-day");
    FileUtils.copyDirectory(data.resolve("by-day").toFile(), files.toFile());
    String pipeline =
        """
        backfill {
          state = state
          sources.lines {
            format = csv, path = by-day, time-column = InvoiceDate
            schema = "InvoiceNo STRING, Quantity INT, InvoiceDate TIMESTAMP, UnitPrice DECIMAL(12,3), CustomerID STRING"
          }
          tables.new_customers {
            path = new_customers, partition-column = day
            sql = "SELECT day, count(*) AS customers FROM (SELECT to_date(min(InvoiceDate)) AS day FROM lines WHERE CustomerID IS NOT NULL GROUP BY CustomerID) GROUP BY day"
            %1$s
          }
          tables.balance {
            path = balance, partition-column = day
            sql = "SELECT day, sum(net) OVER (ORDER BY day) AS balance FROM (SELECT to_date(InvoiceDate) AS day, sum(Quantity * UnitPrice) AS net FROM lines GROUP BY 1)"
            %1$s
          }
          tables.latest_invoice {
            path = latest_invoice, partition-column = day, checks.unique = [CustomerID]
            sql = "SELECT to_date(InvoiceDate) AS day, CustomerID, InvoiceNo FROM (SELECT *, row_number() OVER (PARTITION BY CustomerID ORDER BY InvoiceDate DESC, InvoiceNo DESC) AS n FROM lines WHERE CustomerID IS NOT NULL) WHERE n = 1"
            %1$s
          }
        }
        """;
    warehouse.write("retail.conf", pipeline.formatted(""));
    Shell.Ending refused = shell.run("validate --config '" + warehouse.path("retail.conf") + "'");
    assertThat(refused.exitCode()).isEqualTo(2);
    List<String> offered =
        Pattern.compile("comes first.\n *(.*)")
            .matcher(refused.err())
            .results()
            .map(found -> found.group(1))
            .toList();
    assertThat(offered).hasSize(3).allMatch(line -> line.startsWith("reads.lines = all"));

    warehouse.write("retail.conf", pipeline.formatted(offered.get(0)));
    succeed("run" + YEAR);
    Map<String, List<String>> before = overAllHistory(files);
    before.forEach((table, rows) -> assertThat(warehouse.rows(table)).isEqualTo(rows));

    // An early invoice of one customer, and a newer one of another, come late.
    try (Writer late =
        new OutputStreamWriter(
            new GZIPOutputStream(Files.newOutputStream(files.resolve("late.csv.gz"))), UTF_8)) {
      late.write(
          """
          InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country
          900001,1,Late,2,2010-12-04 10:00:00,5.25,12348.0,Finland
          900002,1,Late,1,2011-06-04 10:00:00,7.5,12346.0,United Kingdom
          """);
    }
    succeed("run --as-of 2011-12-10");
    overAllHistory(files)
        .forEach(
            (table, rows) ->
                assertThat(warehouse.rows(table)).isEqualTo(rows).isNotEqualTo(before.get(table)));
  }

  /** Each country's revenue without cancellations and with them, by plain Java from the files. */
  private Map<String, List<BigDecimal>> revenueByCountry() throws IOException {
    Map<String, List<BigDecimal>> sums = new TreeMap<>();
    for (List<String> cells : lines(data.resolve("by-day"))) {
      sums.merge(
          cells.get(cells.size() - 1),
          List.of(
              cells.get(0).startsWith("C") ? BigDecimal.ZERO.setScale(3) : worth(cells),
              worth(cells)),
          (one, other) -> List.of(one.get(0).add(other.get(0)), one.get(1).add(other.get(1))));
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

  @Test
  void thirtyNightsOfChangingCustomersKeepThePastAndALateInvoiceWaitsForApproval()
      throws IOException {
    warehouse.write(
        "retail.conf",
        """
      backfill {
        state = state
        freeze { period = month, after = 5d }
        approval.required = true
        sources.lines {
          format = csv, path = by-day, time-column = InvoiceDate
          schema = "Quantity INT, InvoiceDate TIMESTAMP, UnitPrice DECIMAL(12,3), CustomerID STRING"
        }
        sources.crm { format = csv, path = crm.csv, schema = "CustomerID STRING, country STRING" }
        snapshots.customers { path = customers, key = [CustomerID], sql = "SELECT * FROM crm" }
        tables.sales { path = sales, partition-column = day, key = [day, country], sql-file = sales.sql }
      }
      """);
    String sql =
        "SELECT to_date(InvoiceDate) AS day, country, sum(Quantity * UnitPrice) AS revenue, sum(%s) AS units FROM lines JOIN customers USING (CustomerID) GROUP BY 1, 2";
    warehouse.write("sales.sql", sql.formatted("abs(Quantity)"));
    List<List<String>> lines = lines(data.resolve("by-day"));
    Map<String, String> countries = new TreeMap<>();
    lines.stream()
        .filter(cells -> !cells.get(cells.size() - 2).isEmpty())
        .forEach(cells -> countries.put(cells.get(cells.size() - 2), cells.get(cells.size() - 1)));
    List<String> customers = List.copyOf(countries.keySet());
    Random random = new Random(1);
    Map<String, BigDecimal> expected = new TreeMap<>();
    LocalDate loadedUntil = LocalDate.of(2010, 12, 1);

    for (int night = 0; night <= 30; night++) {
      LocalDate today = LocalDate.of(2011, 1, 16).plusDays(night);
      for (int moves = 0; moves < 200; moves++) {
        countries.put(
            customers.get(random.nextInt(customers.size())),
            countries.get(customers.get(random.nextInt(customers.size()))));
      }
      warehouse.write(
          "crm.csv",
          countries.entrySet().stream()
              .map(one -> one.getKey() + "," + one.getValue())
              .collect(joining("\n", "CustomerID,country\n", "\n")));
      List<String> arrived = loadedUntil.datesUntil(today).map(LocalDate::toString).toList();
      loadedUntil = today;
      FileUtils.copyDirectory(
          data.resolve("by-day").toFile(),
          folder.resolve("by-day").toFile(),
          file -> arrived.stream().anyMatch(file.getName()::contains));
      for (List<String> cells : lines) {
        String day = cells.get(cells.size() - 4).substring(0, 10);
        String country = countries.get(cells.get(cells.size() - 2));
        if (country != null && arrived.contains(day)) {
          expected.merge(day + "=" + country, worth(cells), BigDecimal::add);
        }
      }
      JsonNode result =
          succeed("run --json --as-of " + today + (night == 0 ? " --full" : "")).json();
      assertThat(result.at("/tables/0/partitions").findValuesAsText("partition"))
          .as("what night %d computes", night)
          .isEqualTo(arrived);
      succeed("status --check --as-of " + today);
    }
    String revenue = "SELECT day, country, revenue FROM @sales";
    List<String> asItWas = expected.entrySet().stream().map(Object::toString).sorted().toList();
    assertThat(Rows.of(warehouse.query(revenue))).isEqualTo(asItWas);

    String morning = " --as-of 2011-02-15";
    Shell lead = new Shell(SharedSpark::session, Map.of("BACKFILL_USER", "lead"));
    String config = " --config '" + warehouse.path("retail.conf") + "'";
    List<String> before = warehouse.rows("sales");
    warehouse.write("sales.sql", sql.formatted("Quantity"));
    assertThat(shell.run("run --full" + morning + config).err())
        .contains("2011-01 of sales (a change of logic)");
    succeed("run --full --stage --id units" + morning);
    assertThat(lead.run("approve units" + config).exitCode()).isZero();
    succeed("publish units" + morning);
    assertThat(warehouse.rows("sales")).isNotEqualTo(before);
    assertThat(Rows.of(warehouse.query(revenue)))
        .as("no revenue moves between countries")
        .isEqualTo(asItWas);

    try (Writer late =
        new OutputStreamWriter(
            new GZIPOutputStream(Files.newOutputStream(folder.resolve("by-day/late.csv.gz"))),
            UTF_8)) {
      late.write(
          "InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country\n900001,1,Late,200,2011-01-20 10:00:00,5.25,12348.0,Finland\n");
    }
    String night = succeed("run" + morning).out();
    assertThat(night)
        .containsIgnoringWhitespaces(
            "2011-01 is frozen, and would move because of late rows in lines: revenue +1,050.000");
    assertThat(succeed("status --check" + morning).out())
        .contains("frozen, change waits", "frozen-1");
    assertThat(shell.run("publish frozen-1" + morning + config).exitCode()).isEqualTo(2);
    assertThat(Rows.of(warehouse.query(revenue))).isEqualTo(asItWas);
    assertThat(lead.run("approve frozen-1" + config).exitCode()).isZero();
    succeed("publish frozen-1" + morning);
    assertThat(warehouse.query("SELECT sum(revenue) FROM @sales").first().getDecimal(0))
        .isEqualByComparingTo(
            expected.values().stream().reduce(new BigDecimal(1050), BigDecimal::add));
    succeed("status --check" + morning);
  }
}
