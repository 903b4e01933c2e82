package dev.backfill.service;

import static dev.backfill.testing.Sales.bothDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.PipelineStatus;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.event.Event;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Sales;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class GatesTest {
  private static final String VISITS =
      "sources.visits { path = visits, time-column = day }, tables.traffic { path = traffic, partition-column = day, sql = \"SELECT day, sum(n) AS n FROM visits GROUP BY 1\" }";

  private Warehouse warehouse;

  @BeforeEach
  void declare(@TempDir Path folder) {
    warehouse = Sales.in(folder);
  }

  private Result night(String time) {
    return warehouse.asOf(time).attempt(Request.builder());
  }

  private void visit(String day) {
    warehouse.append("visits", "SELECT DATE '2024-" + day + "' AS day, 1 AS n");
  }

  @Test
  void aDayWaitsForItsRowsFailsWhenTheyAreOverdueAndIsLoadedWhenTheyCome() {
    warehouse
        .set("time-zone = Asia/Tokyo")
        .set("sources.orders.arrives-within = 30h")
        .set(Warehouse.MONTHLY)
        .run(bothDays());
    Sales.add(warehouse, "01-04=DE=1");

    Result waiting = night("2024-01-05T05");
    assertThat(waiting.status()).isEqualTo(Status.INCOMPLETE);
    assertThat(Rows.work(waiting))
        .containsExactly("01-03 blocked missing", "01-04 written missing");
    assertThat(Rows.errors(waiting)).contains("due by 2024-01-05T06:00+09:00");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=150");

    Result overdue = night("2024-01-05T06");
    assertThat(overdue.status()).isEqualTo(Status.FAILED);
    assertThat(Rows.errors(overdue)).contains("run with --dates 2024-01-03");

    Sales.add(warehouse, "01-03=DE=2");
    assertThat(night("2024-01-05T07").status()).isEqualTo(Status.SUCCEEDED);
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=153");
  }

  @Test
  void aDayThatTrulyHasNoRowsIsAcceptedBySelectingIt() {
    warehouse
        .set("sources.orders.arrives-within = 1h")
        .set("tables.revenue.rolling = 3")
        .run(bothDays());
    assertThat(night("2024-01-04T02").status()).isEqualTo(Status.FAILED);

    warehouse.run(Request.builder().dates("2024-01-03"));

    assertThat(night("2024-01-04T03").status()).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void rollingAllTakesLateRowsOfAnyAgeButNoChangeOfLogic() {
    warehouse.set("tables.revenue.rolling = all").run(bothDays());
    Sales.add(warehouse, "01-01=DE=5");
    assertThat(Rows.work(night("2024-01-03"))).containsExactly("01-01 written input-changed");

    assertThat(Rows.work(warehouse.sql(Sales.DOUBLED).run(Request.builder()))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"gone", "renamed", "failing"})
  void aBrokenSourceStopsOnlyTheTablesThatReadIt(String how) {
    visit("01-02");
    warehouse
        .sql(Sales.SQL.replace("count(*)", "sum(100 DIV (amount - 7))"))
        .set(Warehouse.MONTHLY)
        .set(VISITS)
        .run(bothDays());
    visit("01-03");
    if (how.equals("failing")) {
      Sales.add(warehouse, "01-03=DE=7");
    } else {
      warehouse.drop("orders");
    }
    if (how.equals("renamed")) {
      warehouse.append("orders", "SELECT DATE '2024-01-03' AS day, 'DE' AS country, 1 AS price");
    }
    List<Event> heard = new ArrayList<>();

    warehouse.listener(heard::add);
    Result result = night("2024-01-04");

    assertThat(result.status()).isEqualTo(Status.FAILED);
    assertThat(Rows.errors(result) + result.notes())
        .contains(how.equals("failing") ? "DIVIDE_BY_ZERO" : "Left out: revenue, monthly.");
    assertThat(warehouse.rows("traffic")).containsExactly("01-02=1", "01-03=1");
    heard.clear();
    assertThat(night("2024-01-04").status()).as("with nothing else to do").isEqualTo(Status.FAILED);
    assertThat(heard)
        .anyMatch(
            event ->
                event instanceof Event.Ended ended && ended.result().status() == Status.FAILED);
  }

  @Test
  void aDayThatWaitsIsNotForgottenWhileItsSourceIsBroken() throws IOException {
    visit("01-02");
    warehouse.set("sources.orders.arrives-within = 9d").set(VISITS).run(bothDays());
    Sales.add(warehouse, "01-04=DE=1");
    night("2024-01-05");
    Path orders = Path.of(warehouse.path("orders"));
    Path away = Files.move(orders, Path.of(warehouse.path("away")));
    assertThat(night("2024-01-05").status()).isEqualTo(Status.FAILED);

    Files.move(away, orders);
    Sales.add(warehouse, "01-03=DE=2");

    assertThat(Rows.work(night("2024-01-05"))).containsExactly("01-03 written missing");
  }

  @Test
  void theStatusCheckSeesClosedPartitionsUpToThePresent() {
    warehouse.set(Warehouse.MONTHLY).asOf("2024-01-03").run(bothDays());
    assertThat(warehouse.engine().status(List.of()).isUpToDate()).isTrue();

    Sales.add(warehouse, "01-01=DE=5");

    assertThat(
            warehouse.asOf("2024-01-05").engine().status(List.of("+monthly")).asStatus().tables())
        .map(PipelineStatus.Table::gaps)
        .containsExactly(
            Map.of(
                Reason.MISSING,
                List.of("2024-01-03", "2024-01-04"),
                Reason.INPUT_CHANGED,
                List.of("2024-01-01")),
            Map.of());
  }

  @Test
  void minRowsAndAcceptedValuesAreJudgedByPartitionAndCanBeWaived() {
    warehouse.set(
        "tables.revenue.checks { min-rows = 3, accepted-values { country = [DE, FR, \"x') OR true --\"], total = [10, 20.0, 30, 50] } }");

    Result result = warehouse.attempt(bothDays().continueOnFailure());

    assertThat(result.status()).isEqualTo(Status.CHECK_FAILED);
    assertThat(Rows.errors(result).lines())
        .containsExactly(
            "2024-01-01: Check min-rows failed: it would have 2 rows, and needs 3.",
            "2024-01-02: Check accepted-values failed: other values of total than 10, 20.0, 30, 50 (1 found), such as {\"total\":40}");
    warehouse.run(bothDays().acceptCheck("min-rows").acceptCheck("accepted-values"));
    assertThatThrownBy(
            () ->
                warehouse
                    .with("tables.revenue.checks.accepted-values.total=[ten]")
                    .plan(bothDays()))
        .hasMessageContaining("'ten' is none");
  }

  @Test
  void aCheckReadsAnotherTableWhichIsBuiltFirstEvenInAStage() {
    warehouse
        .set(
            "tables.revenue.checks.sql.known = \"SELECT * FROM revenue r LEFT ANTI JOIN countries c ON r.country <=> c.country\"")
        .set(
            "tables.countries { path = countries, grain = none, sql = \"SELECT DISTINCT country FROM paid\" }")
        .set("tables.revenue.checks.sql.downstream = \"SELECT * FROM monthly WHERE total < 0\"")
        .set(Warehouse.MONTHLY);

    assertThat(Rows.errors(warehouse.attempt(bothDays().tables("revenue").noDownstream())))
        .contains("waits for all of countries");
    assertThat(warehouse.run(bothDays().stage()).tables())
        .map(TableResult::name)
        .containsExactly("countries", "revenue", "monthly");
  }

  @Test
  void aWindowStatedForAViewWidensWhatTheViewReads() {
    warehouse
        .sql("SELECT :partition AS day, 'all' AS country, sum(amount) AS total FROM paid")
        .set("tables.revenue.reads.paid.before = 1d")
        .run(bothDays());

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=all=30", "01-02=all=150");
    assertThatThrownBy(
            () -> warehouse.with("tables.revenue.reads.orders.before=2d").plan(bothDays()))
        .hasMessageContaining("states another window");
  }
}
