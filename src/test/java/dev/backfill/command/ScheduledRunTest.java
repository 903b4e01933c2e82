package dev.backfill.command;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.PartitionResult;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ScheduledRunTest {
  @TempDir Path folder;

  @Test
  void aFailedScheduledRunIsResumedOnItsOriginalDays() {
    Warehouse warehouse =
        Warehouse.withOrders(
                folder, "03-17=1", "03-18=1", "03-19=19", "03-20=1", "03-21=21", "03-23=1")
            .set("sources.bad.path = bad")
            .set(
                "tables.revenue.checks.sql.good = \"SELECT revenue.* FROM revenue JOIN bad ON total = n\"");
    warehouse.append("bad", "SELECT explode(array(19, 21)) AS n");
    warehouse.asOf("2024-03-18").run(days("03-17", "03-17"));
    assertThat(work(warehouse.asOf("2024-03-22").attempt(Request.builder().batchSize(1))))
        .containsExactly(
            "03-18 written missing",
            "03-19 failed missing",
            "03-20 pending missing",
            "03-21 pending missing");
    warehouse.asOf("2024-03-25").query("DELETE FROM @bad WHERE n = 19");
    assertThat(work(warehouse.engine().resume(null, request -> request)))
        .containsExactly("03-19 written failed", "03-20 written missing", "03-21 failed missing");
    warehouse.query("DELETE FROM @bad");
    assertThat(work(warehouse.engine().resume(null, request -> request)))
        .containsExactly("03-21 written failed");
    assertThat(warehouse.rows("revenue")).hasSize(5);
  }

  @Test
  void itCatchesUpRedoesTheRollingWindowAndOnlyReportsOlderChanges() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-06=1", "01-07=1", "01-08=1", "01-11=1")
            .set("tables.revenue.rolling = 5")
            .asOf("2024-01-12");
    assertThatThrownBy(() -> warehouse.run(Request.builder()))
        .hasMessageContaining("Cannot run without a selection");
    warehouse.run(days("01-01", "01-10"));
    warehouse.addOrders("01-06=1", "01-07=1");
    Result result = warehouse.run(Request.builder());
    assertThat(result.table("revenue").partitions())
        .extracting(PartitionResult::partition)
        .containsExactly("2024-01-07", "2024-01-08", "2024-01-09", "2024-01-10", "2024-01-11");
    assertThat(work(result))
        .containsExactly("01-07 written input-changed", "01-11 written missing");
    assertThat(result.notes())
        .anyMatch(note -> note.contains("stale (input-changed)") && note.contains("2024-01-06"));
    assertThat(work(warehouse.run(days("01-01", "01-11"))))
        .containsExactly("01-06 written input-changed");
  }

  @Test
  void aRequestIsServedByTheNextScheduledRunAndThenCleared() {
    Warehouse warehouse = Warehouse.threeDays(folder).asOf("2024-01-03");
    warehouse.run(days("01-01", "01-02"));
    warehouse.sql(Warehouse.DOUBLED_SQL).asOf("2024-01-04");
    String id = warehouse.engine().request(days("01-01", "01-01").build());
    warehouse.engine().cancel(warehouse.engine().request(days("01-02", "01-02").build()));
    assertThat(work(warehouse.plan(Request.builder())))
        .containsExactly("01-01 pending logic-changed", "01-03 pending missing");
    assertThat(work(warehouse.run(Request.builder())))
        .containsExactly("01-01 written logic-changed", "01-03 written missing");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=20", "01-03=60");
    assertThat(warehouse.engine().describe(id).backfill().state()).isEqualTo("finished");
  }

  @Test
  void itLeavesAloneWhatAnUnfinishedBackfillHasClaimedUntilThatIsCancelled() {
    Warehouse warehouse = Warehouse.threeDays(folder).asOf("2024-01-04");
    assertThat(warehouse.attempt(days("01-01", "01-02").maxPartitions(1).id("manual")).status())
        .isEqualTo(Status.INCOMPLETE);
    Result result = warehouse.run(Request.builder());
    assertThat(work(result)).containsExactly("01-03 written missing");
    assertThat(result.notes())
        .anyMatch(
            note ->
                note.contains("2024-01-02 left alone: claimed by the unfinished backfill manual"));
    warehouse.engine().cancel("manual");
    assertThat(warehouse.engine().status(List.of()).tables().get(0).cells())
        .extracting(cell -> cell.standing().label())
        .containsExactly("done", "missing", "done");
  }
}
