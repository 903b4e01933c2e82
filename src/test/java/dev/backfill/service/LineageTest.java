package dev.backfill.service;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Outcome;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.event.Step;
import dev.backfill.status.Overview;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.OpenedFiles;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LineageTest {
  static final String QUARTERLY =
      "tables.quarterly { path = quarterly, partition-column = quarter, grain = quarter, sql = \"SELECT trunc(month, 'QUARTER') AS quarter, sum(total) AS total FROM monthly GROUP BY 1\" }";

  @TempDir Path folder;

  @Tag("slow")
  @Test
  void aYearIsOneScanAndOneLateRowRedoesOneDayMonthAndQuarterFromThatDaysFilesAlone() {
    Warehouse warehouse =
        new Warehouse(folder)
            .set("sources.orders { path = orders, time-column = day }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql(Warehouse.REVENUE_SQL)
            .set(Warehouse.MONTHLY)
            .set(QUARTERLY);
    warehouse.append(
        "orders",
        "SELECT explode(sequence(DATE '2023-01-01', DATE '2023-12-31')) AS day, 1 AS amount",
        "day");
    Request.Builder year = Request.builder().range("2023-01-01", "2023-12-31");
    OpenedFiles opened = new OpenedFiles(warehouse, "orders");
    assertThat(warehouse.run(year).table("revenue").evaluation()).isEqualTo(Evaluation.SPAN);
    assertThat(opened.drainScans()).containsExactlyInAnyOrder(365L, 1L);
    assertThat(warehouse.version("revenue")).isZero();

    warehouse.append("orders", "SELECT DATE '2023-05-17' AS day, 100 AS amount", "day");
    Result result = warehouse.run(year);
    assertThat(opened.drainScans()).as("the query, and a count").containsExactly(2L, 2L);
    assertThat(List.of(work(result), work(result, "monthly"), work(result, "quarterly")))
        .containsExactly(
            List.of("2023-05-17 written input-changed"),
            List.of("2023-05-01 written input-changed"),
            List.of("2023-04-01 written input-changed"));
    assertThat(warehouse.rows("quarterly"))
        .containsExactly("2023-01-01=90", "2023-04-01=191", "2023-07-01=92", "2023-10-01=92");

    warehouse.query("OPTIMIZE @orders");
    opened.drainScans();
    assertThat(warehouse.run(year).tables())
        .hasSize(3)
        .allMatch(table -> table.count(Outcome.SKIPPED) == table.partitions().size());
    assertThat(opened.drainScans()).isEmpty();
    opened.close();
  }

  @Test
  void anUpstreamPartitionThatCameOutTheSameStopsTheCascade() {
    Warehouse warehouse = Warehouse.withOrders(folder, "01-31=1", "02-01=2").set(Warehouse.MONTHLY);
    warehouse.run(days("01-31", "02-01"));
    warehouse.addOrders("01-31=0", "02-01=5");
    Result result = warehouse.run(days("01-31", "02-01"));
    assertThat(work(result))
        .containsExactly("01-31 unchanged input-changed", "02-01 written input-changed");
    assertThat(work(result, "monthly")).containsExactly("02-01 written input-changed");
    assertThat(warehouse.engine().status(List.of()).tables())
        .flatMap(Overview.Coverage::cells)
        .hasSize(4)
        .allMatch(cell -> cell.standing() == Overview.Standing.DONE);
  }

  @Tag("slow")
  @Test
  void aCrashBetweenAnUpstreamCommitAndItsRollupIsFinishedByTheSameCommand() {
    Warehouse warehouse = Warehouse.threeDays(folder).set(Warehouse.MONTHLY);
    warehouse.run(days("01-01", "01-03"));
    warehouse.sql(Warehouse.DOUBLED_SQL);
    AtStep.kill(warehouse, Step.RECORDED, 1, engine -> engine.run(days("01-01", "01-03").build()));
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=60");
    assertThat(work(warehouse.run(days("01-01", "01-03")))).isEmpty();
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=120");
  }

  @Tag("slow")
  @Test
  void aDayClearedUpstreamIsNoExpiryForTheRollup() {
    Warehouse warehouse = Warehouse.threeDays(folder).set(Warehouse.MONTHLY);
    warehouse.run(days("01-01", "01-03"));
    warehouse
        .sql("SELECT day, sum(amount) AS total FROM orders WHERE amount != 20 GROUP BY day")
        .run(days("01-01", "01-03"));
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=40");
  }

  @Tag("slow")
  @Test
  void aRunningBalanceRunsOldestFirstAndCarriesAChangeForward() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set(
                "tables.revenue { schema = \"day DATE, total BIGINT\", reads.revenue.before = 1d }")
            .sql(
                "SELECT :partition AS day, coalesce((SELECT sum(total) FROM revenue), 0) + sum(amount) AS total FROM orders");
    warehouse.run(days("01-01", "01-03").newestFirst());
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=30", "01-03=60");
    warehouse.addOrders("01-02=1");
    assertThat(work(warehouse.run(days("01-02", "01-02"))))
        .containsExactly("01-02 written input-changed", "01-03 written input-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=31", "01-03=61");
  }
}
