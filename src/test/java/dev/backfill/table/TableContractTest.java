package dev.backfill.table;

import static dev.backfill.testing.Warehouse.DOUBLED_SQL;
import static dev.backfill.testing.Warehouse.days;
import static dev.backfill.testing.Warehouse.totals;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.GovernedFileSystem;
import dev.backfill.testing.Home;
import dev.backfill.testing.Lake;
import dev.backfill.testing.Race;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Upkeep;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The promises of docs/concepts/guarantees.md, for each way in which a table can be kept. */
@Tag("slow")
@ParameterizedClass
@EnumSource(Home.class)
class TableContractTest {
  @Parameter Home home;
  @TempDir Path folder;
  private Warehouse warehouse;

  @BeforeEach
  void threeDays() {

    warehouse =
        Warehouse.withOrders(folder, home, "01-01=10", "01-02=20", "01-03=30").asOf("2024-01-05");
  }

  @AfterEach
  void nothingWentByPathThatMayNot() {
    assertThat(GovernedFileSystem.deniedIn(folder.toString())).isEmpty();
  }

  @Test
  void doneMeansTrue() {
    warehouse.run(days("01-01", "01-03").batchSize(2));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=30");
    long built = warehouse.version("revenue");
    assertThat(Rows.work(warehouse.run(days("01-01", "01-03")))).isEmpty();
    assertThat(warehouse.version("revenue")).isEqualTo(built);

    warehouse.addOrders("01-02=5");
    warehouse.query("UPDATE @revenue SET total = 0 WHERE day = '2024-01-03'");
    assertThat(Rows.work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly("01-02 written input-changed", "01-03 written target-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=25", "01-03=30");
  }

  @Test
  void nothingElseMovesAndUndoOutlivesTheHistory() {
    warehouse.query(
        "CREATE TABLE @revenue USING %s COMMENT 'in euros' TBLPROPERTIES (team = 'finance') AS SELECT /*+ COALESCE(1) */ * FROM (%s UNION ALL SELECT NULL, 9)"
            .formatted(
                home.provider(), totals("01-01=1", "01-02=2", "01-03=3", "01-04=4", "01-05=5")));
    List<String> before = warehouse.rows("revenue");

    warehouse.run(days("01-02", "01-04").id("fix").allowEmpty());
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=1", "01-02=20", "01-03=30", "01-05=5", "null=9");
    assertThat(Rows.of(warehouse.query("DESCRIBE TABLE EXTENDED @revenue")).toString())
        .contains("in euros", "team=finance");

    Upkeep.dropOldFiles(warehouse, home, "revenue");
    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("revenue")).isEqualTo(before);
  }

  @Test
  void aFailedCheckAndAStageLeaveTheTableAndPublishingIsOneCommit() {
    warehouse.append("revenue", totals("01-01=1", "01-02=2", "01-03=3"), "day");
    long before = warehouse.version("revenue");
    assertThat(
            warehouse
                .copy()
                .set("tables.revenue.checks.min-rows = 2")
                .attempt(days("01-01", "01-03"))
                .status())
        .isNotEqualTo(Status.SUCCEEDED);
    warehouse.run(days("01-01", "01-03").id("fix").stage().batchSize(2));
    assertThat(warehouse.version("revenue")).isEqualTo(before);

    int commits = commits();
    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=30");
    assertThat(commits()).isEqualTo(commits + 1);
  }

  @Test
  void aCommitWhoseDriverDiedIsFoundByItsToken() {
    warehouse.append("revenue", totals("01-01=1", "01-02=2"), "day");
    int commits = commits();
    AtStep.kill(
        warehouse,
        Step.COMMITTED,
        1,
        engine -> engine.run(days("01-01", "01-02").id("fix").build()));
    warehouse.engine().resume("fix");
    assertThat(commits()).isEqualTo(commits + 1);

    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=1", "01-02=2");
  }

  @Test
  void aRivalsRowIsNeverRemovedUnseen() {
    warehouse.append("revenue", totals("01-01=1", "01-02=2", "01-03=3"), "day");
    AtStep elsewhere =
        new AtStep(Step.BACKED_UP, 1, () -> warehouse.append("revenue", totals("01-03=7")));
    warehouse.copy().listener(elsewhere).run(days("01-01", "01-01"));
    AtStep there =
        new AtStep(Step.BACKED_UP, 1, () -> warehouse.append("revenue", totals("01-02=7")));
    Result overtaken = warehouse.copy().listener(there).attempt(days("01-02", "01-02"));

    assertThat(elsewhere.fired() && there.fired()).isTrue();
    assertThat(Rows.errors(overtaken)).contains("Another writer");
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10", "01-02=2", "01-02=7", "01-03=3", "01-03=7");
  }

