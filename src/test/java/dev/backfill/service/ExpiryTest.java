package dev.backfill.service;

import static dev.backfill.testing.Rows.errors;
import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Event;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A source that deletes its old rows. {@code SimulatedYearTest} tries many more orders. */
class ExpiryTest {
  @TempDir Path folder;
  private final List<String> told = new ArrayList<>();

  private Result night(Warehouse warehouse, String time) {
    return warehouse
        .asOf("2024-" + time)
        .listener(
            event -> {
              if (event instanceof Event.Ended ended) {
                ended.result().notes().stream()
                    .filter(note -> note.contains("has expired"))
                    .forEach(told::add);
              }
            })
        .attempt(Request.builder());
  }

  private static Map<Reason, List<String>> gaps(Warehouse warehouse) {
    return warehouse.engine().status(List.of()).asStatus().tables().get(0).gaps();
  }

  @Test
  void aDayThatIsPartlyDeletedKeepsItsRowsIsToldOnceAndHoldsUpNoLoad() {
    Warehouse warehouse =
        CalendarTest.timestamped(
                folder,
                "UTC",
                "SELECT explode(sequence(TIMESTAMP '2024-01-01 00:00:00', TIMESTAMP '2024-01-04 23:00:00', INTERVAL 1 HOUR)) AS at, 10 AS amount")
            .set("tables.revenue.rolling = all");
    warehouse.asOf("2024-01-04").run(days("01-01", "01-03"));

    warehouse.query("DELETE FROM @orders WHERE at < '2024-01-01 06:00:00'");
    assertThat(work(night(warehouse, "01-04T07"))).containsExactly("01-01 expired");
    assertThat(work(night(warehouse, "01-04T08"))).isEmpty();
    warehouse.query("DELETE FROM @orders WHERE at < '2024-01-02 06:00:00'");
    Result night = night(warehouse, "01-05T07");

    assertThat(night.status()).isEqualTo(Status.SUCCEEDED);
    assertThat(work(night)).containsExactly("01-02 expired", "01-04 written missing");
    assertThat(told).hasSize(2);
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=240", "01-02=240", "01-03=240", "01-04=240");
    assertThat(gaps(warehouse))
        .isEqualTo(Map.of(Reason.EXPIRED, List.of("2024-01-01", "2024-01-02")));
    assertThat(gaps(warehouse.copy().set("sources.orders.retention = 3d"))).isEmpty();
  }

  @Tag("slow")
  @Test
  void aFixLeavesExpiredDaysUntilTheLossIsAcceptedOrTheSourceRestored() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-02=2", "01-02=4", "01-03=8").asOf("2024-01-04");
    warehouse.run(days("01-01", "01-03"));
    warehouse.query("DELETE FROM @orders WHERE amount < 4");

