package dev.backfill.table.delta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.table.TableShape;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.TableLayer;
import dev.backfill.testing.Warehouse;
import dev.backfill.time.Partition;
import io.delta.tables.DeltaTable;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A rebuild under other columns keeps what the table says of those that stay. */
@Tag("slow")
class RebuildTest {
  private static final String DAY = "DATE '2024-01-01' AS day";

  @TempDir Path folder;

  @Test
  void everyAttributeSurvivesOrIsNamedAndAllComeBack() {
    DeltaTable.create(SharedSpark.session())
        .location(folder + "/t")
        .comment("Revenue")
        .property("owner.team", "finance")
        .addColumns(
            StructType.fromDDL(
                "day DATE NOT NULL COMMENT 'when', total INT NOT NULL COMMENT 'net', shop STRUCT<id: INT NOT NULL COMMENT 'ours'>, region STRING NOT NULL COMMENT 'where'"))
        .addColumn(generated("yr", "INT", "year(day)"))
        .addColumn(generated("loud", "STRING", "upper(region)"))
        .partitionedBy("day", "region")
        .execute();
    Warehouse warehouse = new Warehouse(folder);
    warehouse.query("ALTER TABLE @t ADD CONSTRAINT positive CHECK (total > 0)");
    TableLayer layer = new TableLayer(folder, "Europe/Berlin", "");
    List<Partition> day = layer.days("2024-01-01");
    String old =
        "SELECT "
            + DAY
            + ", 1 AS total, named_struct('id', 1) AS shop, 'n' AS region, 2024 AS yr, 'N' AS loud";
    layer.replace(day, old);
    DeltaSnapshot before = latest(layer);
    StructType saved = (StructType) DataType.fromJson(before.schemaToSave().json());

    String narrower =
        "SELECT " + DAY + ", %s AS total, named_struct('id', %s) AS shop, 2024 AS yr, 'N' AS loud";
    assertThatThrownBy(
            () -> before.lostInRebuild(layer.shapeFor(layer.spark().sql("SELECT " + DAY))))
        .hasMessageContaining("DROP CONSTRAINT positive");
    assertThat(before.lostInRebuild(layer.shapeFor(layer.spark().sql(narrower.formatted(2, 1)))))
        .containsExactly(
            "loud is no longer generated, since upper(region) does not fit the new columns",
            "partitioning by day, region gives way to day",
            "Delta cannot declare NOT NULL again after a rebuild, so it stays as a column invariant: NULLs are refused, but the schema shows the columns as nullable");
    assertThatThrownBy(() -> layer.replace(day, narrower.formatted(2, "int(NULL)")))
        .hasMessageContaining("IS NOT NULL");
    layer.replace(day, narrower.formatted("2L", 1));

    assertThat(warehouse.version("t")).as("one commit").isEqualTo(before.version() + 1);

    assertThatThrownBy(() -> layer.replace(day, narrower.formatted("2L", "int(NULL)")))
        .hasMessageContaining("IS NOT NULL");
    TableDefinition after = latest(layer).definition();
    assertThat(after.columns().fieldNames()).containsExactly("day", "total", "shop", "yr", "loud");
    assertThat(NotNull.fromInvariants(after.columns()).fields())
        .startsWith(
            StructType.fromDDL(
                    "day DATE NOT NULL COMMENT 'when', total BIGINT NOT NULL COMMENT 'net', shop STRUCT<id: INT NOT NULL COMMENT 'ours'>")
                .fields());
    assertThat(after.columns().apply("yr")).isEqualTo(before.definition().columns().apply("yr"));
    assertThat(after.properties()).isEqualTo(before.definition().properties());
    assertThat(Rows.of(warehouse.query("DESCRIBE DETAIL @t").select("id", "description")))
        .containsExactly(before.tableId().replace("2024-", "") + "=Revenue");
    for (long version = before.version(); version <= warehouse.version("t"); version++) {
      assertThat(warehouse.query("SELECT * FROM @t VERSION AS OF " + version).count()).isOne();
    }

    TableShape former = TableShape.restoring(layer.spec(), ZoneId.of("Europe/Berlin"), saved);
    layer.replace(layer.stored(former, day), former, day, layer.spark().sql(old));
    TableDefinition undone = latest(layer).definition();
    assertThat(undone.columns()).isEqualTo(NotNull.asInvariants(before.definition().columns()));
    assertThat(undone.properties()).isEqualTo(before.definition().properties());
    assertThat(latest(layer).partitionColumns()).containsExactly("day", "region");
  }

