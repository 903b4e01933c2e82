package dev.backfill.service;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * One answer: which rows belong to a partition depends on the pipeline's zone alone, never on the
 * batch size.
 */
class CalendarTest {
  private static final String BY_DAY =
      "SELECT to_date(at) AS day, sum(amount) AS total FROM orders GROUP BY 1";

  @TempDir Path folder;

  static Warehouse timestamped(Path folder, String zone, String rows) {
    Warehouse warehouse =
        new Warehouse(folder)
            .set("time-zone = \"" + zone + "\"")
            .set("sources.orders { path = orders, time-column = at }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql(BY_DAY);
    warehouse.append("orders", rows);
    return warehouse;
  }

  @Test
  void daysWithAClockChangeHaveTheirOwnHoursAndTheRepeatedHourIsTwoPartitions() {
    Warehouse warehouse =
        timestamped(
            folder,
            "America/New_York",
            "SELECT explode(sequence(TIMESTAMP '2024-03-01T00:00:00Z', TIMESTAMP '2024-12-01T00:00:00Z', INTERVAL 1 HOUR)) AS at, 1 AS amount");
    Request.Builder request =
        Request.builder()
            .dates(
                "2024-03-09", "2024-03-10", "2024-03-11", "2024-11-02", "2024-11-03", "2024-11-04");
    warehouse.run(request);
    assertThat(warehouse.rows("revenue"))
        .containsExactly("03-09=24", "03-10=23", "03-11=24", "11-02=24", "11-03=25", "11-04=24");

    warehouse
        .set("tables.revenue { path = hourly, grain = hour, partition-column = hour }")
        .sql("SELECT date_trunc('HOUR', at) AS hour, sum(amount) AS total FROM orders GROUP BY 1");
    assertThat(work(warehouse.run(request)))
        .hasSize(144)
        .contains("11-03T01:00-04:00 written missing", "11-03T01:00-05:00 written missing");
    assertThat(
            Rows.of(
                warehouse.query(
                    "SELECT count(DISTINCT hour), min(total), max(total) FROM @hourly")))
        .containsExactly("144=1=1");

    warehouse.set("tables.revenue { path = text, partition-format = yyyyMMddHH }");
    assertThatThrownBy(() -> warehouse.plan(request))
        .hasMessageContaining("one value for two hours");
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(ints = {1, 7})
  void aDayEndsJustBeforeMidnight(int batchSize) {
    Warehouse warehouse =
        timestamped(
            folder,
            "UTC",
            "SELECT explode(CAST(array('2024-01-02 00:00:00', '2024-01-02 12:00:00', '2024-01-02 23:59:59.999999', '2024-01-03 00:00:00', NULL) AS ARRAY<TIMESTAMP>)) AS at, 1 AS amount");
    Result result = warehouse.run(days("01-02", "01-03").batchSize(batchSize));
    assertThat(warehouse.rows("revenue")).containsExactly("01-02=3", "01-03=1");
    assertThat(result.notes())
        .contains("orders: 1 row with a NULL time, which no partition reads.");
  }

  @Tag("slow")
  @Test
  void planProgressAndTableAgreeOnBothEndsOfARange() {
    Warehouse warehouse =
        timestamped(
            folder,
            "UTC",
            "SELECT explode(sequence(TIMESTAMP '2023-12-01T00:00:00Z', TIMESTAMP '2024-04-01T00:00:00Z', INTERVAL 1 DAY)) AS at, 1 AS amount");
    assertThat(work(warehouse.plan(days("01-01", "03-14")))).hasSize(74);
    assertThat(folder.resolve("state")).doesNotExist();
    warehouse.run(days("01-01", "03-14"));
    assertThat(warehouse.rows("revenue")).hasSize(74).startsWith("01-01=1").endsWith("03-14=1");
    assertThat(
            Rows.of(
                warehouse.query(
                    "SELECT count(*) FROM @state/progress WHERE status = 'success' AND table_name = 'revenue'")))
        .containsExactly("74");
    assertThat(work(warehouse.run(days("03-20", "03-20"))))
        .containsExactly("03-20 written missing");
  }

  @Test
  void aDayComputedWhileOpenIsComputedAgainAfterMidnight() {
    Warehouse warehouse = Warehouse.withOrders(folder, "01-05=5").asOf("2024-01-05T15");
    warehouse.run(days("01-05", "01-05"));
    assertThat(work(warehouse.asOf("2024-01-06").plan(Request.builder())))
        .containsExactly("01-05 pending was-open");
    warehouse.addOrders("01-05=7");
    warehouse.run(Request.builder());
    assertThat(warehouse.rows("revenue")).containsExactly("01-05=12");
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      delta   | date_format(d, 'dd.MM.yyyy') AS t          | t     | time-column = t, time-format = "dd.MM.yyyy" | to_date(t, 'dd.MM.yyyy')
      parquet | int(date_format(d, 'yyyyMMdd')) AS t       | t     | time-column = t, time-format = yyyyMMdd     | to_date(string(t), 'yyyyMMdd')
      parquet | year(d) AS y, month(d) AS m, day(d) AS dd  | y,m,dd | time-column = [y, m, dd]                   | make_date(y, m, dd)
      json    | d AS t                                     | t     | time-column = t, schema = "t DATE, amount INT" | t
      delta   | CAST(d AS TIMESTAMP_NTZ) AS t, 1 AS k      | k     | time-column = t                             | to_date(t)
      """)
  void everyFormOfTimeColumnCutsTheSameDays(
      String format, String columns, String folders, String settings, String day) {
    Warehouse warehouse =
        new Warehouse(folder)
            .set("time-zone = \"Asia/Kolkata\"")
            .set("sources.orders { path = orders, format = " + format + ", " + settings + " }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql("SELECT " + day + " AS day, sum(amount) AS total FROM orders GROUP BY 1");
    warehouse
        .query(
            "SELECT "
                + columns
                + ", day(d) AS amount FROM (SELECT explode(sequence(DATE '2024-01-30', DATE '2024-02-02')) AS d)")
        .write()
        .format(format)
        .partitionBy(folders.split(",", -1))
        .save(warehouse.path("orders"));
    warehouse.run(days("01-31", "02-01"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-31=31", "02-01=1");
    assertThat(work(warehouse.plan(days("01-31", "02-01")))).isEmpty();
  }
}
