package dev.backfill.service;

import static dev.backfill.testing.Rows.errors;
import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.DOUBLED_SQL;
import static dev.backfill.testing.Warehouse.days;
import static dev.backfill.testing.Warehouse.totals;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nothing else moves: whatever the table's layout, exactly the planned partitions are replaced. */
class WritingTest {
  @TempDir Path folder;

  @Test
  void aDayThatIsNowEmptyIsClearedInOneCommitAloneAndAmongOthers() {
    Warehouse warehouse =
        Warehouse.threeDaysAdopted(folder)
            .sql(
                "SELECT day, sum(amount * 2) AS total FROM orders WHERE amount != 20 GROUP BY day");
    assertThat(work(warehouse.run(days("01-02", "01-02"))))
        .containsExactly("01-02 cleared missing");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-03=30");
    assertThat(warehouse.version("revenue")).isEqualTo(1);

    warehouse.append("revenue", totals("01-02=20"), "day");
    assertThat(work(warehouse.run(days("01-01", "01-03"))))
        .containsExactly(
            "01-01 written missing", "01-02 cleared target-changed", "01-03 written missing");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-03=60");
    assertThat(warehouse.version("revenue")).isEqualTo(3);
  }

  @Test
  void aStrayRowIsAnErrorUnlessAWindowWasWidenedAndNeverReachesItsDay() {
    Warehouse warehouse =
        Warehouse.threeDaysAdopted(folder)
            .sql(
                "SELECT :partition AS day, sum(amount * 2) AS total FROM orders WHERE day = :partition UNION ALL SELECT DATE '2024-01-01', 1");
    Result refused = warehouse.attempt(days("01-02", "01-02"));
    assertThat(refused.status()).isEqualTo(Status.FAILED);
    assertThat(errors(refused))
        .contains("2024-01-02: The query gave 1 row of another partition, 2024-01-01");
    assertThat(warehouse.version("revenue")).isZero();

    Result dropped =
        warehouse.set("tables.revenue.reads.orders.before = 1d").run(days("01-02", "01-02"));
    assertThat(dropped.notes()).anyMatch(note -> note.contains("1 row of other partitions"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=40", "01-03=30");
  }

  @Tag("slow")
  @Test
  void aNullPartitionValueAndOneThatIsNotTheStartAreErrors() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .sql("SELECT IF(amount = 20, NULL, day) AS day, amount AS total FROM orders");
    assertThat(errors(warehouse.attempt(days("01-02", "01-02")))).contains("1 row with a NULL day");
    assertThat(
            errors(
                warehouse
                    .sql(DOUBLED_SQL)
                    .set("tables.revenue.grain = month")
                    .attempt(days("01-01", "02-01"))))
        .contains("2 rows whose day is not the start of its month");
    assertThat(warehouse.version("revenue")).isEqualTo(-1);
  }

  @Test
  void theClustersDefaultsChangeNothingAndStayAsTheyWere() {
    SparkSession cluster = SharedSpark.session().newSession();
    Map.of(
            "spark.sql.sources.partitionOverwriteMode",
            "static",
            "spark.sql.session.timeZone",
            "Asia/Tokyo",
            "spark.sql.ansi.enabled",
            "false",
            "spark.databricks.delta.write.txnAppId",
            "theirs",
            "spark.databricks.delta.write.txnVersion",
            "1")
        .forEach(cluster.conf()::set);
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).session(cluster).sql(DOUBLED_SQL);
    warehouse.run(days("01-02", "01-02").id("fix"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=40", "01-03=30");
    assertThat(cluster.conf().get("spark.sql.session.timeZone")).isEqualTo("Asia/Tokyo");
    Row commit = warehouse.query("DESCRIBE HISTORY @revenue LIMIT 1").first();
    assertThat(commit.<String>getAs("userMetadata")).startsWith("backfill fix ");
    assertThat(commit.<String, String>getJavaMap(commit.fieldIndex("operationParameters")))
        .doesNotContainKey("predicate");
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      day DATE, total BIGINT, region STRING   | ''                           | DATE "2024-01-0%d"
      day STRING, total BIGINT, region STRING | PARTITIONED BY (day)         | "2024-01-0%d"
      day DATE, total BIGINT, region STRING   | PARTITIONED BY (region)      | DATE "2024-01-0%d"
      day DATE, total BIGINT, region STRING   | PARTITIONED BY (day, region) | DATE "2024-01-0%d"
      day DATE, total BIGINT, region STRING   | CLUSTER BY (day)             | DATE "2024-01-0%d"
      """)
  void otherDaysSurviveInEveryLayout(String columns, String layout, String day) {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .sql("SELECT day, sum(amount * 2) AS total, 'new' AS region FROM orders GROUP BY day");
    warehouse.query("CREATE TABLE @revenue (" + columns + ") USING delta " + layout);
    warehouse.query(
        "INSERT INTO @revenue VALUES "
            + IntStream.rangeClosed(1, 3)
                .mapToObj(n -> "(" + day.formatted(n) + ", " + n * 10 + ", 'old')")
                .collect(joining(", ")));
    warehouse.run(days("01-02", "01-02"));
    assertThat(work(warehouse.run(days("01-02", "01-02").force())))
        .containsExactly("01-02 unchanged forced");
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10=old", "01-02=40=new", "01-03=30=old");
  }

  @Test
  void aTableWithAnUnreadableOrMissingLogIsNeverTakenForANewOne() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder);
    warehouse.write("revenue/_delta_log/00000000000000000001.json", "{not json");
    assertThatThrownBy(() -> warehouse.run(days("01-02", "01-02")))
        .isInstanceOf(BackfillException.class)
        .hasMessageContaining("Cannot read the Delta table");
    warehouse.drop("revenue/_delta_log");
    assertThatThrownBy(() -> warehouse.run(days("01-02", "01-02")))
        .isInstanceOf(BackfillException.class)
        .hasMessageContaining("holds files, but no Delta log");
    assertThat(folder.resolve("revenue/day=2024-01-01")).isNotEmptyDirectory();
    assertThat(folder.resolve("state/progress")).doesNotExist();
  }

  @Test
  @Tag("slow")
  void aCreationMarkerThatWasLeftBehindGoesWithTheNextCommit() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).sql(Warehouse.DOUBLED_SQL);
    warehouse.write("revenue/_backfill_creating", "");
    warehouse.run(days("01-02", "01-02"));
    warehouse.drop("revenue/_delta_log");
    assertThatThrownBy(() -> warehouse.run(days("01-02", "01-02")))
        .hasMessageContaining("holds files, but no Delta log");
  }

  @Test
  void columnsGoByName() {
    Warehouse warehouse =
        Warehouse.threeDays(folder).sql("SELECT day, 50 AS UNITS, 2 AS orders FROM orders");
    warehouse.append("revenue", "SELECT DATE '2024-01-01' AS day, 1 AS orders, 1 AS units", "day");
    warehouse.run(days("01-01", "01-01"));
    assertThat(Rows.of(warehouse.query("SELECT orders, units FROM @revenue")))
        .containsExactly("2=50");
  }

  @Tag("slow")
  @Test
  void anAddedADroppedAndARoundedColumnAreRefusedByNameOrEvolvedOnRequest() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    warehouse.append(
        "revenue", "SELECT DATE '2024-01-03' AS day, CAST(30 AS DECIMAL(10,2)) AS total", "day");
    String added = "SELECT day, sum(amount) AS total, count(*) AS orders FROM orders GROUP BY day";
    assertThatThrownBy(() -> warehouse.sql(added).run(days("01-01", "01-01")))
        .hasMessageContaining("a column orders that the table lacks");
    assertThatThrownBy(() -> warehouse.sql("SELECT day FROM orders").run(days("01-01", "01-01")))
        .hasMessageContaining("a column total that the query lacks");
    assertThat(
            errors(
                warehouse
                    .sql("SELECT day, 1.005 AS total FROM orders")
                    .attempt(days("01-01", "01-01"))))
        .contains("1.005 would change in revenue.total");
    assertThat(warehouse.version("revenue")).isZero();

    warehouse
        .sql(added)
        .set("tables.revenue.schema-changes = add-columns")
        .run(days("01-01", "01-01"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10.00=1", "01-03=30.00=null");
  }

  @Tag("slow")
  @Test
  void fullRebuildsATableUnderNewColumnsAndUndoBringsTheOldOnesBack() {
    Warehouse warehouse =
        Warehouse.threeDaysAdopted(folder)
            .asOf("2024-01-04")
            .sql("SELECT day, concat('x', amount) AS label FROM orders");
    assertThatThrownBy(
            () ->
                warehouse
                    .copy()
                    .set("tables.revenue.first-partition = 2024-01-02")
                    .run(Request.builder().full()))
        .hasMessageContaining("1 row outside the selected partitions");
    assertThat(warehouse.run(Request.builder().full().batchSize(1).id("rebuild")).notes())
        .anyMatch(note -> note.contains("is rebuilt"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=x10", "01-02=x20", "01-03=x30");
    assertThat(warehouse.version("revenue")).isEqualTo(1);
    assertThat(work(warehouse.plan(Request.builder().full()))).isEmpty();

    assertThat(warehouse.engine().undo("rebuild", false, null).status())
        .isEqualTo(Status.SUCCEEDED);
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=30");
  }

  @Tag("slow")
  @Test
  void sourcesAndTablesMayBeInTheCatalog() {
    String database = "db_" + UUID.randomUUID().toString().substring(0, 8);
    Warehouse warehouse =
        new Warehouse(folder)
            .set("sources.orders { table = %s.orders, time-column = day }".formatted(database))
            .set(
                "tables.revenue { table = %s.revenue, partition-column = day, partition-format = yyyyMMdd }"
                    .formatted(database))
            .sql(Warehouse.REVENUE_SQL);
    warehouse.query("CREATE DATABASE " + database);
    warehouse.query(
        "CREATE TABLE %s.orders USING delta AS SELECT DATE '2024-01-01' AS day, 10 AS amount"
            .formatted(database));
    warehouse.run(days("01-01", "01-02"));
    warehouse.sql(DOUBLED_SQL).run(days("01-01", "01-02"));
    assertThat(Rows.of(SharedSpark.session().table(database + ".revenue")))
        .containsExactly("20240101=20");
    assertThat(work(warehouse.plan(days("01-01", "01-02")))).isEmpty();
  }
}
