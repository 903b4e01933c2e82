package dev.backfill.service;

import static dev.backfill.testing.Rows.errors;
import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sequences of scheduled runs. */
@Tag("slow")
class NightsTest {
  @TempDir Path folder;

  private static Result night(Warehouse warehouse, String time) {
    return warehouse.asOf("2024-" + time).attempt(Request.builder());
  }

  @Test
  void aDayThatRetentionHasBegunToEatKeepsItsRowsAndHoldsUpNoLoad() {
    Warehouse warehouse =
        CalendarTest.timestamped(
                folder,
                "UTC",
                "SELECT explode(sequence(TIMESTAMP '2024-01-01 00:00:00', TIMESTAMP '2024-01-03 23:00:00', INTERVAL 1 HOUR)) AS at, 10 AS amount")
            .set("sources.orders.retention = 3d");
    warehouse.asOf("2024-01-03").run(days("01-01", "01-02"));
    warehouse.query("DELETE FROM @orders WHERE at < '2024-01-01 06:00:00'");

    for (String rolling : List.of("3", "all")) {
      assertThat(night(warehouse.set("tables.revenue.rolling = " + rolling), "01-04T07").status())
          .isEqualTo(Status.SUCCEEDED);
      assertThat(warehouse.rows("revenue")).containsExactly("01-01=240", "01-02=240", "01-03=240");
    }
  }

  @Test
  void aRunningTotalDoesNotRestartFromAnUndoneLoad() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=100", "01-02=100", "01-03=100")
            .set(
                "tables.revenue { schema = \"day DATE, total BIGINT\", reads.revenue.before = 1d }")
            .sql(
                "SELECT :partition AS day, coalesce((SELECT sum(total) FROM revenue), 0) + sum(amount) AS total FROM orders");
    warehouse.asOf("2024-01-02").run(days("01-01", "01-01"));
    warehouse.engine().undo(night(warehouse, "01-03").id());

    Result blocked = night(warehouse, "01-04");
    assertThat(work(blocked)).containsExactly("01-03 blocked missing");
    assertThat(errors(blocked)).contains("run --table revenue --dates 2024-01-02");

    warehouse.run(days("01-02", "01-02").tables("revenue"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=100", "01-02=200", "01-03=300");
  }

  @Test
  void anOldDayThatKeepsFailingStopsNoLoadAndEachNightIsUndoneAlone() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-02=2", "01-03=3", "01-04=4")
            .set(
                "tables.revenue { rolling = all, checks.sql.small = \"SELECT * FROM revenue WHERE total > 50\" }");
    warehouse.asOf("2024-01-02").run(days("01-01", "01-01"));
    warehouse.addOrders("01-01=99");

    Result first = night(warehouse, "01-03");
    assertThat(work(first)).containsExactly("01-01 failed input-changed", "01-02 written missing");
    Result second = night(warehouse, "01-04");
    Result third = night(warehouse, "01-05");
    warehouse.engine().undo(third.id());

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=1", "01-02=2", "01-03=3");
    assertThat(
            Stream.of(first, second)
                .map(one -> warehouse.engine().describe(one.id()).backfill().state()))
        .containsExactly("unfinished", "finished");
  }

  @Test
  void aHolidayThatWasSelectedOnceIsAcceptedThoughItsWindowIsStillOpen() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-03=3")
            .set("sources.orders.arrives-within = 1h")
            .set("sources.refunds { path = orders, time-column = day }")
            .set("tables.revenue.reads.refunds.after = 30d")
            .sql(
                "SELECT o.day, sum(amount) AS total FROM orders o LEFT JOIN refunds r USING (amount) GROUP BY 1");
    warehouse.asOf("2024-01-03T02").run(days("01-01", "01-02"));

