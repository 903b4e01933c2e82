package dev.backfill.command;

import static dev.backfill.testing.Sales.bothDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Listener;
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
  void anApprovalDoesNotCoverWhatPublishRecomputesOfASelectedRollup() {
    warehouse.set(
        "tables.monthly.sql = \"SELECT trunc(day, 'MM') AS month, sum(total) + 1 AS total FROM revenue GROUP BY 1\"");
    warehouse.run(bothDays().tables("monthly").stage().id("fix"));
    warehouse.copy().user("lead").engine().resume("fix");
    approveAs("lead");
    Sales.add(warehouse, "01-01=DE=5");
    warehouse.run(bothDays().tables("revenue").noDownstream());

    assertThatThrownBy(() -> warehouse.engine().publish("fix"))
        .hasMessageContaining("an earlier approval lapsed");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=150");
  }
}
