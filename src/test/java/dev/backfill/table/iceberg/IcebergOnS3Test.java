package dev.backfill.table.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.backfill.testing.Rows;
import dev.backfill.testing.S3Bucket;
import dev.backfill.testing.S3Gateway;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The refund story in a JDBC catalog on S3, by the command line. {@code BACKFILL_TEST_PYICEBERG}
 * names a Python with pyiceberg, pyarrow and sqlalchemy.
 */
@Tag("long")
class IcebergOnS3Test {
  private static final String RANGE = " --start 2024-01 --end 2024-03";

  @TempDir Path folder;
  private S3Bucket bucket;
  private SparkSession spark;

  @Test
  void buildStageDiffPublishLateRowAndUndo() throws Exception {
    try (S3Bucket opened = new S3Bucket()) {
      bucket = opened;
      spark = bucket.session();
      writeOrdersAndPipeline();

      backfill(
          "run"
              + RANGE
              + " --set tables.revenue.sql-file="
              + Path.of("conf/sql/revenue-ignoring-refunds.sql").toAbsolutePath());
      backfill("run" + RANGE + " --id fix --stage");
      assertThat(backfill("diff fix --table revenue").out()).contains("208,268.28 -> 191,279.67");
      assertThat(byPyIceberg("revenue")).isEqualTo("363 208268.28");

      backfill("publish fix");
      assertThat(byPyIceberg("revenue")).isEqualTo("363 191279.67");
      assertThat(totalOf("monthly_revenue")).isEqualTo("191279.67");
      assertThat(byPyIceberg("quarterly_revenue")).isEqualTo("1 191279.67");

      spark.sql(
          "INSERT INTO shop.sales.orders VALUES ('late', TIMESTAMP '2024-02-10 12:00:00', 'GB', 'completed', 100, 10)");
      bucket.gateway().drain();
      JsonNode late = backfill("run" + RANGE + " --id late --json").json();
      assertThat(
              bucket.gateway().drain().stream()
                  .map(S3Gateway.Call::target)
                  .filter(target -> target.contains("/orders/data/")))
          .isNotEmpty()
          .allMatch(target -> target.contains("2024-02-10"));
      assertThat(late.findValuesAsText("outcome")).filteredOn("written"::equals).hasSize(4);
      assertThat(totalOf("gross")).isEqualTo("208368.28");
      assertThat(byPyIceberg("quarterly_revenue")).isEqualTo("1 191369.67");

      backfill("undo late");
      spark.sql(
          "CALL shop.system.expire_snapshots(table => 'sales.revenue', older_than => TIMESTAMP '2999-01-01')");
      assertThat(spark.table("shop.sales.revenue.snapshots").count()).isOne();
      backfill("undo fix");
      assertThat(byPyIceberg("revenue")).isEqualTo("363 208268.28");
      assertThat(totalOf("monthly_revenue")).isEqualTo("208268.28");
      assertThat(byPyIceberg("quarterly_revenue")).isEqualTo("1 208268.28");
    }
  }

  private void writeOrdersAndPipeline() throws IOException {
    Map.of(
            "",
            "org.apache.iceberg.spark.SparkCatalog",
            ".type",
            "jdbc",
            ".uri",
            "jdbc:sqlite:" + folder.resolve("catalog.db"),
            ".warehouse",
            bucket.uri("lake"),
            ".cache-enabled",
            "false")
        .forEach((key, value) -> spark.conf().set("spark.sql.catalog.shop" + key, value));
    spark
        .read()
        .option("header", true)
        .csv("sample-data/orders.csv")
        .createOrReplaceTempView("typed");
    spark.sql(
        """
        CREATE TABLE shop.sales.orders USING iceberg PARTITIONED BY (days(ordered_at)) AS
        SELECT order_id, timestamp(ordered_at) AS ordered_at, country, status,
               CAST(total AS DECIMAL(12,2)) AS total, CAST(refund AS DECIMAL(12,2)) AS refund
        FROM typed
        """);
    Files.writeString(
        folder.resolve("pipeline.conf"),
        """
        include "%s"
        warehouse = "%s"
        backfill {
          catalogs.lake = null
          catalogs.shop { type = jdbc, uri = "jdbc:sqlite:%s", warehouse = "%s" }
          sources.orders = null
          sources.orders { table = "shop.sales.orders", time-column = ordered_at }
          tables.revenue { table = "shop.sales.revenue", sql-file = "%s" }
          tables.quarterly_revenue.table = "shop.sales.quarterly_revenue"
          tables.gross {
            path = ${warehouse}"/mixed/gross", partition-column = day
            sql = "SELECT to_date(ordered_at) AS day, sum(total) AS total_revenue FROM orders WHERE status <> 'cancelled' GROUP BY 1"
          }
        }
        """
            .formatted(
                Path.of("conf/iceberg.conf").toAbsolutePath(),
                bucket.uri("warehouse"),
                folder.resolve("catalog.db"),
                bucket.uri("lake"),
                Path.of("conf/sql/revenue.sql").toAbsolutePath()));
  }

  /** In a session that knows no catalog. */
  private Shell.Ending backfill(String words) {
    Shell.Ending ending =
        new Shell(SharedSpark::session, Map.of())
            .run(words + " --config " + folder.resolve("pipeline.conf"));
    assertThat(ending.exitCode()).as("%s", ending).isZero();
    return ending;
  }

  private String totalOf(String deltaTable) {
    return Rows.of(
            spark
                .read()
                .format("delta")
                .load(bucket.uri("warehouse/mixed/" + deltaTable))
                .selectExpr("sum(total_revenue)"))
        .get(0);
  }

  private String byPyIceberg(String table) throws Exception {
    String python = System.getenv("BACKFILL_TEST_PYICEBERG");
    assertThat(python).as("BACKFILL_TEST_PYICEBERG, which .ci/run sets").isNotNull();
    Process process =
        new ProcessBuilder(
                python,
                "src/test/resources/py_iceberg.py",
                folder.resolve("catalog.db").toString(),
                bucket.gateway().endpoint(),
                bucket.hadoop().get("fs.s3a.access.key"),
                bucket.hadoop().get("fs.s3a.secret.key"),
                "sales." + table,
                "total_revenue")
            .redirectErrorStream(true)
            .start();
    List<String> lines = process.inputReader(UTF_8).lines().toList();
    assertThat(process.waitFor()).as("%s", lines).isZero();
    return lines.get(lines.size() - 1);
  }
}
