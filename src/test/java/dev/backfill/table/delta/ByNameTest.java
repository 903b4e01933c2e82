package dev.backfill.table.delta;

import static dev.backfill.testing.Warehouse.days;
import static dev.backfill.testing.Warehouse.totals;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.io.FileAccess;
import dev.backfill.rows.Layout;
import dev.backfill.testing.GovernedFileSystem;
import dev.backfill.testing.Home;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import dev.backfill.time.Grain;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a catalog that forbids paths adds to {@code TableContractTest}. */
@Tag("long")
class ByNameTest {
  @TempDir Path folder;
  private Warehouse warehouse;

  @BeforeEach
  void oneDay() {
    warehouse = Warehouse.withOrders(folder, Home.DELTA_BY_NAME, "01-01=10").asOf("2024-01-02");
    warehouse.append("revenue", totals("01-01=1"), "day");
  }

  @Test
  void theCatalogDoesForbidPaths() {
    String location = warehouse.query("DESCRIBE DETAIL @revenue").first().getAs("location");
    SparkSession spark = SharedSpark.session();

    assertThatThrownBy(() -> spark.read().format("delta").load(location).count())
        .hasStackTraceContaining("access by path is forbidden");
    assertThatThrownBy(
            () ->
                new CommitLog(new FileAccess(spark.sessionState().newHadoopConf()), location)
                    .latestVersion())
        .hasStackTraceContaining("access by path is forbidden");
    assertThat(GovernedFileSystem.deniedIn(folder.toString())).isNotEmpty();
  }

  @Test
  void whatNeedsTheLogsFilesIsRefusedAtPlan() {
    assertThatThrownBy(
            () ->
                warehouse
                    .copy()
                    .sql("SELECT day, 'x' AS other FROM orders")
                    .plan(Request.builder().full()))
        .hasMessageContainingAll("Cannot rebuild", "forbids access by path", "ALTER TABLE");

    warehouse.append("texts", "SELECT '01.01.2024' AS day, 1L AS total");
    assertThatThrownBy(
            () ->
                warehouse
                    .with(
                        "tables.revenue." + warehouse.key("texts"),
                        "tables.revenue.partition-format=dd.MM.yyyy")
                    .plan(days("01-01", "01-01")))
        .hasMessageContaining("does not sort as time does");

    warehouse.query(
        "ALTER TABLE @revenue SET TBLPROPERTIES ('delta.feature.generatedColumns' = 'supported')");
    warehouse.set("time-zone = Asia/Tokyo");
    assertThatThrownBy(() -> warehouse.plan(days("01-01", "01-01")))
        .hasMessageContainingAll("generated columns", "writer-time-zone");
    warehouse.set("tables.revenue.writer-time-zone = UTC").run(days("01-01", "01-01"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      TIMESTAMP_NTZ '2023-12-31 23:59:59' | TIMESTAMP_NTZ '2024-01-01 23:59:59' | TIMESTAMP_NTZ '2024-01-02 00:00:00' | partition-format = null
      TIMESTAMP '2023-12-31 22:59:59Z' | TIMESTAMP '2023-12-31 23:00:00Z' | TIMESTAMP '2024-01-01 23:00:00Z' | partition-format = null
      '2023-12-31 23' | '2024-01-01 23' | '2024-01-02 00' | partition-format = "yyyy-MM-dd HH"
      20231231 | 20240101 | 20240102 | partition-format = yyyyMMdd
      """)
  void eachKindOfTimeIsReplacedToItsEdges(
      String before, String inside, String after, String format) {
    warehouse.append(
        "edges",
        "SELECT * FROM VALUES (%s, 1L), (%s, 2L), (%s, 3L) AS t(day, total)"
            .formatted(before, inside, after));

    warehouse
        .set("time-zone = Europe/Berlin")
        .set(
            "tables.revenue { %s, %s, writer-time-zone = America/New_York }"
                .formatted(warehouse.key("edges"), format))
        .run(days("01-01", "01-01"));

    assertThat(Rows.of(warehouse.query("SELECT total FROM @edges")))
        .containsExactly("1", "10", "3");
  }

  @Test
  void aWholeTableIsReplacedAndAnHourThatRepeatsIsNoBound() {
    warehouse.append("whole", "SELECT 1L AS total");
    warehouse
        .set(
            "tables.whole { %s, grain = none, sql = \"SELECT sum(amount) AS total FROM orders\" }"
                .formatted(warehouse.key("whole")))
        .run(Request.builder().tables("whole").full());
    assertThat(warehouse.rows("whole")).containsExactly("10");

    Layout hours =
        new Layout(
            "t",
            new StructType(),
            new TimeColumn(List.of("ts"), TimeColumn.Kind.TIMESTAMP, null, ZoneOffset.UTC),
            Grain.HOUR,
            ZoneOffset.UTC);
    Windows repeated =
        Windows.of(
            List.of(
                new Window(
                    Instant.parse("2024-10-27T01:00:00Z"), Instant.parse("2024-10-27T02:00:00Z"))));
    assertThatThrownBy(() -> PlainCondition.of(hours, repeated, ZoneId.of("Europe/Berlin")))
        .hasMessageContaining("clocks repeat");
  }

  @Test
  void theTablesConstraintsAndPartitioningStay() {
    warehouse.query("ALTER TABLE @revenue ADD CONSTRAINT small CHECK (total < 15)");
    warehouse.run(days("01-01", "01-01"));

    assertThat(Rows.errors(warehouse.sql(Warehouse.DOUBLED_SQL).attempt(days("01-01", "01-01"))))
        .contains("CHECK constraint small");
    assertThat(
            Rows.of(warehouse.query("DESCRIBE DETAIL @revenue").selectExpr("partitionColumns[0]")))
        .containsExactly("day");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10");
  }
}
