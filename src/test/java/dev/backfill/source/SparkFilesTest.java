package dev.backfill.source;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkFilesTest {
  private Warehouse warehouse;

  @BeforeEach
  void oneOrderInAStoresFolder(@TempDir Path folder) {
    warehouse =
        new Warehouse(folder)
            .set("sources.orders { format = parquet, path = raw, time-column = day }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql("SELECT day, store FROM orders");
    addOrder("store");
  }

  private void addOrder(String... folders) {
    warehouse
        .query("SELECT DATE '2024-01-01' AS day, '007' AS store")
        .write()
        .mode("append")
        .partitionBy(folders)
        .parquet(warehouse.path("raw"));
  }

  @Test
  void aFolderThatIsDeclaredAsTextKeepsItsLeadingZeros() {
    warehouse.set("sources.orders.schema = \"day DATE, store STRING\"").run(days("01-01", "01-01"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=007");
  }

  @Test
  void aFileThatSparkWouldPassOverIsRefused() {
    addOrder();
    assertThat(warehouse.query("SELECT * FROM parquet.`" + warehouse.path("raw") + "`").count())
        .isEqualTo(1);
    assertThatThrownBy(() -> warehouse.run(days("01-01", "01-01")))
        .hasMessageContaining("raw/part-")
        .hasMessageContaining("raw/store=007/");
  }
}
