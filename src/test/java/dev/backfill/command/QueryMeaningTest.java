package dev.backfill.command;

import static dev.backfill.testing.Rows.errors;
import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the analysis of a query finds, as a user of whole commands meets it. */
@Tag("slow")
class QueryMeaningTest {
  @TempDir Path folder;

  @Test
  void aSevenDaySumIsRefusedUntilItsWindowIsStatedAndThenHoldsSevenDays() {
    Warehouse warehouse =
        Warehouse.withOrders(
                folder,
                IntStream.rangeClosed(1, 8)
                    .mapToObj(n -> "01-0" + n + "=10")
                    .toArray(String[]::new))
            .sql(
                "SELECT :partition AS day, sum(amount) AS total FROM orders WHERE day BETWEEN date_sub(:partition, 6) AND :partition");
    assertThatThrownBy(() -> warehouse.attempt(days("01-08", "01-08")))
        .hasMessageContaining("reads.orders { before = 6d }");
    assertThat(folder.resolve("revenue")).doesNotExist();

    warehouse.set("tables.revenue { reads.orders { before = 6d } }").run(days("01-08", "01-08"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-08=70");
  }

  @Test
  void planAndRunWarnOfANumberingThatRestartsAndStatingTheWindowRecomputesNothing() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .sql(
                "SELECT day, row_number() OVER (PARTITION BY amount ORDER BY day) AS n FROM orders");
    for (Result result :
        new Result[] {
          warehouse.plan(days("01-01", "01-02")), warehouse.run(days("01-01", "01-02"))
        }) {
      assertThat(result.notes()).singleElement().asString().contains("before = 0d");
    }
    Result stated =
        warehouse.set("tables.revenue.reads.orders.before = 0d").plan(days("01-01", "01-02"));
    assertThat(stated.notes()).isEmpty();
    assertThat(work(stated)).isEmpty();
  }

  @Test
  void aDayFromAnInputThatIsNotWidenedFailsThoughAnotherInputIs() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("sources.refunds { path = orders, time-column = day }")
            .set("tables.revenue.reads.refunds.after = 30d")
            .sql(
                "SELECT to_date(from_utc_timestamp(o.day, 'America/New_York')) AS day, sum(o.amount) AS total FROM orders o LEFT JOIN refunds r USING (amount) GROUP BY 1");
    Result result = warehouse.attempt(days("01-02", "01-02"));
    assertThat(result.status()).isEqualTo(Status.FAILED);
    assertThat(errors(result)).contains("1 row of another partition, 2024-01-01");
  }

  @Test
  void aChangeToASqlFunctionIsAChangeOfLogic() {
    assumeFalse(
        SharedSpark.session().version().startsWith("3."), "SQL functions came with Spark 4");
    Warehouse warehouse =
        Warehouse.threeDays(folder).sql("SELECT day, with_fee(amount) AS total FROM orders");
    warehouse.query("CREATE OR REPLACE FUNCTION with_fee(x INT) RETURNS INT RETURN x + 1");
    warehouse.run(days("01-01", "01-01"));
    assertThat(work(warehouse.plan(days("01-01", "01-01")))).isEmpty();

    warehouse.query("CREATE OR REPLACE FUNCTION with_fee(x INT) RETURNS INT RETURN x + 2");
    assertThat(work(warehouse.run(days("01-01", "01-01"))))
        .containsExactly("01-01 written logic-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=12");
  }

  @Test
  void planNamesARandomIvAndVerifyGivesItAsTheReason() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .sql(
                "SELECT day, aes_encrypt(string(amount), '0123456789abcdef') AS hidden FROM orders");
    assertThat(warehouse.plan(days("01-01", "01-01")).notes())
        .singleElement()
        .asString()
        .contains("aes_encrypt()");
    warehouse.run(days("01-01", "01-01"));
    assertThat(errors(warehouse.engine().verify(days("01-01", "01-01").build(), true, 0)))
        .contains("aes_encrypt(), which draws a random IV");
  }
}
