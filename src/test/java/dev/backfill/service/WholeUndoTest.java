package dev.backfill.service;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Home;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** After an undo, the tables are as if that backfill had never run, with later loads kept. */
@Tag("slow")
class WholeUndoTest {
  private static final String RUNNING =
      "tables.running { path = running, partition-column = day, schema = \"day DATE, total BIGINT\", reads { running.before = 1d, revenue = partition }, sql = \"SELECT :partition AS day, sum(total) AS total FROM (SELECT total FROM running UNION ALL SELECT total FROM revenue)\" }";

  @TempDir Path folder;

  private static Result night(Warehouse warehouse, String day) {
    return warehouse.asOf("2024-" + day).run(Request.builder());
  }

  @Test
  void whatHasBuiltOnTheUndoneRowsIsRecomputedAndComesBackWithThem() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=100", "01-02=100", "01-03=100")
            .set(RUNNING)
            .asOf("2024-01-03");
    warehouse.run(days("01-01", "01-02"));
    warehouse
        .sql("SELECT day, sum(amount * IF(day(day) = 2, 10, 1)) AS total FROM orders GROUP BY day")
        .run(days("01-02", "01-02").id("fix"));
    night(warehouse, "01-04");

    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("running")).containsExactly("01-01=100", "01-02=200", "01-03=300");

    warehouse.engine().undo("undo-fix");
    assertThat(warehouse.rows("running")).containsExactly("01-01=100", "01-02=1100", "01-03=1200");
  }

  @Test
  void laterLoadsAreRecomputedWithTheOldQueriesViewsAndVarsThoughTheFileIsNotReverted() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set(Warehouse.MONTHLY)
            .set("vars.factor = 1, views.paid.sql = \"SELECT * FROM orders\"")
            .sql("SELECT day, sum(amount * :factor) AS total FROM paid GROUP BY day")
            .asOf("2024-01-03");
    warehouse.run(days("01-01", "01-02"));
    warehouse
        .set("vars.factor = 2, views.paid.sql = \"SELECT * FROM orders WHERE amount > 1\"")
        .set(Warehouse.MONTHLY.replace("sum(total)", "sum(total) + 1000"))
        .run(days("01-01", "01-02").id("fix"));
    warehouse.addOrders("01-02=1", "01-02=5");
    night(warehouse, "01-04");

    warehouse.engine().undo("fix");

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=26", "01-03=60");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=96");
  }

  @Test
  void whereTheOldLogicCannotBeHadItIsRefusedUnlessForced() {
    Warehouse warehouse = Warehouse.threeDays(folder).asOf("2024-01-04");
    warehouse.run(days("01-01", "01-03"));
    warehouse
        .set("sources.orders.schema = \"day DATE, amount BIGINT\"")
        .sql(Warehouse.DOUBLED_SQL)
        .run(days("01-01", "01-03").id("fix"));
    warehouse.addOrders("01-02=5");
    night(warehouse, "01-04");

    assertThatThrownBy(() -> warehouse.engine().undo("fix"))
        .hasMessageContainingAll("2024-01-02 of revenue", "cannot be computed again", "--force");
    warehouse.engine().undo("fix", true, null);
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=30");
  }

  @ParameterizedTest
  @EnumSource(names = {"DELTA_BY_PATH", "ICEBERG"})
  void aColumnThatWasAddedGoesAgainAndTheOldQueryLoads(Home home) {
    Warehouse warehouse =
        Warehouse.withOrders(folder, home, "01-01=10", "01-02=20", "01-03=30", "01-04=40")
            .set("tables.revenue.schema-changes = add-columns")
            .asOf("2024-01-03");
    warehouse.run(days("01-01", "01-02"));
    warehouse
        .sql("SELECT day, sum(amount) AS total, count(*) AS n FROM orders GROUP BY day")
        .run(days("01-02", "01-02").id("fix"));
    night(warehouse, "01-04");

    warehouse.sql(Warehouse.REVENUE_SQL).engine().undo("fix");

    assertThat(work(night(warehouse, "01-05"))).containsExactly("01-04 written missing");
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10", "01-02=20", "01-03=30", "01-04=40");
    assertThat(work(warehouse.plan(days("01-01", "01-01"))))
        .as("a day that was only carried")
        .isEmpty();
  }

  @Test
  void aColumnThatAnotherBackfillHasFilledStays() {
    Warehouse warehouse =
        Warehouse.threeDaysAdopted(folder)
            .set("tables.revenue.schema-changes = add-columns")
            .sql("SELECT day, sum(amount) AS total, count(*) AS n FROM orders GROUP BY day");
    warehouse.run(days("01-01", "01-01").id("fix"));
    warehouse.run(days("01-02", "01-02"));

    assertThat(warehouse.engine().undo("fix").notes())
        .anyMatch(note -> note.contains("keeps the column n"));
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10=null", "01-02=20=1", "01-03=30=null");
  }

  @ParameterizedTest
  @EnumSource(names = {"DELTA_BY_PATH", "ICEBERG"})
  void renamingOrWideningAColumnDoesNotEndAnUndo(Home home) {
    String query =
        "SELECT day, amount * %1$d AS total, amount AS units, named_struct('id', amount * %1$d) AS shop FROM orders";
    Warehouse warehouse = Warehouse.withOrders(folder, home, "01-01=10", "01-02=20");
    warehouse.sql(query.formatted(1)).run(days("01-01", "01-02"));
    warehouse.sql(query.formatted(2)).run(days("01-01", "01-02").id("fix"));
    if (home != Home.ICEBERG) {
      warehouse.query(
          "ALTER TABLE @revenue SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true')");
    }
    for (String change :
        List.of(
            "RENAME COLUMN total TO net",
            "RENAME COLUMN day TO sold",
            "ALTER COLUMN units TYPE BIGINT",
            "ADD COLUMN shop.city STRING")) {
      warehouse.query("ALTER TABLE @revenue " + change);
    }
    warehouse.set("tables.revenue.partition-column = sold");

    warehouse.query("UPDATE @revenue SET shop.city = 'Ulm' WHERE units = 20");
    assertThatThrownBy(() -> warehouse.engine().undo("fix"))
        .hasMessageContaining("2024-01-02 of revenue were rewritten since");
    warehouse.query("UPDATE @revenue SET shop.city = NULL");
    warehouse.engine().undo("fix");

    assertThat(Rows.of(warehouse.query("SELECT sold, net, units, shop.id FROM @revenue")))
        .containsExactly("01-01=10=10=10", "01-02=20=20=20");
  }

  @Test
  void anUndoThatDiesAfterTheColumnsWentBackStillKeepsLateRows() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("tables.revenue.schema-changes = add-columns")
            .asOf("2024-01-04");
    warehouse.run(days("01-01", "01-03"));
    warehouse
        .sql("SELECT day, sum(amount * 2) AS total, count(*) AS n FROM orders GROUP BY day")
        .run(days("01-01", "01-03").id("fix"));
    warehouse.addOrders("01-02=5");
    night(warehouse, "01-04");

    AtStep.kill(warehouse, Step.RECORDED, 1, operator -> operator.undo("fix"));
    warehouse.engine().undo("fix");

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=25", "01-03=30");
  }

  @Test
  void aRollupIsNotPutBackWithoutWhatWasLoadedBelowItSince() {
    Warehouse warehouse = Warehouse.threeDays(folder).set(Warehouse.MONTHLY).asOf("2024-02-02");
    warehouse.run(days("01-01", "01-03"));
    warehouse.copy().sql(Warehouse.DOUBLED_SQL).run(days("01-01", "01-01").id("fix"));
    warehouse.addOrders("01-02=5");
    warehouse.run(days("01-02", "01-02").tables("revenue").noDownstream());

    warehouse.engine().undo("fix");

    assertThat(warehouse.rows("monthly")).containsExactly("01-01=65");
  }

  @Test
  void aDayWithLaterLoadsIsNotRecomputedFromAnExpiredSource() {
    Warehouse warehouse = Warehouse.withOrders(folder, "01-01=10", "01-02=20").asOf("2024-01-03");
    warehouse.run(days("01-01", "01-02"));
    warehouse.sql(Warehouse.DOUBLED_SQL).run(days("01-01", "01-02").id("fix"));
    warehouse.addOrders("01-01=5");
    night(warehouse, "01-03");
    warehouse.query("DELETE FROM @orders WHERE day = '2024-01-01'");

    assertThatThrownBy(() -> warehouse.engine().undo("fix"))
        .hasMessageContainingAll("had rows for 2024-01-01 and now has none", "--force");
  }

  @Test
  void aRunningTotalThatBuiltOnAnUndoneLoadStaysUntilThatIsBack() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=100", "01-02=100", "01-03=100")
            .set(RUNNING)
            .asOf("2024-01-02");
    warehouse.run(days("01-01", "01-01"));
    String second = night(warehouse, "01-03").id();
    night(warehouse, "01-04");

    warehouse.engine().undo(second);

    assertThat(warehouse.rows("running")).containsExactly("01-01=100", "01-03=300");
  }
}
