package dev.backfill.service;

import static dev.backfill.testing.Rows.errors;
import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.DOUBLED_SQL;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.Status;
import dev.backfill.event.Step;
import dev.backfill.spark.Background;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** All or nothing, and reversible. */
class StageAndUndoTest {
  @TempDir Path folder;

  private static String totalChange(Result result, String table) {
    Impact impact = result.table(table).impact();
    return impact.before().sums().get("total") + " -> " + impact.after().sums().get("total");
  }

  @Test
  void aReaderSeesOnlyTheOldTotalOrTheNewOneWhileABackfillIsStagedAndPublished() throws Exception {
    Warehouse warehouse =
        Warehouse.threeDaysAdopted(folder)
            .sql(DOUBLED_SQL)
            .set("tables.revenue.key = [day]")
            .set(Warehouse.MONTHLY);
    Set<String> seen = ConcurrentHashMap.newKeySet();
    Runnable look = () -> seen.addAll(Rows.of(warehouse.query("SELECT sum(total) FROM @revenue")));
    AtomicBoolean finished = new AtomicBoolean();
    look.run();
    CompletableFuture<Void> reader =
        CompletableFuture.runAsync(
            () -> {
              while (!finished.get()) {
                look.run();
                Background.pause(Duration.ofMillis(300));
              }
            },
            task -> new Thread(task).start());
    try {
      Result staged = warehouse.run(days("01-01", "01-03").stage().batchSize(2).id("fix"));
      assertThat(staged.status()).isEqualTo(Status.STAGED);
      assertThat(totalChange(staged, "revenue")).isEqualTo("60 -> 120");
      assertThat(warehouse.rows("state/staging/fix/monthly")).containsExactly("01-01=120");
      assertThat(warehouse.engine().diffOf("fix").table("revenue").partitions())
          .extracting(PartitionResult::rowChanges)
          .containsOnly(new RowChanges(0, 0, 1));
      assertThat(warehouse.version("revenue")).isZero();
      assertThat(warehouse.engine().publish("fix").status()).isEqualTo(Status.SUCCEEDED);
    } finally {
      finished.set(true);
      reader.get();
    }
    look.run();
    assertThat(seen).containsExactlyInAnyOrder("60", "120");
    assertThat(List.of(warehouse.version("revenue"), warehouse.version("monthly")))
        .containsExactly(1L, 0L);
    assertThat(warehouse.plan(days("01-01", "01-03")).tables())
        .hasSize(2)
        .allMatch(table -> table.count(Outcome.PENDING) == 0);
    assertThat(warehouse.engine().publish("fix").notes())
        .containsExactly("fix is already published.");
  }