  @Test
  void aRivalWhoCommitsWhileOurFilesAreWrittenLosesNothing() {
    warehouse.append(
        "revenue",
        "SELECT /*+ COALESCE(1) */ * FROM (" + totals("01-01=1", "01-02=2", "01-03=3") + ")");
    Race race = new Race(warehouse);

    // All days share a file, so ours must not bring the deleted one back.
    race.replace("2024-01-01", 10, "DELETE FROM @revenue WHERE total = 3");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=2");

    assertThatThrownBy(
            () -> race.replace("2024-01-02", 20, "UPDATE @revenue SET total = 7 WHERE total = 2"))
        .isInstanceOf(RowsChanged.class);
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=7");
  }

  @Test
  void daysOfAnotherZoneAreReplacedExactlyAndAColumnIsAdded() {
    String hours =
        "SELECT timestamp_seconds(1704067200 + id * 3600) AS ts, -1L AS total FROM range(0, 72, 1, 1)";
    warehouse.append(
        "hourly", hours, home == Home.ICEBERG ? new String[] {"days(ts)"} : new String[0]);
    Warehouse tokyo =
        warehouse
            .set("time-zone = Asia/Tokyo")
            .set(
                "tables.hourly { %s, partition-column = ts, schema-changes = add-columns }"
                    .formatted(warehouse.key("hourly")))
            .set(
                "tables.hourly.sql = \"SELECT timestamp(day) AS ts, sum(amount) AS total, 'new' AS note FROM orders GROUP BY day\"");
    if (home == Home.DELTA_BY_NAME) {
      tokyo.set("tables.hourly.writer-time-zone = UTC");
    }
    String spans = "SELECT total, note, count(*), min(ts), max(ts) FROM @hourly GROUP BY ALL";

    tokyo.run(days("01-02", "01-02").tables("hourly").id("fix"));
    assertThat(Rows.of(warehouse.query(spans)))
        .containsExactly(
            "-1=null=48=01-01T00:00:00Z=01-03T23:00:00Z",
            "20=new=1=01-01T15:00:00Z=01-01T15:00:00Z");

    tokyo.engine().undo("fix");
    assertThat(Rows.of(warehouse.query(spans.replace("note, ", ""))))
        .containsExactly("-1=72=01-01T00:00:00Z=01-03T23:00:00Z");
    assertThat(warehouse.query("SELECT * FROM @hourly").columns())
        .as("by name, it cannot be rewritten")
        .hasSize(home == Home.DELTA_BY_NAME ? 3 : 2);
  }

  @Test
  void compactionIsNoChangeAndAQueuedRequestIsServed() {
    warehouse.addOrders("01-01=1");
    warehouse.engine().request(days("01-01", "01-03").build());
    warehouse.run(Request.builder().allowEmpty());
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=11", "01-02=20", "01-03=30");

    long before = warehouse.version("orders");
    Upkeep.compact(warehouse, home, "orders");
    assertThat(warehouse.version("orders")).isNotEqualTo(before);
    assertThat(Rows.work(warehouse.plan(days("01-01", "01-03")))).isEmpty();
  }

  @Test
  void aTableThatWasDroppedAndCreatedAnewIsAnotherTable() {
    warehouse.append("revenue", totals("01-01=1"), "day");
    warehouse.sql(DOUBLED_SQL).run(days("01-01", "01-01").id("fix"));
    if (home == Home.DELTA_BY_PATH) {
      warehouse.drop("revenue");
    } else {
      warehouse.query("DROP TABLE @revenue");
      warehouse.drop("governed/revenue");
    }
    warehouse.append("revenue", totals("01-01=7"), "day");
    warehouse.append("revenue", totals("01-02=7"));

    assertThatThrownBy(() -> warehouse.engine().undo("fix", true, null))
        .isInstanceOf(BackfillException.class)
        .hasMessageContaining("(id ");
    assertThat(Rows.work(warehouse.plan(days("01-01", "01-01"))))
        .singleElement()
        .asString()
        .endsWith("target-changed");
  }

  private int commits() {
    return home == Home.ICEBERG
        ? Lake.table(warehouse.name("revenue")).history().size()
        : (int) warehouse.version("revenue");
  }
}
