package dev.backfill.table.delta;

import static dev.backfill.testing.Warehouse.days;
import static dev.backfill.testing.Warehouse.totals;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.io.FileAccess;
import dev.backfill.testing.GovernedFileSystem;
import dev.backfill.testing.Home;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a catalog that forbids paths adds to {@code TableContractTest}. */
@Tag("slow")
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

    warehouse.query(
        "ALTER TABLE @revenue SET TBLPROPERTIES ('delta.feature.generatedColumns' = 'supported')");
    warehouse.set("time-zone = Asia/Tokyo");
    assertThatThrownBy(() -> warehouse.plan(days("01-01", "01-01")))
        .hasMessageContainingAll("generated columns", "writer-time-zone");
    warehouse.set("tables.revenue.writer-time-zone = UTC").run(days("01-01", "01-01"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10");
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
