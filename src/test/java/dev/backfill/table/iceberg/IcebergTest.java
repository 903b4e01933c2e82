package dev.backfill.table.iceberg;

import static dev.backfill.testing.Warehouse.DOUBLED_SQL;
import static dev.backfill.testing.Warehouse.days;
import static dev.backfill.testing.Warehouse.totals;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Step;
import dev.backfill.table.RowsChanged;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Home;
import dev.backfill.testing.Lake;
import dev.backfill.testing.Race;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Upkeep;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.expressions.Expressions;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Iceberg adds to {@code TableContractTest}. */
class IcebergTest {
  @TempDir Path folder;
  private Warehouse warehouse;

  @BeforeEach
  void threeDays() {
    warehouse =
        Warehouse.withOrders(folder, Home.ICEBERG, "01-01=10", "01-02=20", "01-03=30")
            .asOf("2024-01-05");
  }

  private Table table(String name) {
    return Lake.table(warehouse.name(name));
  }

  private List<String> stale() {
    return Rows.work(warehouse.plan(days("01-01", "01-03")));
  }

  private void create(String table, String clauses, String rows) {
    warehouse.query(
        "CREATE OR REPLACE TABLE @%s USING iceberg %s AS SELECT /*+ COALESCE(1) */ * FROM (%s)"
            .formatted(table, clauses, rows));
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "PARTITIONED BY (months(day))",
        "PARTITIONED BY (bucket(2, total))",
        "TBLPROPERTIES ('write.metadata.metrics.default' = 'none')",
        "TBLPROPERTIES ('format-version' = '1', 'write.format.default' = 'avro')",
        "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')",
        "PARTITIONED BY (day) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'format-version' = '3')",
        "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'format-version' = '3', 'write.spark.accept-any-schema' = 'true')"
      })
  void anyLayoutIsReplacedExactlyAndDeletedRowsStayDeleted(String clauses) {
    create(
        "revenue",
        clauses,
        totals("01-01=1", "01-01=91", "01-02=2", "01-02=92", "01-03=3", "02-01=4")
            + " UNION ALL SELECT NULL, 5");
    warehouse.query("DELETE FROM @revenue WHERE total > 90");
    assertThat(table("revenue").currentSnapshot().deleteManifests(table("revenue").io()).isEmpty())
        .isEqualTo(!clauses.contains("merge-on-read"));

    warehouse.run(days("01-02", "01-02").id("fix"));
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=1", "01-02=20", "01-03=3", "02-01=4", "null=5");

    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=1", "01-02=2", "01-03=3", "02-01=4", "null=5");
  }

  @Test
  void filesOfEverySpecThatTheTableHasHadAreReplaced() {
    create("revenue", "", totals("01-01=1", "01-02=2"));
    table("revenue").updateSpec().addField(Expressions.month("day")).commit();
    warehouse.append("revenue", totals("01-02=3", "01-03=4"));
    table("revenue").updateSpec().removeField("day_month").addField("day").commit();
    warehouse.append("revenue", totals("01-02=5", "01-04=6"));

    warehouse.run(days("01-02", "01-02"));

    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=1", "01-02=20", "01-03=4", "01-04=6");
  }

  @Tag("slow")
  @Test
  void deleteFilesOfBothKindsChangeTheirDaysAlone() throws IOException {
    warehouse.query(
        "ALTER TABLE @orders SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')");
    warehouse.addOrders("01-01=1", "01-01=2", "01-03=77");
    warehouse.run(days("01-01", "01-03"));

    warehouse.query("DELETE FROM @orders WHERE amount = 1");
    assertThat(stale()).containsExactly("01-01 pending input-changed");

    // As Flink writes them: for the whole table, under a spec with no partitions.
    Table orders = table("orders");
    orders.updateSpec().removeField("day").commit();
    Schema key = orders.schema().select("amount");
    EqualityDeleteWriter<Record> deletes =
        new GenericFileWriterFactory.Builder(orders)
            .equalityFieldIds(new int[] {key.findField("amount").fieldId()})
            .equalityDeleteRowSchema(key)
            .build()
            .newEqualityDeleteWriter(
                EncryptedFiles.plainAsEncryptedOutput(
                    orders.io().newOutputFile(folder + "/deletes.parquet")),
                orders.spec(),
                null);
    try (deletes) {
      deletes.write(GenericRecord.create(key).copy("amount", 77));
    }
    orders.newRowDelta().addDeletes(deletes.toDeleteFile()).commit();

    assertThat(Rows.work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly("01-01 written input-changed", "01-03 written input-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=12", "01-02=20", "01-03=30");
  }

  @Test
  void aLateRowIsFoundAfterExpiryAndCompactionWithoutTheOtherDaysFiles() {
    warehouse.run(days("01-01", "01-03"));
    warehouse.addOrders("01-04=1");
    Upkeep.compact(warehouse, Home.ICEBERG, "orders");
    assertThat(Rows.work(warehouse.run(days("01-01", "01-03")))).isEmpty();

    warehouse.addOrders("01-02=5");
    Upkeep.dropOldFiles(warehouse, Home.ICEBERG, "orders");
    assertThat(table("orders").snapshots()).hasSize(1);
    deleteFilesBut("orders", "01-02");

    assertThat(Rows.work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly("01-02 written input-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=25", "01-03=30");
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"timestamp_ntz, days(ts)", "timestamp, hours(ts)"})
  void norDoTimesOrTheirDigestsNeedThem(String type, String partitioning) {
    String times =
        "SELECT CAST(day AS %s) + INTERVAL 9 HOURS AS ts, amount FROM @orders".formatted(type);
    create("times", "PARTITIONED BY (" + partitioning + ")", times);
    warehouse
        .set("sources.times { %s, time-column = ts }".formatted(warehouse.key("times")))
        .sql(
            "SELECT to_date(ts) AS day, sum(amount) AS total FROM times WHERE amount < 30 GROUP BY 1")
        .run(days("01-01", "01-03"));

    // An empty result has the job count the input's rows.
    warehouse.query("INSERT INTO @times " + times + " WHERE amount = 30");
    deleteFilesBut("times", "01-03");

    assertThat(Rows.work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly("01-03 unchanged input-changed");
  }

  private void deleteFilesBut(String table, String day) {
    assertThat(
            warehouse
                .query("SELECT file_path FROM @%s.files".formatted(table))
                .as(Encoders.STRING())
                .collectAsList())
        .filteredOn(file -> !file.contains("=2024-" + day))
        .hasSizeGreaterThan(1)
        .allSatisfy(file -> Files.delete(Path.of(file)));
  }

  @Tag("slow")
  @Test
  void aRollbackAndAChangeOfColumnsWithNoSnapshotAreChanges() {
    long first = warehouse.version("orders");
    warehouse.addOrders("01-02=5");
    warehouse.run(days("01-01", "01-03"));

    table("orders").manageSnapshots().rollbackTo(first).commit();
    assertThat(Rows.work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly("01-02 written input-changed");

    warehouse.query("ALTER TABLE @orders RENAME COLUMN amount TO former");
    warehouse.query("ALTER TABLE @orders ADD COLUMN amount INT");
    warehouse.run(days("01-01", "01-03"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=null", "01-02=null", "01-03=null");
  }

  @Tag("slow")
  @Test
  void neitherACachedTableNorTheSessionsBranchHidesTheMainBranch() {
    warehouse.query(
        "CREATE TABLE @revenue (day DATE, total BIGINT) USING iceberg TBLPROPERTIES ('write.wap.enabled' = 'true')");
    warehouse.query("ALTER TABLE @orders SET TBLPROPERTIES ('write.wap.enabled' = 'true')");
    table("orders").manageSnapshots().createBranch("audit").commit();
    SparkSession cluster = Lake.anotherJob();
    cluster.conf().set("spark.wap.branch", "audit");
    warehouse.session(cluster).run(days("01-01", "01-03"));

    warehouse.addOrders("01-02=5");
    warehouse.run(days("01-01", "01-03"));

    table("revenue").refresh();
    assertThat(table("revenue").refs()).containsOnlyKeys("main");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=25", "01-03=30");
  }

  @Tag("slow")
  @Test
  void aCompactionDuringTheCommitIsNoConflict() {
    create("revenue", "", totals("01-01=1", "01-02=2"));
    AtStep compaction =
        new AtStep(Step.BACKED_UP, 1, () -> Upkeep.compact(warehouse, Home.ICEBERG, "revenue"));

    warehouse.listener(compaction).run(days("01-02", "01-02"));

    assertThat(compaction.fired()).isTrue();
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=1", "01-02=20");
  }

  @Tag("slow")
  @Test
  void aRebuildIsOneCommitAndItsUndoBringsBackTheColumns() {
    warehouse.query(
        "CREATE TABLE @revenue (day DATE, old STRING NOT NULL COMMENT 'why', total INT NOT NULL COMMENT 'net') USING iceberg PARTITIONED BY (day)");
    warehouse.query("INSERT INTO @revenue VALUES (DATE '2024-01-01', 'x', 1)");
    String before = warehouse.query("SELECT * FROM @revenue").schema().toDDL();

    warehouse.sql(
        "SELECT sum(amount) / 4 AS total, day, named_struct('n', count(*)) AS more FROM orders GROUP BY day");
    warehouse.run(Request.builder().full().allowEmpty().id("rebuild"));
    assertThat(warehouse.rows("revenue"))
        .containsExactly("2.5=01-01=[1]", "5.0=01-02=[1]", "7.5=01-03=[1]");
    assertThat(warehouse.query("SELECT total FROM @revenue").schema().toDDL())
        .isEqualTo("total DOUBLE NOT NULL COMMENT 'net'");
    assertThat(table("revenue").history()).hasSize(2);

    warehouse.engine().undo("rebuild");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=x=1");
    assertThat(warehouse.query("SELECT * FROM @revenue").schema().toDDL()).isEqualTo(before);

    assertThatThrownBy(
            () ->
                warehouse
                    .sql("SELECT timestamp(day) AS day, 1 AS other FROM orders")
                    .plan(Request.builder().full().allowEmpty()))
        .hasMessageContaining("it is or was partitioned by day");
    table("revenue").manageSnapshots().createBranch("audit").commit();
    assertThatThrownBy(() -> warehouse.sql(DOUBLED_SQL).plan(Request.builder().full().allowEmpty()))
        .hasMessageContaining("its branch audit");
    assertThatThrownBy(
            () ->
                warehouse
                    .set("tables.revenue." + warehouse.key("revenue.branch_audit"))
                    .plan(days("01-01", "01-01")))
        .hasMessageContaining("names a branch");
  }

  @Tag("slow")
  @Test
  void aColumnThatIsSwappedDuringTheCommitIsNotVouchedFor() {
    create("revenue", "", totals("01-01=1"));
    String vouched =
        new Race(warehouse)
            .replace(
                "2024-01-01",
                10,
                "ALTER TABLE @revenue ADD COLUMN spare INT",
                "ALTER TABLE @revenue DROP COLUMN total");

    assertThat(Stamp.parse(vouched).orElseThrow().snapshot())
        .isEqualTo(table("revenue").currentSnapshot().parentId());
  }

  @Tag("slow")
  @Test
  void anOvertakenCommitLeavesNoFiles() throws IOException {
    create("revenue", "", totals("01-01=1", "01-02=2"));

    assertThatThrownBy(
            () ->
                new Race(warehouse)
                    .replace(
                        "2024-01-01", 10, "INSERT INTO @revenue VALUES (DATE '2024-01-01', 7)"))
        .isInstanceOf(RowsChanged.class);

    try (Stream<Path> files = Files.walk(Path.of(table("revenue").location()))) {
      assertThat(files.filter(file -> file.toString().endsWith(".parquet"))).hasSize(2);
    }
  }

  @Tag("slow")
  @Test
  void aTableThatWeCreatedIsUndoneAfterItWasReplacedByItsOwnRows() {
    warehouse.run(days("01-01", "01-02").id("first"));
    create("revenue", "", "SELECT * FROM @revenue");

    warehouse.engine().undo("first");

    assertThat(warehouse.rows("revenue")).isEmpty();
  }

  @Test
  void aCatalogsKeysAreSecrets() {
    Pipeline pipeline =
        warehouse
            .set(
                "catalogs.own { type = rest, credential = id-and-secret, s3.sse.key = c2VjcmV0IGtleQ, s3.sse.type = custom }")
            .engine()
            .service()
            .pipeline();

    assertThat(pipeline.redact("id-and-secret c2VjcmV0IGtleQ custom")).isEqualTo("*** *** custom");
  }

  @Tag("slow")
  @Test
  void textDaysAWholeTableAPartAndAnEnvironmentWork() {
    warehouse
        .set("environments.dev.root = dev")
        .set("tables.revenue.partition-format = yyyyMMdd")
        .set(
            "tables.all { %s, grain = none, sql = \"SELECT sum(total) AS total FROM revenue\" }"
                .formatted(warehouse.key("all")));
    warehouse.run(days("01-01", "01-03"));
    assertThat(table("revenue").spec().toString()).contains("day: identity");

    warehouse.sql(DOUBLED_SQL).in("dev").run(days("01-01", "01-01"));
    assertThat(new Warehouse(folder).rows("dev/all")).containsExactly("70");
    assertThat(warehouse.rows("all")).containsExactly("60");

    warehouse.run(days("01-01", "01-03").tables("revenue").where("day = '20240102'"));
    assertThat(warehouse.rows("revenue"))
        .containsExactly("20240101=10", "20240102=40", "20240103=30");
    assertThat(warehouse.rows("all")).containsExactly("80");
  }

  @Test
  void aSourceWithReaderOptionsIsLeftToSpark() {
    long then = warehouse.version("orders");
    warehouse.addOrders("01-01=5");

    warehouse
        .set("sources.orders { format = iceberg, options.versionAsOf = " + then + " }")
        .run(days("01-01", "01-01"));

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "tables.revenue.sql = \"SELECT day, 1S AS total FROM orders\" | has no type for SMALLINT",
        "tables.revenue.format = delta | lies in an Iceberg catalog",
        "tables.revenue { table = revenue, format = iceberg } | lies in no Iceberg catalog",
        "tables.revenue { table = null, path = r, format = iceberg } | found by name",
        "tables.revenue.writer-time-zone = UTC | do not depend on its writers",
        "catalogs.own.uri = x | catalogs.own.type is missing",
        "catalogs.own { type = hadoop, warehouse = w }, sources.orders.table = own.db.t | has no such table",
        "catalogs.own { type = jdbc, warehouse = w, uri = \"jdbc:none:db?password=hunter2hunter2\" }, tables.revenue.table = own.db.t | Cannot open the catalog"
      })
  void whatCannotWorkIsRefusedAtPlan(String setting, String cause) {
    assertThatThrownBy(() -> warehouse.set(setting).plan(days("01-01", "01-01")))
        .isInstanceOfSatisfying(
            BackfillException.class,
            refusal -> assertThat(refusal.status()).isEqualTo(Status.REFUSED))
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hunter2");
  }
}
