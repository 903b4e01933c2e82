package dev.backfill.service;

import static dev.backfill.testing.Rows.errors;
import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.DOUBLED_SQL;
import static dev.backfill.testing.Warehouse.days;
import static dev.backfill.testing.Warehouse.totals;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Impact;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Step;
import dev.backfill.run.Completion;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Operator;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Undo is exact whatever came between, on real tables. {@code ModelTest} tries many more orders.
 */
class UndoHistoryTest {
  private static final List<String> ORIGINAL = List.of("01-01=10", "01-02=20", "01-03=30");

  @TempDir Path folder;

  private Warehouse warehouse() {
    return Warehouse.threeDaysAdopted(folder).sql(DOUBLED_SQL);
  }

  @Test
  void aTrialInASandboxIsUndoneThereAndNeverInTheRealTable() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder);
    warehouse.with("tables.revenue.path=sandbox/t").run(days("01-01", "01-02").id("trial"));

    assertThat(work(warehouse.plan(days("01-01", "01-01"))))
        .containsExactly("01-01 pending missing");
    assertThatThrownBy(
            () -> warehouse.with("tables.revenue.path=revenue").engine().undo("trial", true, null))
        .hasMessageContainingAll(warehouse.path("sandbox/t"), warehouse.path("revenue"));
    assertThatThrownBy(() -> warehouse.run(days("01-03", "01-03").id("trial")))
        .hasMessageContaining(warehouse.path("sandbox/t"));
    assertThat(warehouse.engine().undo("trial", true, null).status()).isEqualTo(Status.SUCCEEDED);

    assertThat(warehouse.rows("sandbox/t")).isEmpty();
    assertThat(warehouse.version("revenue")).isZero();
  }

  @Tag("slow")
  @Test
  void aCopyOfTheTableAndATableCreatedAnewAreOtherTables() throws IOException {
    Warehouse warehouse = warehouse();
    warehouse.run(days("01-01", "01-01").id("fix"));
    FileUtils.copyDirectory(folder.resolve("revenue").toFile(), folder.resolve("copy").toFile());

    assertThatThrownBy(
            () ->
                warehouse.copy().set("tables.revenue.path = copy").engine().undo("fix", true, null))
        .hasMessageContainingAll(warehouse.path("copy"), warehouse.path("revenue"));
    warehouse.drop("revenue");
    warehouse.append("revenue", totals("01-01=20"), "day");
    assertThatThrownBy(() -> warehouse.engine().undo("fix", true, null))
        .hasMessageContaining("was dropped since");
    assertThatThrownBy(() -> warehouse.engine().diffOf("fix"))
        .hasMessageContaining("was dropped since");
  }

  @Tag("slow")
  @Test
  void aRowThatCameAfterAFailedCommitIsRestoredWithTheRest() {
    Warehouse warehouse = warehouse();
    warehouse.query(
        "ALTER TABLE @revenue ADD CONSTRAINT odd CHECK (day != '2024-01-01' OR total != 20)");
    assertThat(errors(warehouse.attempt(days("01-01", "01-01").id("fix")))).contains("odd");
    warehouse.append("revenue", totals("01-01=777"), "day");
    warehouse.query("ALTER TABLE @revenue DROP CONSTRAINT odd");

    warehouse.engine().resume("fix");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=20", "01-03=30");
    warehouse.engine().undo("fix");

    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10", "01-01=777", "01-02=20", "01-03=30");
  }

  @Test
  void aRowThatCameBetweenTwoCommitsStaysInTheBackupThatUndoNames() {
    Warehouse warehouse = warehouse();
    warehouse.run(days("01-01", "01-01").id("fix"));
    warehouse.append("revenue", totals("01-01=777"), "day");
    warehouse.run(days("01-01", "01-01").id("fix"));

    Result undone = warehouse.engine().undo("fix");

    assertThat(warehouse.rows("revenue")).isEqualTo(ORIGINAL);
    String backup =
        undone
            .notes()
            .get(0)
            .replaceFirst(".*2024-01-01 between two commits.* stays in the backup (.*)\\.", "$1");
    assertThat(Rows.of(SharedSpark.session().read().parquet(backup)))
        .containsExactly("01-01=20", "01-01=777");
  }

  @Test
  void anotherJobsCommitIsNotOursForLookingLikeOne() {
    Warehouse warehouse = warehouse();
    for (String metadata : List.of("backfill of late rows", "backfill fix " + UUID.randomUUID())) {
      AtStep rival =
          new AtStep(
              Step.BACKED_UP,
              1,
              () ->
                  warehouse
                      .query(totals("01-01=777"))
                      .write()
                      .format("delta")
                      .mode("append")
                      .option("userMetadata", metadata)
                      .save(warehouse.path("revenue")));
      assertThat(
              warehouse
                  .copy()
                  .listener(rival)
                  .attempt(days("01-01", "01-01").id("fix"))
                  .status()
                  .exitCode())
          .isEqualTo(4);
    }
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10", "01-01=777", "01-01=777", "01-02=20", "01-03=30");
  }

  @Test
  void aMissingOrDamagedBackupIsRefusedBeforeAnyWrite() throws IOException {
    Warehouse warehouse = warehouse();
    warehouse.run(days("01-01", "01-02").batchSize(1).id("fix"));
    Path rows;
    try (Stream<Path> files = Files.list(folder.resolve("state/backups/fix/revenue"))) {
      rows = files.filter(Files::isDirectory).max(Comparator.naturalOrder()).orElseThrow();
    }
    Path record = Path.of(rows + ".json");
    String json = Files.readString(record);

    Files.delete(record);
    assertThatThrownBy(() -> warehouse.engine().undo("fix", true, null))
        .hasMessageContaining("the backup of 2024-01-02 in revenue is missing");
    Files.writeString(record, json.substring(0, 50));
    assertThatThrownBy(() -> warehouse.engine().undo("fix"))
        .hasMessageContaining("Cannot read the backup record");
    Files.writeString(record, json);
    FileUtils.cleanDirectory(rows.toFile());
    assertThatThrownBy(() -> warehouse.engine().undo("fix"))
        .hasMessageContaining("the backup of 2024-01-02 does not give the rows");

    assertThat(warehouse.version("revenue")).isEqualTo(2);
    assertThat(warehouse.engine().describe("fix").backfill().state()).isEqualTo("finished");
  }

  @Tag("slow")
  @Test
  void aRebuildNeverRemovesARowThatArrivedOutsideItsPartitions() {
    Warehouse warehouse =
        Warehouse.threeDaysAdopted(folder)
            .asOf("2024-01-04")
            .sql("SELECT day, 'x' AS label FROM orders");
    AtStep load =
        new AtStep(Step.CLAIMED, 1, () -> warehouse.append("revenue", totals("01-09=9"), "day"));

    assertThat(warehouse.copy().listener(load).attempt(Request.builder().full()).status())
        .isEqualTo(Status.OVERTAKEN);
    assertThat(warehouse.rows("revenue")).contains("01-09=9");
  }

  @Tag("slow")
  @Test
  void dryRunsShowTheImpactAndWriteNothingAndEveryActIsOnRecord() {
    Warehouse warehouse = warehouse().set("tables.revenue.checks.max-change.total = \"10%\"");
    assertThat(
            warehouse
                .user("a")
                .attempt(days("01-01", "01-01").stage().id("fix").reason("Wrong rate"))
                .status()
                .exitCode())
        .isEqualTo(3);
    Operator second = warehouse.user("b").engine();
    BackfillService service = second.service();
    assertThat(
            service
                .resume(
                    second.caller(),
                    "fix",
                    request -> request.toBuilder().acceptCheck("max-change").build(),
                    "Intended")
                .next())
        .containsExactly("publish fix");
    Caller third = warehouse.user("c").engine().caller();

    long recorded = warehouse.version("state/progress");
    assertThat(totalsOf(service.publish(third, "fix", null, true))).isEqualTo("planned 10 -> 20");
    assertThat(List.of(warehouse.version("revenue"), warehouse.version("state/progress")))
        .containsExactly(0L, recorded);
    service.publish(third, "fix", "Signed off", false);
    assertThat(totalsOf(service.undo(third, "fix", false, null, true)))
        .isEqualTo("planned 20 -> 10");
    assertThat(List.of(warehouse.version("revenue"), warehouse.version("state/progress")))
        .containsExactly(1L, recorded + 2);

    assertThat(second.describe("fix").acts())
        .extracting(
            act -> act.kind().label() + " " + act.user() + " " + act.reason() + " " + act.detail())
        .containsExactly(
            "stage a Wrong rate null",
            "resume b Intended null",
            "waiver b Intended max-change",
            "publish c Signed off null");
  }

  private static String totalsOf(Completion done) {
    Impact impact = done.result().table("revenue").impact();
    return done.result().status().label()
        + " "
        + impact.before().sums().get("total")
        + " -> "
        + impact.after().sums().get("total");
  }
}
