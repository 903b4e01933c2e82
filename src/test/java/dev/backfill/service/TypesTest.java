package dev.backfill.service;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.spark.PinnedSession;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.ZoneOffset;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A value's type is part of what was read, and of what is stored. */
@Tag("long")
class TypesTest {
  @TempDir Path folder;

  @Test
  void aSourceWhoseInstantsBecomeLocalTimesOfTheSameDigitsIsRecomputed() {
    String orders = "SELECT DATE '2024-01-01' AS day, %s '2024-01-01 20:00:00' AS paid";
    Warehouse warehouse =
        new Warehouse(folder)
            .set("time-zone = Asia/Tokyo")
            .set("sources.orders { path = orders, time-column = day }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql("SELECT day, hour(paid) AS hour FROM orders");
    warehouse.append("orders", orders.formatted("TIMESTAMP"));
    warehouse.run(days("01-01", "01-01"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=5");

    warehouse.query(
        "REPLACE TABLE @orders USING delta TBLPROPERTIES ('delta.feature.timestampNtz' = 'supported') AS "
            + orders.formatted("TIMESTAMP_NTZ"));

    assertThat(work(warehouse.run(days("01-01", "01-01"))))
        .containsExactly("01-01 written input-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20");
  }

  @Test
  void aNewFolderThatTurnsNumbersIntoTextRecomputesTheOldDays() {
    Warehouse warehouse =
        new Warehouse(folder)
            .set("sources.orders { path = orders, format = parquet, time-column = day }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql("SELECT day, string(store) AS store FROM orders");
    warehouse
        .query("SELECT 1 AS amount")
        .write()
        .parquet(warehouse.path("orders/day=2024-01-01/store=007"));
    warehouse.run(days("01-01", "01-01"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=7");

    warehouse
        .query("SELECT 1 AS amount")
        .write()
        .parquet(warehouse.path("orders/day=2024-01-02/store=A12"));

    warehouse.run(days("01-01", "01-02"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=007", "01-02=A12");
  }

  @Test
  void aVariantThatOnlyChangesItsTypeIsWrittenAndAMapWithStructKeysIsVerifiedAndUndone() {
    String query =
        "SELECT day, CAST(%s AS VARIANT) AS v, map(named_struct('a', amount), 1) AS m FROM orders";
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-01=10").sql(query.formatted("string(day)"));
    warehouse.run(days("01-01", "01-01"));

    assertThat(work(warehouse.sql(query.formatted("day")).run(days("01-01", "01-01").id("fix"))))
        .containsExactly("01-01 written logic-changed");
    String stored = "SELECT schema_of_variant(v), map_keys(m)[0].a FROM @revenue";
    assertThat(Rows.of(warehouse.query(stored))).containsExactly("DATE=10");
    assertThat(warehouse.engine().verify(days("01-01", "01-01").build(), true, 0).status())
        .isEqualTo(Status.SUCCEEDED);

    warehouse.engine().undo("fix", false, null);
    assertThat(Rows.of(warehouse.query(stored))).containsExactly("STRING=10");
  }

  @Test
  void aVariantKeepsItsTypesInOurOwnFiles() {
    SparkSession pinned = PinnedSession.from(SharedSpark.session(), ZoneOffset.UTC);
    pinned
        .sql("SELECT parse_json(j) AS v FROM VALUES ('{\"p\":10}'), ('{\"p\":10.5}') AS t(j)")
        .coalesce(1)
        .write()
        .parquet(folder + "/saved");

    assertThat(Rows.of(pinned.read().parquet(folder + "/saved").selectExpr("schema_of_variant(v)")))
        .containsExactly("OBJECT<p: BIGINT>", "OBJECT<p: DECIMAL(3,1)>");
  }

  @Test
  void fullNamesTheRowsOfNoPartitionAndWhatARebuildCannotKeep() {
    Warehouse warehouse = Warehouse.withOrders(folder, "01-01=10").asOf("2024-01-02");
    warehouse.append(
        "revenue", "SELECT date(NULL) AS day, 5L AS total, 'n' AS region", "day", "region");

    assertThat(
            warehouse
                .copy()
                .sql("SELECT day, 1L AS total, 'n' AS region FROM orders")
                .plan(Request.builder().full())
                .notes())
        .anyMatch(note -> note.startsWith("revenue holds 1 row with a NULL day."));
    warehouse.query("DELETE FROM @revenue");
    assertThat(warehouse.plan(Request.builder().full()).notes())
        .contains("In the rebuilt revenue, partitioning by day, region gives way to day.");
  }
}
