package dev.backfill.service;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Event;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.OpenedFiles;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LabelledRunTest {
  private static final String TWO_DAYS =
      "SELECT :partition AS day, coalesce(sum(amount), 0) * %d AS total FROM orders WHERE day >= date_sub(:partition, 1)";

  @TempDir Path folder;

  private final List<String> notes = new CopyOnWriteArrayList<>();

  private Warehouse warehouse(String... orders) {
    return Warehouse.withOrders(folder, orders).listener(this::note);
  }

  private void note(Event event) {
    if (event instanceof Event.Note note) {
      notes.add(note.text());
    }
  }

  @Test
  void aQueryWithAParameterIsOneScan() {
    Warehouse warehouse =
        warehouse("01-01=10", "01-02=20", "01-04=40")
            .sql(
                "SELECT :partition AS day, sum(amount) AS total FROM orders WHERE day = :partition GROUP BY 1");
    try (OpenedFiles opened = new OpenedFiles(warehouse, "orders")) {
      assertThat(warehouse.run(days("01-01", "01-04")).table("revenue").evaluation())
          .isEqualTo(Evaluation.SPAN);
      assertThat(opened.drainScans())
          .as("the query, and a count of the first day")
          .containsExactlyInAnyOrder(3L, 1L);
    }
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-04=40");
    assertThat(notes).isEmpty();
  }

  @Test
  @Tag("slow")
  void aWidenedWindowIsStagedResumedVerifiedAndUndoneInAnotherZone() {
    Warehouse warehouse =
        warehouse("03-29=1", "03-30=2", "03-31=4", "04-03=8")
            .set("time-zone = Europe/Berlin, tables.revenue.reads.orders.before = 1d")
            .sql(TWO_DAYS.formatted(1));
    warehouse.run(days("03-30", "04-03"));
    List<String> before = List.of("03-30=3", "03-31=6", "04-01=4", "04-02=0", "04-03=8");
    assertThat(warehouse.rows("revenue")).isEqualTo(before);

    warehouse.sql(TWO_DAYS.formatted(10));
    AtStep.kill(
        warehouse,
        Step.COMPUTED,
        2,
        engine -> engine.run(days("03-30", "04-03").id("fix").stage().batchSize(3).build()));
    warehouse.listener(this::note).engine().resume("fix");
    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("revenue"))
        .containsExactly("03-30=30", "03-31=60", "04-01=40", "04-02=0", "04-03=80");
    assertThat(warehouse.engine().verify(days("03-30", "04-03").build(), true, 0).status())
        .isEqualTo(Status.SUCCEEDED);

    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("revenue")).isEqualTo(before);
    assertThat(notes).isEmpty();
  }

  @Test
  @Tag("slow")
  void aRowThatStandsForNoInputDoesNotHideThatTheSourceHasExpired() {
    Warehouse warehouse =
        warehouse("01-01=10", "01-02=20")
            .sql("SELECT :partition AS day, count(*) AS total FROM orders");
    warehouse.run(days("01-01", "01-02"));
    warehouse.query("DELETE FROM @orders WHERE day = '2024-01-01'");
    assertThat(Rows.work(warehouse.run(days("01-01", "01-02").force())))
        .containsExactly("01-01 expired", "01-02 unchanged forced");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=1", "01-02=1");
  }

  @Test
  @Tag("slow")
  void onlyThePartitionAtFaultFails() {
    Warehouse warehouse =
        warehouse("01-01=10", "01-02=20", "01-02=21", "01-03=30")
            .sql("SELECT :partition AS day, (SELECT amount FROM orders) AS total");
    Result result = warehouse.attempt(days("01-01", "01-03").continueOnFailure());
    assertThat(result.table("revenue").partitions())
        .extracting(PartitionResult::outcome)
        .containsExactly(Outcome.WRITTEN, Outcome.FAILED, Outcome.WRITTEN);
    assertThat(result.table("revenue").partitions().get(1).error()).contains("More than one row");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-03=30");
  }

  /** Alone, a day's filter is known to hold, and the subquery never runs. */
  @Test
  @Tag("slow")
  void aBatchThatFailsOnlyWhenLabelledRunsPerPartitionAndSaysSo() {
    Warehouse warehouse =
        warehouse("01-01=10", "01-02=20")
            .set("tables.revenue.reads.orders = partition")
            .sql(
                "SELECT day, amount AS total FROM orders WHERE year(:partition) > 2000 OR amount = (SELECT min(amount) DIV 0 FROM orders)");
    warehouse.run(days("01-01", "01-02"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20");
    assertThat(notes).singleElement().asString().contains("ran per partition", "DIVIDE_BY_ZERO");
  }

  @Test
  @Tag("slow")
  void aRowOfAnotherPartitionIsStillAnError() {
    Warehouse warehouse =
        warehouse("01-01=10", "01-02=20")
            .sql(
                "SELECT IF(amount = 20, DATE '2024-01-01', :partition) AS day, amount AS total FROM orders");
    Result result = warehouse.attempt(days("01-01", "01-02").continueOnFailure());
    assertThat(result.table("revenue").evaluation()).isEqualTo(Evaluation.SPAN);
    assertThat(result.table("revenue").partitions().get(1).error())
        .contains("1 row of another partition, 2024-01-01");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10");
  }
}
