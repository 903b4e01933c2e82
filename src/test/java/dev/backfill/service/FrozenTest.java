package dev.backfill.service;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.PipelineStatus;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Segment;
import dev.backfill.api.Status;
import dev.backfill.event.Event;
import dev.backfill.status.BackfillSummary;
import dev.backfill.testing.Crm;
import dev.backfill.testing.Home;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FrozenTest {
  @TempDir Path folder;
  private final List<Event> events = new ArrayList<>();
  private Warehouse warehouse;

  /** January is loaded, and freezes on February 3. */
  private void load(Home home) {
    warehouse =
        Warehouse.withOrders(folder, home, "01-30=10", "01-31=20", "02-01=30")
            .set("freeze { period = month, after = 2d }");
    warehouse.set(Warehouse.MONTHLY.replace("path = monthly", warehouse.key("monthly")));
    on("02-02").run(days("01-30", "02-01"));
  }

  private Warehouse on(String day) {
    return warehouse
        .copy()
        .listener(events::add)
        .clock(Clock.fixed(Instant.parse("2024-" + day + "T01:00:00Z"), ZoneOffset.UTC));
  }

  private Result night(String day) {
    events.clear();
    Result night = on(day).attempt(Request.builder());
    assertThat(night.status()).as("%s", night).isEqualTo(Status.SUCCEEDED);
    assertThat(on(day).engine().status(List.of()).isUpToDate())
        .as("status --check on " + day)
        .isTrue();
    return night;
  }

  private List<String> told() {
    return events.stream()
        .filter(Event.Restated.class::isInstance)
        .flatMap(event -> ((Event.Restated) event).stage().notes().stream())
        .toList();
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(names = {"DELTA_BY_PATH", "ICEBERG"})
  void lateRowsOfAFrozenMonthWaitInOneStageAndLandOnceApproved(Home home) {
    load(home);
    warehouse.set("approval.required = true");
    warehouse.addOrders("01-30=5", "02-01=1");
    assertThat(Rows.work(night("02-04")))
        .contains("01-30 frozen input-changed", "02-01 written input-changed");
    assertThat(told())
        .containsExactly(
            "revenue: 2024-01 is frozen, and would move because of late rows in orders: total +5.",
            "monthly: 2024-01 is frozen, and would move because of a change of the table revenue: total +5.");

    assertThat(night("02-05").notes())
        .contains(
            "Changes to frozen periods wait in the stage frozen-1. Cancelling it declines them.");
    assertThat(told()).as("nothing new").isEmpty();

    warehouse.addOrders("01-31=2");
    night("02-20");
    assertThat(told()).first().asString().endsWith("total +7.");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=30", "02-01=31");

    assertThatThrownBy(() -> on("02-20").engine().publish("frozen-1"))
        .hasMessageContaining("must be approved");
    on("02-20").user("lead").engine().approve("frozen-1");
    assertThat(on("02-20").engine().publish("frozen-1").notes())
        .contains(
            "revenue: 2024-01 is frozen, and moved because of late rows in orders: total +7.");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=37", "02-01=31");
    assertThat(night("02-21").notes()).isEmpty();
  }

  @Tag("slow")
  @Test
  void aCancelledStageIsDeclinedUntilTheInputsChangeAndAnEmptyOneIsDropped() {
    load(Home.DELTA_BY_PATH);
    warehouse.addOrders("01-30=5");
    night("02-04");
    assertThat(on("02-04").engine().cancel("frozen-1")).contains("declined");
    assertThat(night("02-05").notes())
        .containsExactly(
            "revenue: 2024-01-30 left alone: frozen, and its change was declined with frozen-1.");
    assertThat(
            on("02-05").engine().status(List.of()).asStatus().tables().get(0).partitions().get(0))
        .isEqualTo(
            new PipelineStatus.Standing("2024-01-30", "declined", null, "frozen-1", null, true));

    warehouse.addOrders("01-30=1");
    assertThat(night("02-06").notes()).anyMatch(note -> note.contains("frozen-2"));
    assertThat(told()).first().asString().endsWith("total +6.");

    warehouse.query("DELETE FROM @orders WHERE amount < 10");
    assertThat(night("02-07").notes())
        .contains("The stage frozen-2 is dropped, since nothing in it would move any more.");
    assertThat(warehouse.rows("revenue")).contains("01-30=10");
  }

  @Test
  void aFrozenMonthChangesOnlyByAStageOrAForcedUndo() {
    load(Home.DELTA_BY_PATH);
    warehouse.sql(Warehouse.DOUBLED_SQL);
    Request.Builder fix = days("01-31", "02-01").tables("revenue").noDownstream();
    assertThatThrownBy(() -> on("02-03").run(fix))
        .hasMessageContainingAll(
            "Cannot change frozen periods directly",
            "2024-01 of revenue (a change of logic)",
            "--stage");
    assertThatThrownBy(() -> on("02-20").asOf("2024-02-02").run(fix))
        .hasMessageContainingAll("--as-of", "2024-01-30..2024-01-31 of revenue has frozen since");
    assertThatThrownBy(() -> warehouse.with("freeze=off").engine())
        .hasMessageContaining("Cannot change the freeze of revenue with --set");
    assertThat(on("02-03").engine().diff(fix.build()).notes())
        .contains(
            "revenue: 2024-01 is frozen, and would move because of a change of logic: total +20.");

    on("02-03").run(fix.stage().id("fix"));
    on("02-03").engine().publish("fix");
    assertThat(warehouse.rows("revenue")).containsExactly("01-30=10", "01-31=40", "02-01=60");

    assertThatThrownBy(() -> on("02-03").engine().undo("fix"))
        .hasMessageContainingAll("2024-01-31 of revenue is frozen", "--force");
    assertThatThrownBy(() -> on("02-03").asOf("2024-02-02").engine().undo("fix"))
        .hasMessageContaining("has frozen since");
    on("02-03").engine().undo("fix", true, null);
    assertThat(warehouse.rows("revenue")).containsExactly("01-30=10", "01-31=20", "02-01=30");
  }

  @Tag("slow")
  @Test
  void aDimensionThatMovesNoFrozenRowLeavesNoStage() {
    Crm crm =
        new Crm(folder, Home.DELTA_BY_PATH)
            .orders("01-01 ann=10", "01-02 bob=20")
            .firstCustomers("ann=DE", "bob=FR");
    warehouse =
        crm.warehouse
            .set("snapshots = null, freeze.through = 2024-01-02, tables.revenue.rolling = all")
            .sql(Crm.BY_COUNTRY.replace("customers", "crm"));
    on("01-03").run(days("01-01", "01-02"));

    crm.customers("ann=DE", "bob=FR", "eve=GB");
    assertThat(Rows.work(night("01-03"))).isEmpty();
    assertThat(told()).isEmpty();

    crm.customers("ann=NL", "bob=FR");
    assertThat(Rows.work(night("01-03"))).containsExactly("01-01 frozen input-changed");
    assertThat(told())
        .containsExactly(
            "revenue: 2024-01 is frozen, and would be computed again because of a change of the dimension crm: its totals stay the same.");
    assertThat(events)
        .filteredOn(Event.Restated.class::isInstance)
        .singleElement()
        .satisfies(
            event ->
                assertThat(
                        ((Event.Restated) event).stage().table("revenue").explanation().segments())
                    .extracting(Segment::value)
                    .containsExactlyInAnyOrder("DE", "NL"));
  }

  @Tag("slow")
  @Test
  void aWaitingChangeStaysDeclinedWhenTheLogicHasMovedOn() {
    load(Home.DELTA_BY_PATH);
    warehouse.addOrders("01-30=5");
    night("02-04");
    warehouse.sql(Warehouse.DOUBLED_SQL);
    on("02-05").attempt(Request.builder());
    on("02-05").engine().cancel("frozen-1");

    on("02-06").attempt(Request.builder());
    assertThat(on("02-06").engine().status(List.of()).backfills())
        .map(BackfillSummary::id)
        .contains("frozen-1")
        .doesNotContain("frozen-2");
  }

  @Test
  void aTableWhoseRowsMayMoveBetweenDaysCannotBeFrozen() {
    warehouse =
        Warehouse.threeDays(folder)
            .set("freeze { period = month, after = 2d }")
            .set("tables.revenue.reads.orders = all")
            .sql("SELECT min(day) AS day, amount AS total FROM orders GROUP BY amount");

    assertThatThrownBy(() -> warehouse.run(days("01-01", "01-03")))
        .hasMessageContainingAll(
            "Cannot freeze the table revenue", "in both or in neither", "freeze = off");
    assertThat(folder.resolve("revenue")).doesNotExist();
    warehouse.set("tables.revenue.freeze = off").run(days("01-01", "01-03"));
    assertThat(warehouse.rows("revenue")).hasSize(3);
  }
}
