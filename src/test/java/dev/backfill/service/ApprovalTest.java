package dev.backfill.service;

import static dev.backfill.testing.Sales.bothDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Operator;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Sales;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ApprovalTest {
  private Warehouse warehouse;

  @BeforeEach
  void build(@TempDir Path folder) {
    warehouse =
        Sales.in(folder)
            .set(Warehouse.MONTHLY)
            .set("approval { required = true, approvers = [lead, tester] }")
            .asOf("2024-01-03");
    warehouse.run(bothDays());
  }

  private String approveAs(String user) {
    return warehouse.copy().user(user).engine().approve("fix");
  }

  @Test
  void lateDataFlowsButNoDeliberateChangeGetsPastWithoutAStage() {
    Sales.add(warehouse, "01-01=DE=5", "01-03=DE=1");
    for (Request.Builder request :
        List.of(
            bothDays().force(),
            bothDays().allowEmpty(),
            bothDays().acceptCheck("key"),
            bothDays().tables("revenue").where("true"))) {
      assertThatThrownBy(() -> warehouse.attempt(request)).hasMessageContaining("without approval");
    }
    warehouse.run(bothDays());

    warehouse.sql(Sales.DOUBLED).set("tables.revenue.rolling = 3").asOf("2024-01-04");
    assertThatThrownBy(() -> warehouse.attempt(bothDays()))
        .hasMessageContaining("2024-01-01..2024-01-02 would change");
    assertThatThrownBy(() -> warehouse.engine().request(bothDays().build()))
        .hasMessageContaining("without approval");
    Result night = warehouse.run(Request.builder());
    assertThat(Rows.work(night)).containsExactly("01-03 written missing");
    assertThat(night.notes()).anyMatch(note -> note.contains("needs approval"));
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=157");
  }

  @Test
  void anApprovalIsAnotherListedUsersLapsesWithTheRowsAndOutlastsTheNightlyLoad() {
    Operator stager = warehouse.sql(Sales.DOUBLED).engine();
    assertThat(stager.service().run(stager.caller(), bothDays().stage().id("fix").build()).next())
        .containsExactly("approve fix");
    assertThatThrownBy(() -> stager.publish("fix"))
        .hasMessageContaining("must be approved by lead or tester");
    assertThatThrownBy(() -> approveAs("TESTER"))
        .hasMessageContaining("nobody approves their own change");
    assertThatThrownBy(() -> approveAs("other")).hasMessageContaining("not among its approvers");
    approveAs("lead");
    String seen =
        stager.service().watch(stager.caller()).get().backfills().get("fix").approvals().stamp();

    Sales.add(warehouse, "01-01=DE=5");
    stager.resume("fix");
    assertThatThrownBy(() -> stager.publish("fix"))
        .hasMessageContaining("an earlier approval lapsed");
    assertThatThrownBy(
            () ->
                stager
                    .service()
                    .approve(
                        new Caller("lead", Listener.SILENT, () -> false, null, seen), "fix", null))
        .hasMessageContaining("since you looked at it");
    assertThat(approveAs("lead")).contains("`publish fix`");

    Sales.add(warehouse, "01-03=DE=1");
    warehouse.asOf("2024-01-04").run(Request.builder());
    assertThat(warehouse.engine().publish("fix").status()).isEqualTo(Status.SUCCEEDED);
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=312");
    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=152");
  }

  @Test
  void anApprovalHoldsThroughTheLateDataThatPublishTakesIn() {
    warehouse.set(
        "tables.monthly.sql = \"SELECT trunc(day, 'MM') AS month, sum(total) + 1 AS total FROM revenue GROUP BY 1\"");
    warehouse.run(bothDays().tables("monthly").stage().id("fix"));
    warehouse.copy().user("lead").engine().resume("fix");
    approveAs("lead");
    Sales.add(warehouse, "01-01=DE=5");
    warehouse.run(bothDays().tables("revenue").noDownstream());

    AtStep.kill(warehouse, Step.BACKED_UP, 2, operator -> operator.publish("fix"));
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=150");
    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=156");
  }

  @Test
  void aFixUpstreamNeedsTheApprovalOfWhatReadsIt() {
    warehouse
        .set("approval.required = false, tables.monthly.approval.required = true")
        .sql(Sales.DOUBLED);
    Request.Builder alone = bothDays().tables("revenue").noDownstream();

    assertThatThrownBy(() -> warehouse.attempt(alone))
        .hasMessageContaining("revenue requires approval for the sake of monthly");
    assertThatThrownBy(() -> warehouse.with("tables.monthly=null").attempt(alone))
        .hasMessageContaining("Cannot lift the approval of monthly");
    warehouse.run(alone.stage().id("fix"));
    assertThatThrownBy(() -> warehouse.engine().publish("fix"))
        .hasMessageContaining("monthly must be approved");

    warehouse.engine().cancel("fix");
    warehouse.asOf("2024-02-01").sql(Sales.SQL).run(Request.builder());
    warehouse.query("UPDATE @revenue SET total = 1000");
    assertThatThrownBy(() -> warehouse.attempt(bothDays().tables("monthly")))
        .as("another job's rows")
        .hasMessageContaining("without approval");
  }

  @Test
  void neitherADimensionNorAWholeTablesNewQueryIsLateData() {
    warehouse.append("rates", "SELECT 1 AS rate");
    warehouse
        .set("approval.required = false, sources.rates.path = rates")
        .set("tables.factor { path = factor, grain = none, sql = \"SELECT rate FROM rates\" }")
        .set(
            "tables.booked { path = booked, partition-column = day, rolling = all, approval.required = true, sql = \"SELECT day, sum(amount * rate) AS total FROM orders, factor GROUP BY 1\" }")
        .run(bothDays());

    Result night =
        warehouse
            .copy()
            .set("tables.factor.sql = \"SELECT rate * 3 AS rate FROM rates\"")
            .run(Request.builder());
    assertThat(night.notes())
        .anyMatch(note -> note.startsWith("factor") && note.contains("needs approval"));
    warehouse.query("UPDATE @rates SET rate = 2");
    Sales.add(warehouse, "01-03=DE=1");
    warehouse.asOf("2024-01-04").run(Request.builder());
    warehouse.run(Request.builder());

    assertThat(warehouse.rows("booked")).containsExactly("01-01=30", "01-02=120", "01-03=2");
  }

  @Test
  void aWholeTablesApprovedStageIsPublishedThoughItsSourceGoesOn() {
    warehouse
        .set(
            "tables.lifetime { path = lifetime, grain = none, sql = \"SELECT sum(amount) AS total FROM orders\" }")
        .run(Request.builder());
    warehouse
        .set("tables.lifetime.sql = \"SELECT sum(amount) * 2 AS total FROM orders\"")
        .run(Request.builder().full().tables("lifetime").stage().id("fix"));
    approveAs("lead");
    Sales.add(warehouse, "01-03=DE=1");

    assertThat(warehouse.engine().publish("fix").status()).isEqualTo(Status.SUCCEEDED);
    assertThat(warehouse.rows("lifetime")).containsExactly("302");
  }

  @Test
  void anApprovedFixToADimensionOutlastsANightAndSoDoesItsInterruptedUndo() {
    warehouse
        .set("tables.factor { path = factor, grain = none, sql = \"SELECT 1 AS rate\" }")
        .set(
            "tables.booked { path = booked, partition-column = day, sql = \"SELECT day, sum(amount * rate) AS total FROM orders, factor GROUP BY 1\" }")
        .run(bothDays());
    warehouse
        .set("tables.factor.sql = \"SELECT 2 AS rate\"")
        .run(bothDays().tables("factor").stage().id("fix"));
    approveAs("lead");
    Sales.add(warehouse, "01-03=DE=1", "01-04=DE=3");
    warehouse.asOf("2024-01-04").run(Request.builder());

    warehouse.engine().publish("fix");
    warehouse.asOf("2024-01-05").run(Request.builder());
    assertThat(warehouse.rows("booked"))
        .containsExactly("01-01=60", "01-02=240", "01-03=2", "01-04=6");

    AtStep.kill(warehouse, Step.RECORDED, 1, operator -> operator.undo("fix"));
    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("booked"))
        .containsExactly("01-01=30", "01-02=120", "01-03=1", "01-04=3");
  }

  @Test
  void undoingALoadDoesNotOpenItsDayToOtherLogic() {
    Sales.add(warehouse, "01-03=DE=1");
    String night = warehouse.asOf("2024-01-04").run(Request.builder()).id();
    warehouse.engine().undo(night);

    assertThatThrownBy(() -> warehouse.sql(Sales.DOUBLED).attempt(Warehouse.days("01-03", "01-03")))
        .hasMessageContaining("2024-01-03 would change");
  }

  @Test
  void aDimensionThatIsEditedAfterTheApprovalIsNotPublishedWithIt() {
    warehouse.append("rates", "SELECT 1 AS rate");
    warehouse
        .set("sources.rates.path = rates")
        .set("tables.factor { path = factor, grain = none, sql = \"SELECT rate FROM rates\" }")
        .set(
            "tables.booked { path = booked, partition-column = day, sql = \"SELECT day, sum(amount * rate) AS total FROM orders, factor GROUP BY 1\" }")
        .run(bothDays());
    warehouse
        .set("tables.factor.sql = \"SELECT rate * 2 AS rate FROM rates\"")
        .run(bothDays().tables("factor").stage().id("fix"));
    approveAs("lead");
    warehouse.query("UPDATE @rates SET rate = 100");

    assertThatThrownBy(() -> warehouse.engine().publish("fix"))
        .hasMessageContaining("by more than late data");
  }
}
