package dev.backfill.service;

import static dev.backfill.testing.Rows.errors;
import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.DOUBLED_SQL;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Races, ordered by hand: the rival acts when the run reaches a step. */
class OtherWritersTest {
  @TempDir Path folder;

  @Tag("slow")
  @Test
  void theLaterClaimWinsAndTheEarlierRunIsTold() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    warehouse.append("revenue", "SELECT DATE '2024-01-02' AS day, 'old' AS country", "day");
    AtStep rival =
        new AtStep(
            Step.BACKED_UP,
            1,
            () ->
                warehouse
                    .copy()
                    .sql("SELECT day, 'FR' AS country FROM orders")
                    .run(days("01-02", "01-02").id("fr")));
    Result earlier =
        warehouse
            .copy()
            .sql("SELECT day, 'UK' AS country FROM orders")
            .listener(rival)
            .attempt(days("01-01", "01-02").id("uk"));
    assertThat(rival.fired()).isTrue();
    assertThat(earlier.status().exitCode()).isEqualTo(4);
    assertThat(errors(earlier)).startsWith("2024-01-02: A later run has claimed it");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=UK", "01-02=FR");
    assertThat(
            Rows.of(
                warehouse.query(
                    "SELECT partition, backfill_id FROM @state/progress WHERE status = 'success'")))
        .containsExactly("01-01=uk", "01-02=fr");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCommitReplacesOnlyTheRowsThatWereBackedUp(boolean partitioned) {
    Warehouse warehouse = Warehouse.threeDays(folder).sql(DOUBLED_SQL);
    String[] layout = partitioned ? new String[] {"day"} : new String[0];
    warehouse.append("revenue", Warehouse.totals("01-02=20"), layout);
    AtStep load =
        new AtStep(
            Step.BACKED_UP,
            1,
            () -> warehouse.append("revenue", Warehouse.totals("01-02=1"), layout));
    assertThat(warehouse.copy().listener(load).attempt(days("01-02", "01-02").id("fix")).status())
        .isEqualTo(Status.OVERTAKEN);
    assertThat(warehouse.rows("revenue")).containsExactly("01-02=1", "01-02=20");

    AtStep elsewhere =
        new AtStep(
            Step.BACKED_UP,
            1,
            () -> warehouse.append("revenue", Warehouse.totals("01-03=3"), layout));
    warehouse.copy().listener(elsewhere).run(days("01-02", "01-02").id("fix"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-02=40", "01-03=3");
    warehouse.engine().undo("fix", false, null);
    assertThat(warehouse.rows("revenue")).containsExactly("01-02=1", "01-02=20", "01-03=3");
  }

  @Tag("slow")
  @Test
  void twoRunsThatBothCreateTheTableLoseNothing() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    AtStep rival = new AtStep(Step.BACKED_UP, 1, () -> warehouse.run(days("01-03", "01-03")));
    warehouse.copy().listener(rival).run(days("01-01", "01-02"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=30");
  }

  @Tag("slow")
  @Test
  void aCancelledRunAndAStoppedOneEndAfterTheirBatch() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    AtStep cancel = new AtStep(Step.COMPUTED, 1, () -> warehouse.engine().cancel("fix"));
    Result cancelled =
        warehouse
            .copy()
            .listener(cancel)
            .attempt(days("01-01", "01-03").batchSize(1).newestFirst().id("fix"));
    assertThat(cancelled.status()).isEqualTo(Status.INCOMPLETE);
    assertThat(warehouse.rows("revenue")).containsExactly("01-03=30");

    AtStep signal = new AtStep(Step.COMPUTED, 1, () -> {});
    Result stopped =
        warehouse
            .copy()
            .listener(signal)
            .stopWhen(signal::fired)
            .attempt(days("01-01", "01-03").batchSize(1));
    assertThat(work(stopped)).containsExactly("01-01 written missing", "01-02 pending missing");
  }

  @Tag("slow")
  @Test
  void aPublishThatIsCancelledEndsAfterItsTable() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).set(Warehouse.MONTHLY);
    warehouse.append("monthly", "SELECT DATE '2024-01-01' AS month, 60L AS total");
    warehouse.sql(DOUBLED_SQL).run(days("01-01", "01-03").stage().id("fix"));
    AtStep cancel = new AtStep(Step.RECORDED, 1, () -> warehouse.engine().cancel("fix"));
    Result published = warehouse.copy().listener(cancel).engine().publish("fix");
    assertThat(cancel.fired()).isTrue();
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=60");
    assertThat(published.status()).isEqualTo(Status.INCOMPLETE);
    assertThat(published.notes()).anyMatch(note -> note.contains("cancelled"));
    warehouse.engine().undo("fix", false, null);
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=30");
    warehouse.run(days("01-01", "01-03"));
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=120");
  }

  @Tag("slow")
  @Test
  void anUndoThatIsCancelledEndsAfterItsTable() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).set(Warehouse.MONTHLY);
    warehouse.append("monthly", "SELECT DATE '2024-01-01' AS month, 60L AS total");
    warehouse.sql(DOUBLED_SQL).run(days("01-01", "01-03").id("fix"));
    AtStep cancel = new AtStep(Step.RECORDED, 1, () -> warehouse.engine().cancel("undo-fix"));
    Result undone = warehouse.copy().listener(cancel).engine().undo("fix", false, null);
    assertThat(cancel.fired()).isTrue();
    assertThat(undone.status()).isEqualTo(Status.INCOMPLETE);
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=120");
    warehouse.engine().undo("fix", false, null);
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=60");
  }

  @Tag("slow")
  @Test
  void aStageThatVanishesDuringItsPublishLeavesTheTableAsItWas() {
    Warehouse warehouse = Warehouse.threeDays(folder).sql(DOUBLED_SQL);
    warehouse.append("revenue", Warehouse.totals("01-02=20"));
    warehouse.run(days("01-02", "01-02").stage().id("fix"));
    AtStep removal = new AtStep(Step.CLAIMED, 1, () -> warehouse.drop("state/staging"));
    Result published = warehouse.copy().listener(removal).engine().publish("fix");
    assertThat(removal.fired()).isTrue();
    assertThat(warehouse.rows("revenue")).containsExactly("01-02=20");
    assertThat(published.status()).isEqualTo(Status.OVERTAKEN);
    warehouse.engine().resume("fix", request -> request);
    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("revenue")).containsExactly("01-02=40");
  }
}
