package dev.backfill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Shell;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code test}, {@code validate}, {@code show} and {@code init}. */
class ProjectCommandsTest {
  private static final String UNREACHABLE =
      """
      backfill {
        state = state, time-zone = Asia/Tokyo
        sources.orders { path = nowhere, time-column = at, schema = "at TIMESTAMP, country STRING, total DECIMAL(6,2), tags ARRAY<STRING>, raw BINARY" }
        views.paid.sql = "SELECT * FROM orders"
        tables.revenue { path = revenue, partition-column = day, sql = "SELECT to_date(at) AS day, country, sum(total) AS total, sum(0.1D) AS tenths, max(tags) AS tags FROM paid GROUP BY 1, 2" }
        tests.t { table = revenue, partition = 2024-01-01, expect = [] }
        %s
      }
      """;

  @TempDir Path folder;
  private final Shell shell = new Shell(SharedSpark::session, Map.of());

  private Shell.Ending run(String command, String keys) {
    new Warehouse(folder).write("p.conf", UNREACHABLE.formatted(keys));
    return shell.run(command + " -c '" + folder.resolve("p.conf") + "'");
  }

  @Test
  void aTestTouchesNothingAndComparesOnlyWhatEachRowStates() throws IOException {
    Shell.Ending ending =
        run(
            "test",
            """
        tests.t.given.orders = [
          { at = "2024-01-01 00:00:00", total = 1.5, tags = [a, b] }, { at = "2024-01-01 23:59:59" }, { at = "2024-01-01 12:00" }
          { at = "2024-01-01T10:00:00Z", COUNTRY = "007", total = 1.50 }, { at = "2024-01-01T15:00:00Z", total = 9 } ]
        tests.t.expect = [ { total = 1.5 }, { country = null, tenths = 0.3, tags = [a, b] } ]
        """);

    assertThat(ending.out()).as("%s", ending).contains("1 test passed.");
    try (Stream<Path> files = Files.list(folder)) {
      assertThat(files).containsExactly(folder.resolve("p.conf"));
    }
  }

  @Test
  void aFailurePrintsMissingAndExtraRowsExitsThreeAndGoesIntoTheXmlAsText() throws Exception {
    Shell.Ending ending =
        run(
            "test --junit '" + folder.resolve("j.xml") + "'",
            """
        tests.t.given.orders = [ { at = "2024-01-01 10:00:00", country = "<DE>\\u0001", total = 100 }, { country = FR } ]
        tests.t.expect = [ { country = DE, total = 70 } ]
        tests.passes { table = revenue, partition = 2024-01-01, expect = [] }
        """);

    assertThat(ending.exitCode()).isEqualTo(3);
    assertThat(ending.out())
        .contains(
            "missing  { country = \"DE\", total = 70.00 }",
            "total = 100.00 }",
            "did not see 1 row of orders",
            "1 of 2 tests failed.");
    org.w3c.dom.Document xml =
        javax.xml.parsers.DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(folder.resolve("j.xml").toFile());
    assertThat(xml.getElementsByTagName("testcase").getLength()).isEqualTo(2);
    assertThat(xml.getElementsByTagName("failure").item(0).getTextContent())
        .contains("extra    { country = \"<DE>\"");
  }

  @Test
  void aTestFailsWhereARunWouldFailThePartition() {
    Shell.Ending ending =
        run(
            "test --json",
            """
        tables.revenue.sql = "SELECT nullif(:partition, :partition) AS day FROM paid"
        tests.t.given.orders = [ { at = "2024-01-01 10:00:00" } ]
        """);

    assertThat(ending.exitCode()).isEqualTo(3);
    assertThat(ending.out()).contains("\"passed\":false", "1 row with a NULL day");
  }