  @Tag("slow")
  @Test
  void publishRefusesAnIncompleteStageAndOneWhoseLogicInputsOrTableHaveChanged() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).sql(DOUBLED_SQL);
    warehouse.attempt(days("01-01", "01-03").stage().maxPartitions(2).id("fix"));
    assertThatThrownBy(() -> warehouse.engine().publish("fix"))
        .hasMessageContaining("its staging is not complete");
    assertThat(work(warehouse.run(days("01-01", "01-03").stage().id("fix"))))
        .containsExactly("01-03 staged missing");
    assertThatThrownBy(() -> warehouse.copy().sql(Warehouse.REVENUE_SQL).engine().publish("fix"))
        .hasMessageContaining("the logic of revenue has changed");
    assertThatThrownBy(() -> warehouse.engine().undo("fix", false, null))
        .hasMessageContaining("only staged");
    warehouse.addOrders("01-01=1");
    warehouse.append("revenue", Warehouse.totals("01-02=1"), "day");
    assertThatThrownBy(() -> warehouse.engine().publish("fix"))
        .hasMessageContaining(
            "2024-01-01..2024-01-02 of revenue changed since staging (input-changed, target-changed)");
    assertThat(work(warehouse.engine().resume("fix", request -> request))).hasSize(2);
    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=22", "01-02=40", "01-03=60");
  }

  @Tag("slow")
  @Test
  void noDailyLoadIsLostBetweenStagingAndPublishingNorByAnUndo() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "03-01=1", "03-14=10")
            .set(Warehouse.MONTHLY)
            .asOf("2024-03-15");
    warehouse.run(days("03-01", "03-14"));
    warehouse.sql(DOUBLED_SQL).run(days("03-01", "03-14").stage().id("fix"));
    warehouse.addOrders("03-17=100");
    warehouse.asOf("2024-03-20").run(Request.builder());
    assertThat(warehouse.rows("monthly")).containsExactly("03-01=211");

    assertThat(warehouse.engine().publish("fix").notes())
        .anyMatch(note -> note.contains("monthly: 2024-03-01 took in loads"));
    assertThat(warehouse.rows("revenue")).containsExactly("03-01=2", "03-14=20", "03-17=200");
    assertThat(warehouse.rows("monthly")).containsExactly("03-01=222");

    assertThat(warehouse.engine().undo("fix", false, null).status()).isEqualTo(Status.SUCCEEDED);
    assertThat(warehouse.rows("revenue")).containsExactly("03-01=1", "03-14=10", "03-17=200");
    assertThat(warehouse.rows("monthly")).containsExactly("03-01=211");
  }

  @Tag("slow")
  @Test
  void anUndoStaysUndoneUnderTheScheduleRecomputesARollupWithLaterLoadsAndCanBeUndone() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set(Warehouse.MONTHLY)
            .set("tables.revenue.rolling = 5")
            .set("tables.revenue.first-partition = 2024-01-01")
            .asOf("2024-01-04");
    warehouse.run(days("01-01", "01-03"));
    warehouse.sql(DOUBLED_SQL).run(days("01-01", "01-03").id("fix"));
    warehouse.addOrders("01-04=1");
    warehouse.asOf("2024-01-05").run(Request.builder());
    Result undone = warehouse.engine().undo("fix", false, "wrong after all");
    assertThat(totalChange(undone, "revenue")).isEqualTo("120 -> 60");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=62");
    assertThat(work(warehouse.run(Request.builder()))).isEmpty();
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10", "01-02=20", "01-03=30", "01-04=2");
    assertThat(work(warehouse.plan(days("01-01", "01-01"))))
        .containsExactly("01-01 pending undone");

    warehouse.engine().undo(undone.id(), false, null);
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=122");
    assertThat(warehouse.plan(days("01-01", "01-03")).table("revenue").count(Outcome.SKIPPED))
        .isEqualTo(3);
  }

  @Tag("slow")
  @Test
  void undoNeedsNeitherQueryNorSourceAndRefusesRewrittenPartitionsUnlessForced() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).sql(DOUBLED_SQL);
    warehouse.addOrders("01-04=4");
    warehouse.run(days("01-02", "01-04").id("fix"));
    warehouse.append("revenue", Warehouse.totals("01-02=1"), "day");
    warehouse.sql("SELECT broken").drop("orders");
    assertThatThrownBy(() -> warehouse.engine().undo("fix", false, null))
        .hasMessageContaining("2024-01-02 of revenue")
        .hasMessageContaining("--force");
    assertThat(work(warehouse.engine().undo("fix", true, null)))
        .containsExactly("01-02 written undone", "01-03 written undone", "01-04 cleared undone");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=30");
    assertThat(warehouse.engine().undo("fix", false, null).notes())
        .containsExactly("fix is already undone.");
  }

  @Tag("slow")
  @Test
  void cleanSparesAStageAndNamesTheUndoThatItEnds() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).sql(DOUBLED_SQL);
    warehouse.run(days("01-01", "01-01").id("old"));
    warehouse.run(days("01-02", "01-02").stage().id("waiting"));
    assertThat(folder.resolve("state/backups/bare/revenue").toFile().mkdirs()).isTrue();
    assertThat(warehouse.engine().clean(Duration.ofDays(30)))
        .containsExactly("Nothing is that old.");
    assertThat(
            warehouse
                .clock(Clock.offset(Clock.systemUTC(), Duration.ofDays(31)))
                .engine()
                .clean(Duration.ofDays(30)))
        .containsExactly(
            "Spared the staging of waiting, which is staged; cancel it to let go.",
            "Removed the backups of old: it can no longer be undone.");
    assertThatThrownBy(() -> warehouse.engine().undo("old", false, null))
        .hasMessageContaining("there is no backup of revenue");
    warehouse.engine().cancel("waiting");
    assertThat(folder.resolve("state/staging/waiting")).doesNotExist();
    assertThatThrownBy(() -> warehouse.engine().publish("waiting"))
        .hasMessageContaining("it is cancelled");
  }

  @Tag("slow")
  @Test
  void cleanSparesTheBackupsOfAnUnfinishedUndo() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).sql(DOUBLED_SQL);
    warehouse.run(days("01-01", "01-01").id("fix"));
    AtStep.kill(warehouse, Step.CLAIMED, 1, engine -> engine.undo("fix", false, null));
    assertThat(warehouse.engine().clean(Duration.ZERO))
        .containsExactly("Spared the backups of fix, whose undo is unfinished.");
    warehouse.engine().undo("fix", false, null);
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=30");
  }

  @Test
  void aDiffOfASelectionReachesDownstreamWritesNothingAndExitsThreeOnAFailedCheck() {
    Warehouse warehouse =
        Warehouse.threeDaysAdopted(folder)
            .set(Warehouse.MONTHLY)
            .set("tables.revenue { key = [day], checks.max-change.total = \"10%\" }")
            .sql(
                "SELECT day, sum(amount * 2) AS total FROM orders WHERE amount != 20 GROUP BY day");
    warehouse.addOrders("01-04=4");
    Result diff = warehouse.engine().diff(days("01-02", "01-04").build());
    assertThat(diff.status().exitCode()).isEqualTo(3);
    assertThat(diff.table("revenue").partitions())
        .extracting(PartitionResult::rowChanges)
        .containsExactly(new RowChanges(0, 1, 0), new RowChanges(0, 0, 1), new RowChanges(1, 0, 0));
    assertThat(totalChange(diff, "monthly")).isEqualTo("null -> 78");
    assertThat(diff.notes())
        .anyMatch(note -> note.contains("a run would stop at 2024-01-02..2024-01-03"));
    assertThat(
            List.of(
                warehouse.version("revenue"),
                warehouse.version("monthly"),
                warehouse.version("state/progress")))
        .containsExactly(0L, -1L, -1L);
  }

  @Tag("slow")
  @Test
  void verifySamplesThreePartitionsAndForgivesOnlyTheStatedTolerance() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=1", "01-02=2", "01-03=3", "01-04=4", "01-05=5")
            .sql("SELECT day, sum(amount * 1D) AS total FROM orders GROUP BY day");
    warehouse.run(days("01-01", "01-05"));
    warehouse.query("UPDATE @revenue SET total = total + IF(total = 2, 0.01, 1e-13)");
    Request finished = Request.builder().build();
    Result sampled = warehouse.engine().verify(finished, false, 1e-9);
    assertThat(sampled.status()).isEqualTo(Status.SUCCEEDED);
    assertThat(sampled.table("revenue").partitions())
        .extracting(PartitionResult::partition)
        .containsExactly("2024-01-01", "2024-01-03", "2024-01-05");
    Result all = warehouse.engine().verify(finished, true, 1e-9);
    assertThat(all.status().exitCode()).isEqualTo(3);
    assertThat(errors(all)).startsWith("2024-01-02: ").hasLineCount(1);
    assertThat(warehouse.engine().verify(days("01-01", "01-01").build(), true, 0).status())
        .isEqualTo(Status.CHECK_FAILED);
  }
}
