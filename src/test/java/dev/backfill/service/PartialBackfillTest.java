package dev.backfill.service;

import static dev.backfill.testing.Sales.bothDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.Status;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Sales;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PartialBackfillTest {
  private static final List<String> BUILT =
      List.of(
          "01-01=DE=10=1", "01-01=FR=20=1", "01-02=DE=30=1", "01-02=FR=40=1", "01-02=null=50=1");
  private static final List<String> GERMANY_FIXED =
      List.of(
          "01-01=DE=20=2", "01-01=FR=20=1", "01-02=DE=60=2", "01-02=FR=40=1", "01-02=null=50=1");

  private Warehouse warehouse;

  /** Another job built the table, and the query has been changed since. */
  @BeforeEach
  void adopt(@TempDir Path folder) {
    warehouse = Sales.in(folder).sql(Sales.DOUBLED);
    warehouse.append(
        "revenue",
        "SELECT DATE '2024-01-01' + d AS day, country, CAST(total AS BIGINT) AS total, 1L AS units FROM VALUES (0, 'DE', 10), (0, 'FR', 20), (1, 'DE', 30), (1, 'FR', 40), (1, NULL, 50) AS t(d, country, total)",
        "day");
  }

  private static Request.Builder germany() {
    return bothDays().tables("revenue").where("country = 'DE'");
  }

  @Test
  void onlyTheRowsForWhichTheConditionHoldsChangeAndUndoRestoresThem() {
    assertThat(warehouse.run(germany().id("de")).notes())
        .anyMatch(note -> note.contains("the rest of 2024-01-01..2024-01-02 differs"));

    assertThat(warehouse.rows("revenue")).isEqualTo(GERMANY_FIXED);
    assertThat(Rows.work(warehouse.plan(germany()))).as("repeated").isEmpty();
    assertThat(Rows.work(warehouse.plan(bothDays())))
        .containsExactly("01-01 pending missing", "01-02 pending missing");

    warehouse.engine().undo("de");
    assertThat(warehouse.rows("revenue")).isEqualTo(BUILT);
  }

  @Tag("slow")
  @Test
  void aPartitionIsDoneOnceItEqualsTheWholeResultAndRollupsFollowInFull() {
    warehouse.set(Warehouse.MONTHLY).sql(Sales.SQL).run(bothDays());
    warehouse.sql(Sales.DOUBLED).run(germany());
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=190");

    warehouse.run(bothDays().tables("revenue").where("country = 'FR' -- and not NULL"));

    assertThat(Rows.work(warehouse.plan(bothDays())))
        .containsExactly("01-02 pending logic-changed");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=250");
  }

  @Tag("slow")
  @Test
  void aMetricIsAddedToHistoryWhileEveryOtherValueStays() {
    warehouse
        .set("tables.revenue.schema-changes = add-columns")
        .sql(Sales.DOUBLED.replace(" FROM", ", sum(amount) + 1 AS tax FROM"));

    warehouse.run(bothDays().tables("revenue").columns("TAX").id("tax"));
    assertThat(warehouse.rows("revenue"))
        .containsExactly(
            "01-01=DE=10=1=11",
            "01-01=FR=20=1=21",
            "01-02=DE=30=1=31",
            "01-02=FR=40=1=41",
            "01-02=null=50=1=51");

    warehouse.run(germany().columns("units"));
    assertThat(warehouse.rows("revenue")).contains("01-01=DE=10=2=11", "01-01=FR=20=1=21");
  }

  @Tag("slow")
  @Test
  void columnsFailsAPartitionWhoseKeysDifferAndTheScheduledRunDoesNotRedoItInFull() {
    Sales.add(warehouse, "01-01=IT=5");

    Result result =
        warehouse.attempt(bothDays().tables("revenue").columns("units").continueOnFailure());

    assertThat(result.status()).isEqualTo(Status.FAILED);
    assertThat(Rows.errors(result))
        .contains("2024-01-01", "0 are only stored, 1 only computed", "IT");
    warehouse.asOf("2024-01-03").run(Request.builder());
    assertThat(warehouse.rows("revenue"))
        .containsExactly(
            "01-01=DE=10=1", "01-01=FR=20=1", "01-02=DE=30=2", "01-02=FR=40=2", "01-02=null=50=2");
  }

  @Tag("slow")
  @Test
  void aPartOfANewDayDoesNotPassForItsLoad() {
    Sales.add(warehouse, "01-03=DE=1", "01-03=FR=2");
    warehouse.asOf("2024-01-04").run(germany().end("2024-01-03"));

    warehouse.run(Request.builder());

    assertThat(warehouse.rows("revenue"))
        .containsAll(GERMANY_FIXED)
        .contains("01-03=DE=2=2", "01-03=FR=4=2");
  }

  @Tag("slow")
  @Test
  void itIsDiffedStagedRestagedAfterARivalWriteAndPublished() {
    assertThat(warehouse.engine().diff(germany().build()).table("revenue").partitions())
        .map(PartitionResult::rowChanges)
        .containsExactly(new RowChanges(0, 0, 1), new RowChanges(0, 0, 1));
    warehouse.run(germany().stage().id("de"));
    assertThatThrownBy(() -> warehouse.attempt(germany().where("true").stage().id("de")))
        .hasMessageContaining("another --where");
    warehouse.query("UPDATE @revenue SET total = 21 WHERE total = 20");

    assertThatThrownBy(() -> warehouse.engine().publish("de"))
        .hasMessageContaining("changed since staging");
    warehouse.engine().resume("de");
    warehouse.engine().publish("de");

    assertThat(warehouse.rows("revenue"))
        .containsExactly(
            "01-01=DE=20=2", "01-01=FR=21=1", "01-02=DE=60=2", "01-02=FR=40=1", "01-02=null=50=1");
    assertThat(Rows.work(warehouse.plan(bothDays()))).hasSize(2);
  }

  @Tag("slow")
  @Test
  void aQueuedOneThatCrashesAfterItsCommitResumesAsAPartialOne() {
    warehouse.asOf("2024-01-03").engine().request(germany().id("de").batchSize(1).build());
    AtStep.kill(warehouse, Step.COMMITTED, 1, operator -> operator.run(Request.builder().build()));

    assertThat(warehouse.engine().resume("de").status()).isEqualTo(Status.SUCCEEDED);

    assertThat(warehouse.rows("revenue")).isEqualTo(GERMANY_FIXED);
    warehouse.engine().undo("de");
    assertThat(warehouse.rows("revenue")).isEqualTo(BUILT);
  }

  @Tag("slow")
  @Test
  void itNeverPutsBackRowsThatAnotherWriterHasReplacedMeanwhile() {
    AtStep rival =
        new AtStep(
            Step.CHECKED,
            1,
            () -> warehouse.query("UPDATE @revenue SET total = 21 WHERE total = 20"));

    assertThat(warehouse.copy().listener(rival).attempt(germany()).status())
        .isEqualTo(Status.OVERTAKEN);

    assertThat(rival.fired()).isTrue();
    assertThat(warehouse.rows("revenue")).contains("01-01=DE=10=1", "01-01=FR=21=1");
  }

  @Tag("slow")
  @Test
  void aConditionThatChangesNothingDoesNotExcuseAnExpiredSource() {
    warehouse.query("DELETE FROM @orders WHERE day(day) = 1");

    assertThat(Rows.errors(warehouse.attempt(germany().where("country = 'IT'"))))
        .contains("2024-01-01", "probably expired");
  }

  @Test
  void badInputIsRefusedBeforeAnyWrite() {
    Map.of(
            germany().where("contry = 'DE'"), "They are: day, country, total, units",
            germany().where("true) OR (true"), "Cannot apply --where",
            germany().where("total"), "Cannot apply --where",
            germany().where("day < current_date()"), "other rows each time",
            germany().where("country IN (SELECT country FROM orders)"), "subquery",
            germany().columns("country"), "by which rows are paired",
            germany().columns("tax"), "name some of: total, units",
            germany().tables(), "name that table",
            Request.builder().tables("revenue").where("true"), "apply to a selection")
        .forEach(
            (request, message) ->
                assertThatThrownBy(() -> warehouse.attempt(request))
                    .isInstanceOf(BackfillException.class)
                    .hasMessageContaining(message));
    assertThatThrownBy(
            () -> warehouse.with("tables.revenue.key=null").attempt(germany().columns("units")))
        .hasMessageContaining("it has no key");
    assertThatThrownBy(() -> warehouse.with("tables.revenue.path=new").attempt(germany()))
        .hasMessageContaining("does not exist yet");
    assertThat(warehouse.version("revenue")).isZero();
    assertThat(Path.of(warehouse.path("state"))).doesNotExist();
  }

  @Tag("slow")
  @Test
  void aRowThatTheFixTakesOutOfTheConditionIsMendedByItsKeyAndOtherwiseFailsItsDay(
      @TempDir Path other) {
    Warehouse shop =
        Sales.in(other)
            .sql(Sales.SQL.replace("sum(amount)", "sum(IF(country = 'DE', -amount, amount))"));
    shop.run(Sales.bothDays());
    shop.sql(Sales.DOUBLED);
    Request.Builder negative =
        Warehouse.days("01-01", "01-01").tables("revenue").where("total < 0");

    assertThat(Rows.errors(shop.with("tables.revenue.key=null").attempt(negative)))
        .contains("lost or counted twice", "Give the table a key");
    assertThat(
            Rows.errors(
                shop.copy()
                    .sql(
                        Sales.SQL.replace(
                            " country,", " replace(country, 'DE', 'GER') AS country,"))
                    .attempt(negative)))
        .contains("lost or counted twice");

    shop.run(negative);
    assertThat(shop.rows("revenue")).startsWith("01-01=DE=20=2", "01-01=FR=20=1");
  }
}
