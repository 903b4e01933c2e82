package dev.backfill.service;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Result;
import dev.backfill.api.Segment;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.ledger.PreviewStamp;
import dev.backfill.testing.Operator;
import dev.backfill.testing.Sales;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What someone is shown before they sign off is what is true. */
@Tag("slow")
class SignOffTest {
  @TempDir Path folder;

  @Test
  void aCheckThatIsAddedAfterStagingStopsThePublishUntilItIsWaived() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    warehouse.run(days("01-01", "01-03").id("fix").stage());

    warehouse.set("tables.revenue.checks.accepted-values.total = [10, 30]");
    assertThatThrownBy(() -> warehouse.engine().publish("fix"))
        .isInstanceOfSatisfying(
            BackfillException.class, e -> assertThat(e.status()).isEqualTo(Status.CHECK_FAILED))
        .hasMessageContainingAll("2024-01-02 of revenue", "accepted-values");
    assertThat(folder.resolve("revenue")).doesNotExist();

    warehouse.engine().resume("fix", it -> it.toBuilder().acceptCheck("accepted-values").build());
    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("revenue")).hasSize(3);
  }

  @Test
  void aCheckThatStopsThePublishQuotesNoSecret() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("console.proxy-secret = open-sesame-for-the-proxy, console.user-header = X-User")
            .sql("SELECT day, 'open-sesame-for-the-proxy' AS salt FROM orders");
    warehouse.run(days("01-01", "01-01").id("fix").stage());

    warehouse.set("tables.revenue.checks.accepted-values.salt = [none]");
    assertThatThrownBy(() -> warehouse.engine().publish("fix"))
        .hasMessageContaining("***")
        .hasMessageNotContaining("open-sesame");
  }

  @Test
  void aStagesFlagsAreShownAndOtherRowsWithTheSameTotalsAreNotWhatWasSeen() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("vars.place = DE")
            .sql("SELECT day, :place AS place, sum(amount) AS total FROM orders GROUP BY day");
    warehouse.run(days("01-01", "01-01").id("fix").stage());
    String seen = stampOfPublish(warehouse.engine());
    assertThat(stampOfPublish(warehouse.engine())).isEqualTo(seen);

    warehouse.with("vars.place=FR").engine().resume("fix");
    Operator approver = warehouse.with().engine();
    assertThat(stampOfPublish(approver)).isNotEqualTo(seen);
    assertThat(approver.describe("fix").result().notes())
        .contains("It was given --set vars.place=FR");
    assertThat(approver.diffOf("fix").notes()).contains("It was given --set vars.place=FR");
  }

  private static String stampOfPublish(Operator operator) {
    return PreviewStamp.stampOfDryRun(
        operator.service().publish(operator.caller(), "fix", null, true).result());
  }

  @Test
  void aResumedBackfillTellsOfItsWholeChange() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).sql(Warehouse.DOUBLED_SQL);
    warehouse.attempt(days("01-01", "01-03").id("fix").maxPartitions(2));
    Result resumed =
        warehouse.engine().resume("fix", it -> it.toBuilder().maxPartitions(9).build());
    Impact total = resumed.table("revenue").total();
    assertThat(total.before().sums().get("total")).isEqualByComparingTo("60");
    assertThat(total.after().sums().get("total")).isEqualByComparingTo("120");
  }

  @Test
  void aLaterFailureDoesNotHideWhatTheBackfillWrote() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).sql(Warehouse.DOUBLED_SQL);
    warehouse.run(days("01-01", "01-01").id("fix"));
    warehouse.addOrders("01-01=1");
    warehouse.set("tables.revenue.checks.accepted-values.total = [20]");
    assertThat(warehouse.attempt(days("01-01", "01-01").id("fix")).status())
        .isEqualTo(Status.CHECK_FAILED);

    Result diff = warehouse.engine().diffOf("fix");
    assertThat(diff.table("revenue").total().before().sums().get("total"))
        .isEqualByComparingTo("10");
    assertThat(diff.table("revenue").total().after().sums().get("total"))
        .isEqualByComparingTo("20");
    assertThat(diff.notes()).singleElement().asString().contains("2024-01-01", "accepted-values");
    assertThat(warehouse.engine().describe("fix").result().status()).isEqualTo(Status.FAILED);
  }

  @Test
  void aStageThatWasGivenAnotherTableSaysHowToPublishBoth() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set(
                "tables.doubled { path = doubled, partition-column = day, sql = \""
                    + Warehouse.DOUBLED_SQL
                    + "\" }");
    warehouse.run(days("01-01", "01-01").tables("revenue").id("fix").stage());
    warehouse.run(days("01-02", "01-02").tables("doubled").id("fix").stage());
    assertThatThrownBy(() -> warehouse.engine().publish("fix"))
        .hasMessageContainingAll("it holds revenue", "a --table for each of revenue, doubled");

    warehouse.run(days("01-02", "01-02").tables("revenue", "doubled").id("fix").stage());
    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20");
    assertThat(warehouse.rows("doubled")).containsExactly("01-02=40");
  }

  @Test
  void aPublishNamesWhatAnEarlierRunOfTheStageLeftUndone() {
    Warehouse warehouse =
        Warehouse.threeDays(folder).set("tables.revenue.checks.accepted-values.total = [20, 30]");
    warehouse.attempt(days("01-01", "01-02").id("fix").stage());
    warehouse.run(days("01-03", "01-03").id("fix").stage());

    assertThat(warehouse.engine().publish("fix").notes())
        .singleElement()
        .asString()
        .contains("2024-01-01..2024-01-02", "was not staged");
    assertThat(warehouse.rows("revenue")).containsExactly("01-03=30");
  }

  @Test
  void oneNaNIsNamedAndLeftOutOfEveryLineAlike() {
    Warehouse warehouse =
        Sales.in(folder)
            .set(
                "tables.revenue { segments = [country], measures { total = sum, each = \"total / units\" } }")
            .sql(
                "SELECT day, country, IF(amount = 20, double('NaN'), amount) AS total, 1 AS units FROM orders");

    Result diff = warehouse.engine().diff(Sales.bothDays().build());

    assertThat(diff.notes())
        .singleElement()
        .asString()
        .contains("the sum of total leaves out", "2024-01-01,", "NaN");
    TableResult table = diff.table("revenue");
    assertThat(table.total().after().sums().get("total")).isEqualByComparingTo("130");
    assertThat(table.explanation().segments())
        .extracting(line -> line.impact().after().sums().get("total").intValue())
        .containsExactlyInAnyOrder(40, 40, 50);
    Measure each = table.explanation().measures().get(1);
    assertThat(each.valueIn(table.total().after())).isEmpty();
    assertThat(table.explanation().segments())
        .filteredOn(line -> each.valueIn(line.impact().after()).isEmpty())
        .extracting(Segment::value)
        .containsExactly("FR");
  }
}