    assertThat(
            work(
                warehouse.sql(Warehouse.DOUBLED_SQL).run(days("01-01", "01-03").stage().id("fix"))))
        .containsExactly("01-01 expired", "01-02 expired", "01-03 staged logic-changed");
    warehouse.query("DELETE FROM @orders WHERE amount = 8");
    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("revenue"))
        .as("what was staged in time")
        .containsExactly("01-01=1", "01-02=6", "01-03=16");

    warehouse.addOrders("01-01=1");
    assertThat(work(warehouse.run(days("01-01", "01-01"))))
        .containsExactly("01-01 written logic-changed");
    warehouse.run(days("01-03", "01-03").allowEmpty());
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=2", "01-02=6");
  }

  @Tag("slow")
  @Test
  void aCorrectionThatDeletesRowsOfEveryDayIsNoExpiry() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-01=99", "01-02=2", "01-02=99")
            .asOf("2024-01-03");
    warehouse.run(days("01-01", "01-02"));
    warehouse.query("DELETE FROM @orders WHERE amount = 99");

    night(warehouse, "01-03");

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=1", "01-02=2");
  }

  @Tag("slow")
  @Test
  void aLandingFolderLoadsEachNightButADayThatWasMissedIsNotCalledEmpty() {
    Warehouse warehouse = Warehouse.withOrders(folder, "01-01=1").asOf("2024-01-02");
    warehouse.run(days("01-01", "01-01"));
    warehouse.query("UPDATE @orders SET day = '2024-01-02'");
    assertThat(work(night(warehouse, "01-03T02")))
        .containsExactly("01-01 expired", "01-02 written missing");

    warehouse.query("UPDATE @orders SET day = '2024-01-04'");
    assertThat(work(night(warehouse, "01-05T02")))
        .containsExactly("01-02 expired", "01-03 failed missing", "01-04 written missing");
  }

  @Tag("slow")
  @Test
  void anEmptyDimensionNeitherReplacesRowsNorMakesAnEmptyDay() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder);
    warehouse.append("rates", "SELECT 1 AS rate WHERE false");
    warehouse
        .set("sources.rates.path = rates")
        .sql("SELECT day, sum(amount * rate) AS total FROM orders, rates GROUP BY day");
    assertThat(errors(warehouse.attempt(days("01-01", "01-03")))).contains("rates has no rows");

    warehouse.query("INSERT INTO @rates VALUES (1)");
    warehouse.run(days("01-01", "01-03"));
    warehouse.query("DELETE FROM @rates");
    warehouse.addOrders("01-04=40");

    assertThat(errors(night(warehouse, "01-05T02")))
        .contains("2024-01-04", "rates had rows and now has none");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=30");
  }

  @Tag("slow")
  @Test
  void aMonthIsNotBuiltFromWhatIsLeftOfIt() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-10=1", "02-01=2", "02-20=4")
            .asOf("2024-02-01")
            .set("tables.revenue.grain = month")
            .sql("SELECT trunc(day, 'MM') AS day, sum(amount) AS total FROM orders GROUP BY 1");
    warehouse.run(days("01-01", "01-31"));
    warehouse.query("DELETE FROM @orders WHERE day < '2024-02-15'");

    assertThat(work(night(warehouse, "03-01T02")))
        .containsExactly("01-01 expired", "02-01 failed missing");
    assertThatThrownBy(() -> night(warehouse.set("sources.orders.retention = 14d"), "03-01T03"))
        .hasMessageContaining("would be gone before its last are in");
  }

  @Tag("slow")
  @Test
  void aFirstRunKeepsAnotherJobsRowsWhereTheSourceStartsInsideTheirDay() {
    Warehouse warehouse =
        CalendarTest.timestamped(
            folder,
            "UTC",
            "SELECT explode(sequence(TIMESTAMP '2024-01-02 06:00:00', TIMESTAMP '2024-01-03 23:00:00', INTERVAL 1 HOUR)) AS at, 10 AS amount");
    warehouse.append("revenue", Warehouse.totals("01-01=240", "01-02=240", "01-03=1"), "day");

    assertThat(work(warehouse.attempt(days("01-02", "01-03").continueOnFailure())))
        .containsExactly("01-02 failed missing", "01-03 written missing");
  }

  @Tag("slow")
  @Test
  void rowsThatComeLateForDeletedDaysDoNotReplaceThem() {
    Warehouse warehouse = Warehouse.withOrders(folder, "01-01=0").asOf("2024-01-05");
    warehouse.append(
        "orders",
        "SELECT date_add(DATE '2024-01-01', int(id % 4)) AS day, 1 AS amount FROM range(80)",
        "day");
    warehouse.run(days("01-01", "01-04"));
    warehouse.query("DELETE FROM @orders WHERE day < '2024-01-04'");
    warehouse.addOrders("01-03=7");
    warehouse.addOrders("01-02=7");

    warehouse.run(days("01-03", "01-03"));

    assertThat(warehouse.rows("revenue")).contains("01-03=20");

    // Once the expiry is on record, no number of late rows ends it.
    warehouse.run(days("01-01", "01-02"));
    warehouse.addOrders("01-02=1", "01-02=1", "01-02=1", "01-03=1");
    warehouse.run(days("01-03", "01-03"));

    assertThat(warehouse.rows("revenue")).contains("01-03=20");
  }

  @Tag("slow")
  @Test
  void anHourThatACorrectionEmptiesHasNotExpiredButThoseThatAPurgeDoesHave() {
    Warehouse warehouse =
        CalendarTest.timestamped(
                folder,
                "UTC",
                "SELECT explode(sequence(TIMESTAMP '2024-01-01 00:00:00', TIMESTAMP '2024-01-01 05:00:00', INTERVAL 1 HOUR)) AS at, 10 AS amount")
            .set("tables.revenue.grain = hour")
            .sql(
                "SELECT date_trunc('HOUR', at) AS day, sum(amount) AS total FROM orders GROUP BY 1")
            .asOf("2024-01-01T06");
    warehouse.run(Request.builder().full());
    warehouse.query("DELETE FROM @orders WHERE hour(at) IN (0, 1, 4)");

    assertThat(work(night(warehouse, "01-01T06")))
        .containsExactly(
            "01-01T00:00Z expired", "01-01T01:00Z expired", "01-01T04:00Z cleared input-changed");
  }

  @Tag("slow")
  @Test
  void aYoungerSourceThatJoinsTheQueryIsNoExpiry() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    warehouse.run(days("01-01", "01-03"));
    warehouse.append("fees", "SELECT DATE '2024-01-03' AS day, 1 AS amount", "day");

    warehouse
        .set("sources.fees { path = fees, time-column = day }")
        .sql(
            "SELECT day, sum(2 * amount) AS total FROM (SELECT day, amount FROM orders UNION ALL SELECT * FROM fees) GROUP BY 1")
        .run(days("01-01", "01-03"));

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=40", "01-03=62");
  }
}
