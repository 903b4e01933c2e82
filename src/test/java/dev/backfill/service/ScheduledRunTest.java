package dev.backfill.service;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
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
            "03-20 written missing",
            "03-21 failed missing");
    warehouse.asOf("2024-03-25").query("DELETE FROM @bad WHERE n = 19");
    assertThat(work(warehouse.engine().resume(null, request -> request)))
        .containsExactly("03-19 written failed", "03-21 failed failed");
    warehouse.query("DELETE FROM @bad");
    assertThat(work(warehouse.engine().resume(null, request -> request)))
        .containsExactly("03-21 written failed");
    assertThat(warehouse.rows("revenue")).hasSize(5);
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
}
