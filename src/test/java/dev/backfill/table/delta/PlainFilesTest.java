package dev.backfill.table.delta;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Outcome;
import dev.backfill.api.Result;
import dev.backfill.io.FileAccess;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("long")
class PlainFilesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      '007'  | 'delta.appendOnly' = 'false'           | true
      NULL   | 'delta.appendOnly' = 'false'           | true
      'a b%' | 'delta.appendOnly' = 'false'           | false
      '007'  | 'delta.enableDeletionVectors' = 'true' | false
      '007'  | 'delta.columnMapping.mode' = 'name'    | false
      '007'  | 'delta.randomizeFilePrefixes' = 'true' | false
      """)
  void filesAreReadWithoutDeltaOnlyWhereThatGivesTheSameRows(
      String shop, String property, boolean plain) {
    Warehouse warehouse = new Warehouse(folder.resolve("a folder"));
    warehouse.query(
        "CREATE TABLE @orders USING delta PARTITIONED BY (day, shop) TBLPROPERTIES (%s) AS SELECT DATE '2024-01-01' AS day, string(%s) AS shop, id FROM range(0, 3, 1, 1)"
            .formatted(property, shop));
    warehouse.query("DELETE FROM @orders WHERE id = 1");
    DeltaSnapshot pin =
        DeltaSnapshot.latest(
                SharedSpark.session(),
                new FileAccess(SharedSpark.session().sparkContext().hadoopConfiguration()),
                warehouse.path("orders"),
                null)
            .orElseThrow();

    Dataset<Row> rows = pin.plainFiles("day = '2024-01-01'");

    assertThat(rows.equals(pin.rows())).isNotEqualTo(plain);
    assertThat(rows.schema()).isEqualTo(pin.rows().schema());
    assertThat(Rows.of(rows)).hasSize(2).isEqualTo(warehouse.rows("orders"));
  }

  @Test
  void onDatabricksTheyAreNeverReadWithoutDelta() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    SparkSession spark = SharedSpark.session().newSession();
    DeltaSnapshot pin =
        DeltaSnapshot.latest(
                spark,
                new FileAccess(spark.sessionState().newHadoopConf()),
                warehouse.path("orders"),
                null)
            .orElseThrow();
    assertThat(pin.plainFiles("true")).isNotSameAs(pin.rows());

    spark.conf().set("spark.databricks.clusterUsageTags.sparkVersion", "17.3.x-scala2.13");

    assertThat(pin.plainFiles("true")).isSameAs(pin.rows());
  }

  @Test
  void manyDaysOneAtATimeGiveTheSpansRowsAlsoWithoutAChecksumFile() {
    Warehouse warehouse =
        Warehouse.withOrders(
            folder,
            IntStream.rangeClosed(10, 29)
                .mapToObj(day -> "01-" + day + "=" + day)
                .toArray(String[]::new));
    warehouse.drop("orders/_delta_log/00000000000000000000.crc");
    warehouse.run(days("01-11", "01-28"));
    List<String> before = warehouse.rows("revenue");

    Result result =
        warehouse
            .sql(
                "SELECT :partition AS day, sum(amount) + IF(:partition = '2024-01-11', 1, 0) AS total FROM orders")
            .run(days("01-11", "01-28").id("fix"));

    assertThat(result.table("revenue").count(Outcome.UNCHANGED)).isEqualTo(17);
    assertThat(warehouse.rows("revenue")).contains("01-11=12");
    warehouse.engine().undo("fix", false, null);
    assertThat(warehouse.rows("revenue")).isEqualTo(before);
  }
}