    assertThat(night(warehouse, "01-04T02").status()).isEqualTo(Status.SUCCEEDED);
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=1", "01-03=3");
  }

  @Test
  void aRequestThatIsCancelledWhileAnEarlierOneIsServedIsSkipped() {
    Warehouse warehouse = Warehouse.threeDays(folder).asOf("2024-01-04");
    warehouse.engine().request(days("01-01", "01-01").id("first").build());
    warehouse.engine().request(days("01-02", "01-02").id("second").build());
    AtStep cancel = new AtStep(Step.COMPUTED, 1, () -> warehouse.engine().cancel("second"));

    Result night = warehouse.copy().listener(cancel).run(Request.builder());

    assertThat(cancel.fired()).isTrue();
    assertThat(night.notes()).contains("The request second is cancelled by now, and is skipped.");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10");
  }

  @Test
  void aReaderOfAWholeTableGetsOnlyRealDaysWestOfGreenwich() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("time-zone = America/New_York")
            .set(
                "tables.most { path = most, grain = none, sql = \"SELECT max(amount) AS most FROM orders\" }")
            .sql(
                "SELECT :partition AS day, sum(amount) * 100 DIV (SELECT max(most) FROM most) AS total FROM orders");

    warehouse.asOf("2024-01-04").run(Request.builder().full());

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=33", "01-02=66", "01-03=100");
  }

  @Test
  void cleanTellsABackupsAgeByTheRealClock() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).sql(Warehouse.DOUBLED_SQL);
    warehouse.run(days("01-01", "01-01").id("fix"));

    assertThat(
            warehouse
                .asOf(LocalDate.now(ZoneOffset.UTC).plusDays(60).toString())
                .engine()
                .clean(Duration.ofDays(30)))
        .containsExactly("Nothing is that old.");
  }

  @Test
  void aWholeTableKeepsItsRowsWhenItsSourceLosesOldDays() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-02=2", "01-03=4")
            .set("tables.revenue.first-partition = 2024-01-03")
            .set(
                "tables.lifetime { path = lifetime, grain = none, sql = \"SELECT sum(amount) AS total FROM orders\" }");
    Request.Builder lifetime = Request.builder().tables("lifetime");
    warehouse.run(lifetime);
    warehouse.query("DELETE FROM @orders WHERE day = '2024-01-02'");
    assertThat(errors(warehouse.attempt(lifetime))).contains("orders had rows for 2024-01-02");
    warehouse.query("DELETE FROM @orders WHERE day < '2024-01-03'");

    assertThat(errors(warehouse.attempt(lifetime))).contains("orders had rows for 2024-01-01");
    assertThat(warehouse.rows("lifetime")).containsExactly("7");

    warehouse.set("tables.lifetime.allow-empty = true").run(lifetime);
    assertThat(warehouse.rows("lifetime")).containsExactly("4");
  }

  @Test
  void aFirstRunKeepsRowsThatAreOlderThanOneOfItsSourcesButNotThoseOfAQuietDay() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder);
    warehouse.append("fees", "SELECT DATE '2024-01-02' AS day, 1 AS amount", "day");
    List<String> before = warehouse.rows("revenue");
    warehouse
        .set("sources.fees { path = fees, time-column = day }")
        .sql(
            "SELECT day, sum(0 * amount) AS total FROM (SELECT day, amount FROM orders UNION ALL SELECT * FROM fees) GROUP BY 1");

    Result result = warehouse.attempt(days("01-01", "01-03").continueOnFailure());

    assertThat(errors(result)).contains("fees has no rows that old");
    assertThat(warehouse.rows("revenue")).containsExactly(before.get(0), "01-02=0", "01-03=0");
  }

  @Test
  void byDefaultANightTakesInRecentLateRowsButNoOlderOnesAndNoChangeOfADimension() {
    Warehouse warehouse = Warehouse.withOrders(folder, "01-01=1", "01-02=2", "01-08=8");
    warehouse.append("rates", "SELECT DATE '2024-01-01' AS since, 1 AS rate", "since");
    warehouse
        .set("sources.rates.path = rates")
        .sql("SELECT day, sum(amount * rate) AS total FROM orders, rates GROUP BY day");
    warehouse.asOf("2024-01-10").run(days("01-01", "01-09"));
    warehouse.addOrders("01-02=20", "01-09=9");

    assertThat(work(night(warehouse.copy().set("tables.revenue.rolling = 0"), "01-10T01")))
        .isEmpty();
    assertThat(work(night(warehouse, "01-10T02"))).containsExactly("01-09 written input-changed");
    warehouse.query("UPDATE @rates SET rate = 2");
    assertThat(work(night(warehouse, "01-10T03"))).isEmpty();
  }

  @Test
  void aRollupWaitsForDaysThatWereNeverBuiltButNotForQuietOnesOrThoseBeforeTheFirst() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-05=2", "01-06=4", "01-20=8")
            .set(Warehouse.MONTHLY)
            .asOf("2024-02-01");

    Result blocked = warehouse.attempt(days("01-20", "01-20"));
    assertThat(blocked.status()).isEqualTo(Status.FAILED);
    assertThat(errors(blocked))
        .contains(
            "2024-01-01, 2024-01-05..2024-01-06 of revenue",
            "run --table revenue --start 2024-01-01 --end 2024-01-06");
    assertThat(folder.resolve("monthly")).doesNotExist();

    warehouse
        .set("tables.revenue.first-partition = 2024-01-05")
        .run(days("01-05", "01-06").tables("revenue"));
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=14");
  }

  @Test
  void lateRowsComeInFromADatabaseThatCannotTellOfThem() throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:late");
        Statement sql = connection.createStatement()) {
      sql.execute(
          "CREATE TABLE orders AS SELECT DATEADD(DAY, x, DATE '2023-12-31') AS sold, x AS amount FROM SYSTEM_RANGE(1, 2)");
      Warehouse warehouse =
          new Warehouse(folder)
              .set(
                  "sources.orders { format = jdbc, table = orders, time-column = sold, options.url = \"jdbc:h2:mem:late\" }")
              .set("tables.revenue { path = revenue, partition-column = day }")
              .sql("SELECT sold AS day, sum(amount) AS total FROM orders GROUP BY 1");
      warehouse.asOf("2024-01-03").run(days("01-01", "01-02"));
      sql.execute("INSERT INTO orders VALUES (DATE '2024-01-02', 40)");

      assertThat(work(night(warehouse, "01-03T02"))).containsExactly("01-02 written input-changed");
      assertThat(warehouse.rows("revenue")).containsExactly("01-01=1", "01-02=42");

      sql.execute("DELETE FROM orders WHERE amount = 1");
      assertThat(work(night(warehouse, "01-03T03"))).containsExactly("01-01 expired input-changed");
      assertThat(work(night(warehouse, "01-03T04"))).isEmpty();
      assertThat(warehouse.engine().status(List.of()).isUpToDate()).isFalse();
    }
  }

  @Test
  void aLateRowBringsNoNewLogicIntoAClosedRollup() {
    Warehouse warehouse = Warehouse.withOrders(folder, "01-31=10").set(Warehouse.MONTHLY);
    warehouse.asOf("2024-02-01").run(days("01-31", "01-31"));
    warehouse
        .set(Warehouse.MONTHLY.replace("sum(total)", "sum(total) + 1000"))
        .addOrders("01-31=5");

    assertThat(night(warehouse, "02-01T02").notes())
        .anyMatch(note -> note.contains("built by other logic"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-31=15");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=10");
  }

  @Test
  void aDayPastAStatedRetentionIsNotComputedThoughNothingShowsALoss() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=10", "01-05=20").set("sources.orders.retention = 3d");
    warehouse.asOf("2024-01-02").run(days("01-01", "01-01"));

    warehouse.asOf("2024-01-06").sql(Warehouse.DOUBLED_SQL).run(days("01-01", "01-01"));

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10");
  }
}
