package dev.backfill.service;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.testing.Home;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Only what a change can reach is recomputed. */
class ReachTest {
  private static final String BOTH =
      "SELECT day, sum(amount) AS total, count(*) AS orders FROM orders GROUP BY day";
  private static final String BY_COUNTRY =
      "SELECT day, country, sum(amount) AS total FROM orders LEFT JOIN crm USING (customer) GROUP BY 1, 2";

  @TempDir Path folder;

  private static Request.Builder all() {
    return days("01-01", "01-03");
  }

  private static List<String> causes(Warehouse warehouse) {
    return warehouse.engine().plan(all().build(), false).plan().tables().get(0).work().stream()
        .map(work -> work.partition().id().substring(5) + " " + work.cause())
        .toList();
  }

  private static void assertTrue(Warehouse warehouse) {
    Result verified = warehouse.engine().verify(all().build(), true, 0);
    assertThat(verified.status()).as(Rows.errors(verified)).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void aRewordingRecomputesNothingAndANewFormulaOnlyWhatReadsIt() {
    Warehouse warehouse = Warehouse.threeDays(folder).sql(BOTH).set(Warehouse.MONTHLY);
    warehouse.run(all());

    warehouse
        .set("views.sales.sql = \"SELECT day AS d, amount FROM orders\"")
        .sql("select s.d AS day, COUNT(*) Orders, SUM(s.amount) total from sales s group by 1");
    Result reworded = warehouse.run(all().id("tidy"));
    assertThat(Rows.work(reworded)).isEmpty();
    assertThat(reworded.notes())
        .contains("revenue: its SQL was only reworded, so its rows stay as they are.");

    assertThat(
            Rows.of(
                    warehouse.query(
                        "SELECT to_json(struct(*)) FROM @state/progress WHERE backfill_id = 'tidy'"))
                .toString())
        .contains("SUM(s.amount)");

    warehouse.sql(BOTH.replace("count(*)", "count(*) + 1"));
    assertThat(causes(warehouse)).contains("01-01 the formula of orders changed");
    Result fixed = warehouse.run(all());
    assertThat(Rows.work(fixed)).hasSize(3);
    assertThat(Rows.work(fixed, "monthly")).isEmpty();
    assertThat(
            Rows.work(
                warehouse.sql(BOTH.replace("(amount)", "(amount * 2)")).run(all()), "monthly"))
        .hasSize(1);
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=120");
  }

  @Tag("slow")
  @Test
  void aRewordingKeepsAStageAndAnUndoButHidesNoOtherChange() {
    Warehouse warehouse = Warehouse.threeDays(folder).set("vars.rate = 2");
    warehouse.run(all());
    String rated = "SELECT day, sum(amount * :rate) AS total FROM orders GROUP BY day";
    warehouse.sql(rated).run(all().stage().id("fix"));
    warehouse.sql(rated.replace("sum", "SUM")).engine().publish("fix");
    assertThat(warehouse.rows("revenue")).contains("01-01=20");

    warehouse.sql(rated.replace("sum", "Sum"));
    assertThat(causes(warehouse)).isEmpty();
    assertThat(causes(warehouse.copy().set("vars.rate = 3")))
        .contains("01-01 the formula of total changed");
    assertThat(causes(warehouse.copy().set("time-zone = Asia/Tokyo")))
        .contains("01-01 a setting of the table, of an input or of a function changed");

    warehouse.addOrders("01-02=1");
    warehouse.run(all());
    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=21", "01-03=30");
    assertThat(warehouse.sql(Warehouse.DOUBLED_SQL.replace("2", "5")).run(all()).status())
        .isEqualTo(Status.SUCCEEDED);
    warehouse.addOrders("01-03=1");
    assertThat(warehouse.sql(Warehouse.REVENUE_SQL).engine().diff(all().build()).notes())
        .contains(
            "revenue: orders has also changed since 2024-01-03 was computed, so the movement there is not the fix's alone.");
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(Home.class)
  void aColumnThatIsNotReadChangesNothing(Home home) {
    Warehouse warehouse = shop(home).sql(Warehouse.REVENUE_SQL);
    warehouse.run(days("01-01", "01-02"));
    warehouse.query("UPDATE @orders SET customer = 9 WHERE amount = 10");
    assertThat(Rows.work(warehouse.run(all()))).containsExactly("01-03 written missing");

    warehouse.query("UPDATE @orders SET customer = 8, amount = IF(amount = 20, 21, amount)");
    assertThat(causes(warehouse)).containsExactly("01-02 orders changed");
    warehouse.run(all());
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=21", "01-03=34");
  }

  @Tag("slow")
  @Test
  void aDimensionsRowConcernsThePartitionsThatHoldItsKey() {
    Warehouse warehouse =
        shop(Home.DELTA_BY_PATH)
            .sql(BY_COUNTRY)
            .set(
                "sources.crm { path = crm.csv, format = csv, schema = \"customer BIGINT, country STRING, phone STRING\" }")
            .set("tables.revenue.rolling = all")
            .asOf("2024-01-04");
    Consumer<String> crm =
        rows -> warehouse.write("crm.csv", "customer,country,phone\n" + rows.replace(' ', '\n'));
    crm.accept("1,DE,a 2,FR,b");
    warehouse.run(all());

    // More nights than versions are kept of the keys.
    for (int night = 0; night < 5; night++) {
      crm.accept("1,DE,%1$d 2,FR,b 1%1$d,NL,new".formatted(night));
      assertThat(warehouse.engine().status(List.of()).isUpToDate()).isTrue();
      assertThat(Rows.work(warehouse.run(Request.builder()))).isEmpty();
    }
    assertThat(folder.resolve("state/keys/revenue/crm").toFile().list()).hasSize(4);

    crm.accept("1,GB,moved 2,FR,b");
    assertThat(causes(warehouse)).containsExactly("01-01 crm changed", "01-03 crm changed");
    warehouse.run(all().stage().id("moved"));
    crm.accept("1,GB,moved 2,FR,b 7,US,unknown");
    assertThat(Rows.work(warehouse.engine().publish("moved"))).hasSize(2);
    crm.accept("1,GB,moved 2,FR,b 2,FR,twice 3,IT,late");
    assertThat(Rows.work(warehouse.run(Request.builder())))
        .containsExactly("01-02 written input-changed", "01-03 written input-changed");
    assertTrue(warehouse);

    // Keys that are not those of the digest on record prove nothing.
    Arrays.stream(folder.resolve("state/keys/revenue/crm").toFile().listFiles())
        .flatMap(
            version -> Arrays.stream(version.listFiles((dir, name) -> name.endsWith(".parquet"))))
        .forEach(file -> assertThat(file.delete()).isTrue());
    crm.accept("2,FR,b 2,FR,twice 3,IT,late");
    assertThat(causes(warehouse)).hasSize(3);
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(names = {"DELTA_BY_PATH", "ICEBERG"})
  void aRenamedColumnKeepsItsValuesWhereTheSourceIsGone(Home home) {
    Warehouse warehouse =
        Warehouse.withOrders(folder, home, "01-01=10", "01-02=20", "01-03=30").asOf("2024-01-04");
    warehouse.run(all());
    warehouse.query("DELETE FROM @orders WHERE day = '2024-01-01'");
    warehouse.addOrders("01-03=3");
    Request.Builder full = Request.builder().full();

    assertThatThrownBy(
            () -> warehouse.copy().sql(Warehouse.DOUBLED_SQL.replace("total", "takings")).run(full))
        .hasMessageContaining("2024-01-01 would be lost");
    warehouse.sql(Warehouse.REVENUE_SQL.replace("total", "takings")).run(full.id("rename"));
    assertThat(Rows.of(warehouse.query("SELECT day, takings FROM @revenue")))
        .containsExactly("01-01=10", "01-02=20", "01-03=33");
    assertThat(Rows.work(warehouse.run(all()))).containsExactly("01-01 expired");

    warehouse.engine().undo("rename");
    assertThat(Rows.of(warehouse.query("SELECT day, total FROM @revenue")))
        .contains("01-01=10", "01-02=20");
  }

  @Tag("slow")
  @Test
  void aRunningTotalIsOneCommitAndEndsAtADayThatFails() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-02=2", "01-03=4", "01-04=8", "01-05=16")
            .set(
                "tables.revenue { schema = \"day DATE, total BIGINT, trail STRING\", reads.revenue.before = 1d }");
    String sql =
        "SELECT :partition AS day, sum(amount) %s AS total, max(trail) || 'é' AS trail"
            + " FROM (SELECT amount, '' AS trail FROM orders UNION ALL SELECT total, trail FROM revenue)";
    warehouse.sql(sql.formatted("")).run(days("01-01", "01-05"));
    assertThat(warehouse.version("revenue")).isZero();
    assertThat(warehouse.rows("revenue"))
        .containsExactly(
            "01-01=1=é", "01-02=3=éé", "01-03=7=ééé", "01-04=15=éééé", "01-05=31=ééééé");
    assertThat(Rows.work(warehouse.run(days("01-01", "01-05")))).isEmpty();

    warehouse
        .sql(sql.formatted("+ 100"))
        .set(
            "tables.revenue.checks.sql.small = \"SELECT * FROM revenue WHERE total BETWEEN 300 AND 400\"");
    assertThat(Rows.work(warehouse.attempt(days("01-01", "01-05").continueOnFailure())))
        .extracting(line -> line.split(" ", -1)[1])
        .containsExactly("written", "written", "failed", "blocked", "blocked");
    assertThat(Rows.of(warehouse.query("SELECT total FROM @revenue")))
        .containsExactlyInAnyOrder("101", "203", "7", "15", "31");
  }

  @Tag("slow")
  @Test
  void aTableThatReadsItselfMayOutgrowTheDriver() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set(
                "tables.revenue { schema = \"day DATE, id BIGINT, total BIGINT\", reads.revenue.before = 2d }")
            .sql(
                "SELECT :partition AS day, id, sum(amount) AS total FROM (SELECT id, amount FROM orders, range(12000) UNION ALL SELECT id, total FROM revenue) GROUP BY id");
    warehouse.run(all());
    assertThat(Rows.of(warehouse.query("SELECT day, total, count(*) FROM @revenue GROUP BY 1, 2")))
        .containsExactly("01-01=10=12000", "01-02=30=12000", "01-03=70=12000");
  }

  private Warehouse shop(Home home) {
    Warehouse warehouse = new Warehouse(folder, home);
    warehouse.append(
        "orders",
        "SELECT CAST(day AS DATE) AS day, customer, amount FROM VALUES ('2024-01-01', 1, 10), ('2024-01-02', 2, 20), ('2024-01-03', 1, 30), ('2024-01-03', 3, 4) AS t(day, customer, amount)",
        "day");
    return warehouse
        .set("sources.orders { " + warehouse.key("orders") + ", time-column = day }")
        .set("tables.revenue { " + warehouse.key("revenue") + ", partition-column = day }");
  }

  @Tag("slow")
  @Test
  void aStarAndAListThatWereEqualPartWhenTheSourceGainsAColumn() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("tables.revenue.schema-changes = add-columns")
            .sql("SELECT * FROM orders");
    warehouse.run(all());
    assertThat(Rows.work(warehouse.sql("SELECT day, amount FROM orders").run(all()))).isEmpty();
    warehouse.query("ALTER TABLE @orders ADD COLUMN tax INT");
    warehouse.query("UPDATE @orders SET tax = 1");
    warehouse.run(all());

    warehouse.sql("SELECT * FROM orders").run(all());
    assertThat(Rows.of(warehouse.query("SELECT sum(tax) FROM @revenue"))).containsExactly("3");
    assertThat(Rows.work(warehouse.run(all()))).isEmpty();
  }

  @Tag("slow")
  @Test
  void aDayThatGainsAFixedKeyUnderTheStageIsPublishedWithIt() {
    Warehouse warehouse =
        shop(Home.DELTA_BY_PATH)
            .asOf("2024-01-04")
            .sql(BY_COUNTRY)
            .set(
                "sources.people { path = people.csv, format = csv, schema = \"customer BIGINT, country STRING\" }")
            .set("vars.home = DE")
            .set(
                "tables.crm { path = crm, grain = none, sql = \"SELECT customer, if(customer = 1, :home, country) AS country FROM people\" }");
    warehouse.write("people.csv", "customer,country\n1,DE\n2,FR\n");
    warehouse.run(all());
    warehouse.with("vars.home=GB").run(all().stage().id("fix"));
    warehouse.append(
        "orders", "SELECT DATE '2024-01-02' AS day, 1 AS customer, 5 AS amount", "day");
    warehouse.run(Request.builder());
    assertThat(warehouse.rows("revenue")).contains("01-02=DE=5");

    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("revenue"))
        .contains("01-02=GB=5")
        .noneMatch(row -> row.contains("DE"));
  }
}