  @Test
  void rowsComeFromCsvAsSpreadsheetsSaveIt() {
    new Warehouse(folder)
        .write("in.csv", "\uFEFFAt;Country;Total\r\n2024-01-01 10:00:00;DE;1.25\r\n\r\n");
    new Warehouse(folder).write("out.csv", "country,total\nDE,1.25\n");

    assertThat(run("test t", "tests.t { given.orders = in.csv, expect = out.csv }").toString())
        .contains("1 test passed.");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      given.orders = [ { contry = DE } ]     | tests.t.given.orders | the nearest is country
      given.orders = [ {}, { total = 1.234 } ] | in row 2, total is DECIMAL(6,2) | more decimals
      given.orders = [ { at = yesterday } ]  | tests.t.given.orders | yesterday
      given.orders = [ { raw = ab } ]        | raw is BINARY        | leave the column out
      given.paid = []                        | tests.t.given.paid   | through views: orders
      expect = [ { totl = 1 } ]              | tests.t.expect       | the nearest is total
      expect = none.csv                      | none.csv             | there is no such file
      expect = odd.csv                       | tests.t.expect       | there is no column "colour"
      """)
  void aRowThatDoesNotFitIsRefused(String keys, String place, String cause) {
    new Warehouse(folder).write("odd.csv", "country,colour\nDE,red\n");

    Shell.Ending ending = run("test", "tests.t." + keys);

    assertThat(ending.exitCode()).isEqualTo(2);
    assertThat(ending.err()).contains(place, cause);
  }

  @Test
  void validateNamesEveryFaultAtOnceAlsoInAViewThatNothingReads() {
    assertThat(run("validate", "").out()).contains("The pipeline is valid.");

    Shell.Ending ending =
        run(
            "validate",
            """
        views.unused.sql = "SELECT one FROM paid"
        tables.whole { path = whole, grain = none, sql = "SELECT two FROM revenue" }
        tests.t.expect = [ { three = 3 } ]
        """);

    assertThat(ending.exitCode()).isEqualTo(2);
    assertThat(ending.err()).contains("3 things are wrong", "`one`", "`two`", "\"three\"");
  }

  @Tag("slow")
  @Test
  void initWritesAProjectThatPassesUneditedAndOverwritesNothing() throws IOException {
    String config = " -c '" + folder.resolve("a b/backfill.conf") + "'";
    assertThat(Shell.withoutSpark().run("init '" + folder.resolve("a b") + "'").exitCode())
        .isZero();

    for (String command :
        List.of(
            "validate", "test", "run --full", "run", "status --check", "run --full --env dev")) {
      Shell.Ending ending = shell.run(command + config);
      assertThat(ending.exitCode()).as("%s", ending).isZero();
    }
    JsonNode shown =
        shell.run("show --table customers --limit 1 --json" + config).json().at("/tables/0");
    assertThat(shown.get("rows").toString())
        .isEqualTo("[{\"customer_id\":\"C1\",\"order_count\":1,\"spent\":120.0}]");
    assertThat(shown.get("total_rows").asInt()).isEqualTo(4);
    assertThat(shell.run("init '" + folder.resolve("a b") + "'").err())
        .contains("is there already");
  }

  @Tag("slow")
  @Test
  void theShopProjectPassesItsTestsAndItsTablesAgree() {
    Shell shop = new Shell(SharedSpark::session, Map.of("BACKFILL_WAREHOUSE", folder.toString()));
    Warehouse tables = new Warehouse(folder);

    assertThat(shop.run("test -c conf/shop.conf").out()).contains("5 tests passed.");
    assertThat(shop.run("run --start 2024-01 --end 2024-03 -c conf/shop.conf").exitCode()).isZero();

    assertThat(
            Rows.of(
                tables.query(
                    "SELECT sum(spent) FROM @shop/customers UNION ALL SELECT sum(net_sales) FROM @shop/monthly_sales UNION ALL SELECT sum(net_sales) FROM @shop/sales_by_tier")))
        .containsExactly("191279.67", "191279.67", "191279.67");
    assertThat(shop.run("status --check --as-of 2024-04-01 -c conf/shop.conf").exitCode()).isZero();
    assertThat(shop.run("status --check --as-of 2024-04-02 -c conf/shop.conf").exitCode())
        .isEqualTo(3);
    assertThat(shop.run("show --dates 2024-01-01 --table daily_sales -c conf/shop.conf").out())
        .contains("daily_sales: 4 of 4 rows");
    assertThat(
            shop.run(
                    "show --dates 2024-01-01 --table daily_sales -c conf/shop.conf --set 'tables.daily_sales={ measures: null, checks: null, sql: \"SELECT :partition AS order_date, 1 AS country, 2 AS other\" }'")
                .toString())
        .as("under other columns than the stored ones")
        .contains("daily_sales: 1 of 1 row");
  }

  @Test
  void aTestAllowsForRoundingAtAnyDepthButNotForAFieldThatIsNotThere() {
    String keys =
        """
        tables.revenue.sql = "SELECT :partition AS day, named_struct('x', 0.1D + 0.2D) AS s, 0.1F + 0.6F AS f, 0.1D + 0.2D - 0.3D AS z FROM paid"
        tests.t.given.orders = [ { at = "2024-01-01 10:00:00" } ]
        tests.t.expect = [ %s ]
        """;

    assertThat(run("test", keys.formatted("{ s.x = 0.3, f = 0.7, z = 0 }")).toString())
        .contains("1 test passed.");
    assertThat(run("test", keys.formatted("{ s.x = 0.3001 }")).exitCode()).isEqualTo(3);
    assertThat(run("test", keys.formatted("{ s { x = 0.3, y = 1 } }")).toString())
        .contains("s has no field");
  }
}