  @Test
  void clusteringAndMappedColumnsSurviveAndNotNullIsStillEnforced() {
    Warehouse warehouse = new Warehouse(folder);
    warehouse.query(
        "CREATE TABLE @t (day DATE, total INT NOT NULL, code VARCHAR(3), gone INT) USING delta CLUSTER BY (day, gone) TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'true', 'delta.columnMapping.mode' = 'name')");
    TableLayer layer = new TableLayer(folder, "UTC", "");
    String query = "SELECT " + DAY + ", 1 AS total, 'abc' AS code";
    assertThat(latest(layer).lostInRebuild(layer.shapeFor(layer.spark().sql(query))))
        .hasSize(2)
        .contains("clustering by day, gone gives way to day")
        .anyMatch(loss -> loss.contains("NULLs are refused"));

    layer.replace(layer.days("2024-01-01"), query);

    assertThat(latest(layer).clusteringColumns()).containsExactly("day");
    assertThat(warehouse.rows("t")).containsExactly("01-01=1=abc");
    assertThatThrownBy(() -> warehouse.query("INSERT INTO @t VALUES (NULL, NULL, 'a')"))
        .hasMessageContaining("IS NOT NULL");
    assertThatThrownBy(() -> warehouse.query("INSERT INTO @t VALUES (NULL, 1, 'long')"))
        .hasMessageContaining("length");
  }

  @Test
  void aSecondRebuildDropsANestedFieldThatWasNotNullAndStillRefusesOtherNulls() {
    Warehouse warehouse = new Warehouse(folder);
    warehouse.query(
        "CREATE TABLE @t (day DATE, shop STRUCT<id: INT NOT NULL, zip: INT NOT NULL>, gone INT) USING delta");
    TableLayer layer = new TableLayer(folder, "UTC", "");
    List<Partition> day = layer.days("2024-01-01");

    layer.replace(day, "SELECT " + DAY + ", named_struct('id', 1, 'zip', 2) AS shop");
    layer.replace(day, "SELECT " + DAY + ", named_struct('id', 1) AS shop");

    assertThatThrownBy(
            () -> warehouse.query("INSERT INTO @t VALUES (NULL, named_struct('id', int(NULL)))"))
        .hasMessageContaining("IS NOT NULL");
    assertThat(warehouse.query("SELECT shop.* FROM @t").columns()).containsExactly("id");
  }

  @Test
  void aTableThatReadsARebuiltOneDoesNotInheritItsInvariants() {
    Warehouse warehouse = new Warehouse(folder).asOf("2024-01-02");
    warehouse.query("CREATE TABLE @t (day DATE, total INT NOT NULL, gone INT) USING delta");
    TableLayer layer = new TableLayer(folder, "UTC", "");
    layer.replace(layer.days("2024-01-01"), "SELECT " + DAY + ", 1 AS total");

    warehouse
        .set("sources.orders { path = t, time-column = day }")
        .set("tables.revenue { path = revenue, partition-column = day }")
        .sql("SELECT day, total AS renamed FROM orders")
        .run(Request.builder().full());

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=1");
    assertThat(warehouse.query("SELECT * FROM @revenue").schema().json())
        .doesNotContain("invariants");
  }

  @Test
  void theDefinitionIsFoundInACheckpointOnceItsCommitIsGone() {
    Warehouse warehouse = new Warehouse(folder);
    warehouse.query(
        "CREATE TABLE @t (day DATE NOT NULL) USING delta TBLPROPERTIES ('delta.checkpointInterval' = '1')");
    warehouse.query("INSERT INTO @t VALUES (DATE '2024-01-01')");
    DeltaSnapshot snapshot = latest(new TableLayer(folder, "UTC", ""));
    warehouse.drop("t/_delta_log/00000000000000000000.json");
    warehouse.drop("t/_delta_log/00000000000000000001.crc");
    assertThat(snapshot.definition().columns().toDDL()).isEqualTo("day DATE NOT NULL");
  }

  private static StructField generated(String name, String type, String expression) {
    return DeltaTable.columnBuilder(SharedSpark.session(), name)
        .dataType(type)
        .generatedAlwaysAs(expression)
        .build();
  }

  private static DeltaSnapshot latest(TableLayer layer) {
    return (DeltaSnapshot) layer.table().latest().orElseThrow();
  }

  @Test
  void aClusteringThatCannotBeDeclaredAgainIsReported() {
    Warehouse warehouse = Warehouse.threeDays(folder).asOf("2024-01-04");
    warehouse.query(
        "CREATE TABLE @revenue (day DATE, total BIGINT) USING delta CLUSTER BY (total)");

    Result result =
        warehouse
            .sql("SELECT day, array(amount) AS total FROM orders")
            .attempt(Request.builder().full());

    assertThat(result.status()).isEqualTo(Status.FAILED);
    assertThat(result.notes())
        .anyMatch(
            note ->
                note.contains("revenue has its new rows") && note.contains("CLUSTER BY (`total`)"));
    assertThat(Rows.work(result)).hasSize(3).allMatch(line -> line.contains("written"));
  }
}
