package dev.backfill.service;

import static dev.backfill.testing.Rows.errors;
import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.DOUBLED_SQL;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.event.Event;
import dev.backfill.event.Step;
import dev.backfill.report.text.Terminal;
import dev.backfill.report.text.TextReport;
import dev.backfill.run.Completion;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Operator;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The scheduled run beside requests, stages and other backfills' failures. */
class QueueAndScheduleTest {
  private static final String RATED =
      "SELECT day, sum(amount * :rate) AS total FROM orders GROUP BY day";

  @TempDir Path folder;

  private static Completion nightly(Warehouse warehouse) {
    Operator operator = warehouse.engine();
    return operator.service().run(operator.caller(), Request.builder().build());
  }

  @Tag("slow")
  @Test
  void anOldDaysFailureNeverStopsNewLoadsAndEndsWithItsBackfill() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-02=2", "01-03=3", "01-04=4")
            .set(Warehouse.MONTHLY)
            .asOf("2024-01-03");
    warehouse.run(days("01-01", "01-02"));
    warehouse
        .set(
            "tables.revenue { rolling = 0, checks.sql.small = \"SELECT * FROM revenue WHERE total > 50\" }")
        .addOrders("01-01=99");
    assertThat(errors(warehouse.attempt(days("01-01", "01-01").id("old")))).contains("small");

    assertThat(work(warehouse.asOf("2024-01-04").attempt(Request.builder())))
        .containsExactly("01-01 failed failed", "01-03 written missing");
    warehouse.engine().cancel("old");

    assertThat(work(warehouse.asOf("2024-01-05").run(Request.builder())))
        .containsExactly("01-04 written missing");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=10");
  }

  @Test
  void aRequestRunsWithItsOwnSetFlagsLimitAndHours() {
    Warehouse warehouse =
        Warehouse.threeDaysAdopted(folder).set("vars.rate = 1").sql(RATED).asOf("2024-01-04");
    warehouse
        .with("vars.rate=2")
        .engine()
        .request(
            days("01-01", "01-03")
                .maxPartitions(2)
                .onlyBetween(LocalTime.of(22, 0), LocalTime.of(6, 0))
                .id("later")
                .build());

    Completion byDay =
        nightly(
            warehouse.clock(Clock.fixed(Instant.parse("2024-01-04T12:00:00Z"), ZoneOffset.UTC)));
    assertThat(byDay.result().notes())
        .anyMatch(note -> note.contains("later stays queued") && note.contains("22:00"));
    assertThat(warehouse.version("revenue")).isZero();

    Completion byNight =
        nightly(
            warehouse.clock(Clock.fixed(Instant.parse("2024-01-04T23:00:00Z"), ZoneOffset.UTC)));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=40", "01-03=30");
    assertThat(byNight.next()).containsExactly("resume later");
    warehouse.engine().resume("later");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=40", "01-03=60");
  }

  @Tag("slow")
  @Test
  void aRequestToStageEndsWithItsOwnPublish() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).set("vars.rate = 1").sql(RATED);
    warehouse
        .with("vars.rate=3")
        .engine()
        .request(days("01-01", "01-01").stage().id("later").build());

    Completion served = nightly(warehouse);

    assertThat(served.next()).containsExactly("publish later");
    assertThat(new TextReport(Terminal.PLAIN, text -> text).result(served))
        .contains("Next: `diff later` to review it, then `publish later`.");
    warehouse.engine().publish("later");
    assertThat(warehouse.rows("revenue")).contains("01-01=30");
  }

  @Tag("slow")
  @Test
  void aRollupThatFailsItsCheckWhenItIsRecomputedKeepsTheWholeStageFromBeingPublished() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set(Warehouse.MONTHLY)
            .set(LineageTest.QUARTERLY)
            .set("tables.monthly.checks.sql.small = \"SELECT * FROM monthly WHERE total > 100\"")
            .set("tables.revenue.rolling = 2")
            .asOf("2024-01-03");
    warehouse.run(days("01-01", "01-02"));
    warehouse.sql(DOUBLED_SQL).run(days("01-01", "01-02").stage().id("fix"));
    warehouse.asOf("2024-01-04").run(Request.builder());
    assertThat(warehouse.rows("quarterly")).containsExactly("01-01=90");

    Operator operator = warehouse.engine();
    Completion stopped = operator.service().publish(operator.caller(), "fix", null, false);
    assertThat(stopped.result().status()).isEqualTo(Status.CHECK_FAILED);
    assertThat(stopped.next()).containsExactly("resume fix");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=60");

    operator.resume("fix", request -> request.toBuilder().acceptCheck("small").build());
    operator.publish("fix");
    assertThat(warehouse.rows("quarterly")).containsExactly("01-01=120");
  }

  @Tag("slow")
  @Test
  void publishAlsoRedoesWhatWasLoadedSinceAndLooksBackAndAKilledUndoOfItGoesOn() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("vars.rate = 1")
            .sql(RATED)
            .asOf("2024-01-03")
            .set(
                "tables.running { path = running, partition-column = day, reads.revenue.before = 1d, sql = \"SELECT :partition AS day, sum(total) * :rate AS total FROM revenue\" }");
    warehouse.run(days("01-01", "01-02"));
    warehouse.with("vars.rate=2").run(days("01-02", "01-02").stage().id("fix"));
    warehouse.asOf("2024-01-04").run(Request.builder());
    assertThat(warehouse.rows("running")).containsExactly("01-01=10", "01-02=30", "01-03=50");

    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("running")).containsExactly("01-01=10", "01-02=100", "01-03=140");

    warehouse.addOrders("01-03=1");
    warehouse.run(days("01-03", "01-03"));
    AtStep.kill(warehouse, Step.COMMITTED, 3, operator -> operator.undo("fix"));
    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("running")).containsExactly("01-01=10", "01-02=30", "01-03=51");
  }

  @Test
  void aScheduledRunThatIsRefusedTellsItsListenersAndAManualOneDoesNot() {
    List<Event> heard = new ArrayList<>();
    Warehouse warehouse =
        Warehouse.threeDays(folder).sql("SELECT day, renamed FROM orders").listener(heard::add);

    assertThatThrownBy(() -> warehouse.run(days("01-01", "01-01"))).hasMessageContaining("renamed");
    assertThat(heard).isEmpty();
    assertThatThrownBy(() -> warehouse.run(Request.builder())).hasMessageContaining("renamed");
    assertThat(heard)
        .singleElement()
        .isInstanceOfSatisfying(
            Event.ScheduleFailed.class, failed -> assertThat(failed.detail()).contains("renamed"));
  }
}
