package dev.backfill.service;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.DOUBLED_SQL;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Outcome;
import dev.backfill.api.Request;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Done means true: a partition is skipped only while its logic, inputs and stored rows are those
 * recorded.
 */
class ChangeDetectionTest {
  @TempDir Path folder;

  private static List<String> stale(Warehouse warehouse) {
    return work(warehouse.plan(days("01-01", "01-03")));
  }

  @Test
  void gapsAreFilledAndARerunMakesNoCommitAnywhere() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-02=2", "01-03=3", "01-04=4", "01-05=5");
    warehouse.run(Request.builder().dates("2024-01-03", "2024-01-05"));
    assertThat(work(warehouse.run(days("01-01", "01-05"))))
        .containsExactly("01-01 written missing", "01-02 written missing", "01-04 written missing");
    List<Long> versions =
        List.of(warehouse.version("revenue"), warehouse.version("state/progress"));
    assertThat(warehouse.run(days("01-01", "01-05")).table("revenue").count(Outcome.SKIPPED))
        .isEqualTo(5);
    assertThat(List.of(warehouse.version("revenue"), warehouse.version("state/progress")))
        .isEqualTo(versions);
  }

  @Tag("slow")
  @Test
  void changedSqlOrVarsRedoFinishedDaysButLayoutAndCommentsDoNot() {
    Warehouse warehouse = Warehouse.threeDays(folder).set("vars { times = 2, unused = 1 }");
    warehouse.run(days("01-01", "01-01"));
    warehouse.sql("SELECT day, sum(amount * :times) AS total FROM orders GROUP BY day");
    assertThat(work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly(
            "01-01 written logic-changed", "01-02 written missing", "01-03 written missing");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=40", "01-03=60");
    assertThat(
            stale(
                warehouse
                    .set("vars.unused = 2")
                    .sql(
                        "-- why\nSELECT day,\n  sum(amount * :times) AS total\nFROM orders GROUP BY day;")))
        .isEmpty();
    assertThat(stale(warehouse.set("vars.times = 3")))
        .hasSize(3)
        .isNotEmpty()
        .allMatch(line -> line.endsWith("logic-changed"));
  }

  @Tag("slow")
  @Test
  void everyKindOfSourceEditNamesItsDayAndCompactionNamesNone() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=10", "01-02=20", "01-02=21", "01-02=22", "01-03=30");
    warehouse.query(
        "ALTER TABLE @orders SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')");
    warehouse.addOrders("01-01=1");
    warehouse.run(days("01-01", "01-03"));
    long before = warehouse.version("orders");
    warehouse.query("OPTIMIZE @orders");
    assertThat(warehouse.version("orders")).isGreaterThan(before);
    warehouse.query("INSERT INTO @orders VALUES (NULL, 7)");
    assertThat(stale(warehouse)).isEmpty();
    for (String edit :
        List.of(
            "DELETE FROM @orders WHERE amount = 21",
            "UPDATE @orders SET amount = 23 WHERE amount = 22",
            "MERGE INTO @orders o USING (SELECT 20 AS amount) s ON o.amount = s.amount WHEN MATCHED THEN UPDATE SET amount = 24",
            "INSERT INTO @orders REPLACE WHERE day = '2024-01-02' VALUES (DATE '2024-01-02', 25)",
            "RESTORE TABLE @orders TO VERSION AS OF " + (before + 2))) {
      warehouse.query(edit);
      assertThat(work(warehouse.run(days("01-01", "01-03"))))
          .as(edit)
          .containsExactly("01-02 written input-changed");
    }
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=11", "01-02=63", "01-03=30");
  }

  @Tag("slow")
  @Test
  void aRecreatedSourceOrACleanedLogMeansLookAgain() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    warehouse.run(days("01-01", "01-03"));
    warehouse.drop("orders");
    warehouse.addOrders("01-01=10", "01-02=21", "01-03=30");
    assertThat(work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly(
            "01-01 unchanged input-changed",
            "01-02 written input-changed",
            "01-03 unchanged input-changed");

    warehouse.query("ALTER TABLE @orders SET TBLPROPERTIES ('delta.checkpointInterval' = '1')");
    warehouse.addOrders("01-03=1");
    warehouse.addOrders("02-01=1");
    IntStream.rangeClosed(0, 2)
        .forEach(version -> warehouse.drop("orders/_delta_log/%020d.json".formatted(version)));
    assertThat(stale(warehouse)).contains("01-03 pending input-changed");
  }

  @Tag("slow")
  @Test
  void aTableThatWasDroppedRestoredOrAppendedToIsRebuilt() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).sql(DOUBLED_SQL);
    warehouse.run(days("01-01", "01-03"));
    warehouse.query("RESTORE TABLE @revenue TO VERSION AS OF 0");
    assertThat(work(warehouse.run(days("01-01", "01-03"))))
        .hasSize(3)
        .isNotEmpty()
        .allMatch(line -> line.endsWith("written target-changed"));
    warehouse.append("revenue", Warehouse.totals("01-02=1"), "day");
    assertThat(stale(warehouse)).containsExactly("01-02 pending target-changed");
    warehouse.drop("revenue");
    assertThat(stale(warehouse)).hasSize(3);
    warehouse.append("revenue", Warehouse.totals("01-01=20"), "day");
    assertThat(work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly("01-02 written target-changed", "01-03 written target-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=40", "01-03=60");
  }

  @Test
  void digestsNarrowAChangeToOneBigFileDownToItsDay() {
    Warehouse warehouse =
        new Warehouse(folder)
            .set(
                "sources.orders { path = orders.csv, format = csv, time-column = day, schema = \"day DATE, amount INT\" }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql(Warehouse.REVENUE_SQL);
    warehouse.write("orders.csv", "day,amount\n2024-01-01,10\n2024-01-02,20\n");
    warehouse.run(days("01-01", "01-03"));
    warehouse.write("orders.csv", "day,amount\n2024-01-02,20\n2024-01-01,10\n2024-01-02,1\n");
    assertThat(work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly("01-02 written input-changed");
    assertThat(
            Rows.of(
                warehouse.query(
                    "SELECT partition FROM @state/progress WHERE status = 'confirmed'")))
        .containsExactly("01-01", "01-03");
  }

  @Tag("slow")
  @Test
  void aNewExchangeRateLeavesThePastAloneAndAChangedDimensionDoesNot() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("sources { rates { path = rates, time-column = since }, fees.path = fees }")
            .set("tables.revenue.reads.rates.before = all")
            .sql(
                "SELECT day, amount * (SELECT max_by(rate, since) FROM rates) + (SELECT sum(fee) FROM fees) AS total FROM orders");
    warehouse.append("rates", "SELECT DATE '2023-12-01' AS since, 2 AS rate");
    warehouse.append("fees", "SELECT 1 AS fee");
    warehouse.run(days("01-01", "01-03"));
    warehouse.query(
        "INSERT OVERWRITE @rates VALUES (DATE '2023-12-01', 2), (DATE '2024-01-03', 3)");
    warehouse.query("INSERT OVERWRITE @fees VALUES (1)");
    assertThat(work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly("01-03 written input-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=21", "01-02=41", "01-03=91");
    warehouse.append("fees", "SELECT 1 AS fee");
    assertThat(stale(warehouse)).hasSize(3);
  }

  @Test
  void aRowThatArrivesDuringTheRunIsNotTakenAsRead() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    AtStep late = new AtStep(Step.CLAIMED, 1, () -> warehouse.addOrders("01-02=1"));
    warehouse.copy().listener(late).run(days("01-01", "01-03"));
    assertThat(late.fired()).isTrue();
    assertThat(warehouse.rows("revenue")).contains("01-02=20");
    assertThat(stale(warehouse)).containsExactly("01-02 pending input-changed");
  }

  @Tag("slow")
  @Test
  void affectedByAndFullSelectFromTheData() {
    Warehouse warehouse = Warehouse.threeDays(folder).asOf("2024-01-05");
    assertThat(
            work(
                warehouse.plan(
                    Request.builder().affectedBy("orders: amount > 15").exclude("2024-01-03"))))
        .containsExactly("01-02 pending missing");
    assertThat(work(warehouse.plan(Request.builder().full())))
        .hasSize(4)
        .startsWith("01-01 pending missing");
    assertThatThrownBy(() -> warehouse.plan(Request.builder().affectedBy("orders: nope = 1")))
        .hasMessageContaining("its columns: day, amount");
  }
}
