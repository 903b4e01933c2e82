package dev.backfill.service;

import static dev.backfill.testing.Sales.bothDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WholeTableTest {
  private static final String COUNTRIES =
      "SELECT country, sum(amount) AS total FROM paid GROUP BY 1";

  private Warehouse warehouse;

  @BeforeEach
  void declare(@TempDir Path folder) {
    warehouse =
        Sales.in(folder)
            .asOf("2024-01-03")
            .set("tables.countries { path = countries, grain = none, key = [country] }");
    countries(COUNTRIES);
  }

  private void countries(String sql) {
    warehouse.set("tables.countries.sql = \"" + sql + "\"");
  }

  private static Request.Builder whole() {
    return Request.builder().full().tables("countries");
  }

  @Test
  void itReadsEveryRowWhateverTheDatesAndIsRecomputedWhenStale() {
    Request.Builder oneDay =
        Request.builder().dates("2024-01-01").exclude("2024-01-02").tables("countries");
    assertThat(Rows.work(warehouse.run(oneDay), "countries"))
        .containsExactly("all written missing");
    assertThat(Rows.work(warehouse.plan(oneDay), "countries")).isEmpty();

    Sales.add(warehouse, "null=DE=1");

    assertThat(Rows.work(warehouse.run(Request.builder()), "countries"))
        .containsExactly("all written input-changed");
    assertThat(warehouse.rows("countries")).containsExactly("DE=41", "FR=60", "null=50");
  }

  @Tag("slow")
  @Test
  void itIsCheckedStagedPublishedVerifiedAndUndoneInAnotherZone() {
    warehouse
        .set("time-zone = Pacific/Kiritimati")
        .set("tables.countries.checks.sql.positive = \"SELECT * FROM countries WHERE total < 0\"")
        .run(whole());
    countries(COUNTRIES.replace("sum(", "-sum("));
    assertThat(warehouse.attempt(whole()).status()).isEqualTo(Status.CHECK_FAILED);

    countries(COUNTRIES.replace("paid", "paid WHERE country = 'DE'"));
    warehouse.run(whole().stage().id("de"));
    assertThat(warehouse.engine().diffOf("de").table("countries").partitions().get(0).rowChanges())
        .isEqualTo(new RowChanges(0, 2, 0));
    warehouse.engine().publish("de");
    assertThat(warehouse.rows("countries")).containsExactly("DE=40");
    assertThat(warehouse.engine().verify(whole().build(), true, 0).status())
        .isEqualTo(Status.SUCCEEDED);

    warehouse.engine().undo("de");
    assertThat(warehouse.rows("countries")).containsExactly("DE=40", "FR=60", "null=50");
    assertThat(warehouse.run(Request.builder()).notes())
        .anyMatch(note -> note.contains("all left alone: undone"));
  }

  @Tag("slow")
  @Test
  void oneThatAnotherJobPartitionedIsReplacedWholeUnlessARivalWritesOrItsSourceIsEmpty() {
    warehouse.append(
        "countries", "SELECT * FROM VALUES ('IT', 1L), ('DE', 2L) AS t(country, total)", "country");
    assertThatThrownBy(() -> warehouse.attempt(Request.builder()))
        .hasMessageContaining("without a selection");
    AtStep rival =
        new AtStep(
            Step.BACKED_UP, 1, () -> warehouse.query("INSERT INTO @countries VALUES ('ES', 3)"));
    assertThat(warehouse.copy().listener(rival).attempt(whole()).status())
        .isEqualTo(Status.OVERTAKEN);
    assertThat(warehouse.rows("countries")).containsExactly("DE=2", "ES=3", "IT=1");

    warehouse.run(whole().where("country = 'DE'"));
    assertThat(warehouse.rows("countries")).containsExactly("DE=40", "ES=3", "IT=1");
    warehouse.run(whole());
    assertThat(warehouse.rows("countries")).containsExactly("DE=40", "FR=60", "null=50");

    warehouse.query("DELETE FROM @orders");
    assertThat(Rows.errors(warehouse.attempt(whole())))
        .contains("orders had rows for 2024-01-01 and now has none");
    warehouse.run(whole().allowEmpty());
    assertThat(warehouse.rows("countries")).isEmpty();
  }

  @Tag("slow")
  @Test
  void itsReadersKeepToTheRunsDatesAndOnlyRollingAllRewritesTheirHistory() {
    warehouse
        .sql(
            "SELECT day, p.country, amount, total FROM paid p JOIN countries c USING (country) WHERE country = 'DE'")
        .run(bothDays());
    Sales.add(warehouse, "01-03=DE=1");
    warehouse.asOf("2024-01-04");

    Result night = warehouse.run(Request.builder());
    assertThat(Rows.work(night)).containsExactly("01-03 written missing");
    assertThat(Rows.work(warehouse.run(Request.builder().dates("2024-01-01").tables("countries"))))
        .containsExactly("01-01 written input-changed");
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=DE=10=41", "01-02=DE=30=40", "01-03=DE=1=41");

    Sales.add(warehouse, "01-04=DE=2");
    warehouse.set("tables.revenue.rolling = all").asOf("2024-01-05").run(Request.builder());
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=DE=10=43", "01-02=DE=30=43", "01-03=DE=1=43", "01-04=DE=2=43");
  }

  @Tag("slow")
  @Test
  void itFollowsADailyTableThroughStageLoadPublishAndUndo() {
    countries("SELECT country, sum(total) AS total FROM revenue WHERE country = 'DE' GROUP BY 1");
    warehouse.run(bothDays().tables("revenue"));
    warehouse.sql(Sales.DOUBLED).run(bothDays().stage().id("fix"));
    Sales.add(warehouse, "01-03=DE=1");
    warehouse.asOf("2024-01-04").run(Request.builder());
    assertThat(warehouse.rows("countries")).containsExactly("DE=42");

    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("countries")).containsExactly("DE=82");

    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("countries")).containsExactly("DE=42");

    countries("SELECT country, 0L AS total FROM revenue GROUP BY 1");
    warehouse.run(whole().stage());
    Sales.add(warehouse, "01-04=DE=1");
    warehouse.asOf("2024-01-05").run(Request.builder());
    assertThat(warehouse.rows("countries"))
        .as("its staged logic waits for publish")
        .containsExactly("DE=42");
  }

  @Test
  void aQueryThatNeedsAPartitionIsRefused() {
    countries("SELECT :partition AS day, country FROM paid");
    assertThatThrownBy(() -> warehouse.plan(whole()))
        .hasMessageContaining("there is no time for :partition");
    countries(COUNTRIES);
    assertThatThrownBy(() -> warehouse.with("sources.orders.retention=90d").plan(whole()))
        .hasMessageContaining("keeps its rows for only 90d");
    countries("SELECT * FROM countries");
    assertThatThrownBy(() -> warehouse.plan(whole()))
        .hasMessageContaining("has no earlier partition");
  }
}
