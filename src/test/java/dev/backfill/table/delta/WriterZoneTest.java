package dev.backfill.table.delta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.source.Input;
import dev.backfill.table.RowsChanged;
import dev.backfill.table.StoredRows;
import dev.backfill.table.TableShape;
import dev.backfill.testing.Rows;
import dev.backfill.testing.TableLayer;
import dev.backfill.testing.Warehouse;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import io.delta.tables.DeltaTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The pipeline's zone says where a day starts, and not what another writer's values mean. */
@Tag("slow")
class WriterZoneTest {
  private static final String TOKYO = "Asia/Tokyo";

  /** One row an hour, from 2024-01-01 00:00 UTC. */
  private static final String HOURS =
      "SELECT timestamp_seconds(1704067200 + id * 3600) AS ts, 1L AS amount FROM range(0, 72, 1, 1)";

  private static final String TOKYO_MORNING = "TIMESTAMP '2024-01-02 08:00:00+09:00'";

  @TempDir Path folder;

  @Test
  void aPartitionColumnGeneratedInUtcLosesNoRowAndIsWrittenInUtc() {
    generatedIn("UTC");
    TableLayer layer =
        new TableLayer(
            folder,
            TOKYO,
            "tables.t.partition-column = ts, sources.s { path = \"%s\", time-column = ts }"
                .formatted(linkToTable()));
    List<Partition> day = layer.days("2024-01-02");
    assertThat(layer.read(day).count()).isEqualTo(24);

    assertThatThrownBy(
            () ->
                layer.replace(
                    day,
                    "SELECT %s AS ts, 5L AS amount, DATE '2024-01-02' AS d"
                        .formatted(TOKYO_MORNING)))
        .hasMessageContaining("in UTC, and the new rows only in Asia/Tokyo");
    layer.replace(
        day, "SELECT %s AS ts, 5L AS amount, DATE '2024-01-01' AS d".formatted(TOKYO_MORNING));
    assertThat(sumsBy("d")).containsExactly("01-01=20", "01-02=9", "01-03=24");
  }

  @Test
  void aColumnGeneratedInThePipelinesZoneIsWrittenInThatZoneWithoutOddOffsets() throws IOException {
    generatedIn(TOKYO);
    TableLayer layer = new TableLayer(folder, TOKYO, "tables.t.partition-column = d");
    layer.replace(
        layer.days("2024-01-02", "1880-01-01"),
        "SELECT ts, 5L AS amount, CAST(ts AS DATE) AS d FROM VALUES (%s), (TIMESTAMP '1880-01-01 01:00:00') AS v(ts)"
            .formatted(TOKYO_MORNING));
    assertThat(sumsBy("d"))
        .containsExactly("01-01=15", "01-02=5", "01-03=24", "01-04=9", "1880-01-01=5");
    assertThat(commit(2)).doesNotContain("+09:18");
  }

  @Test
  void aTimestampPartitionWithoutAnOffsetNeedsItsWritersZoneAlsoInTheCommitGuard() {
    Dataset<Row> old =
        TableLayer.writerIn("UTC", false)
            .sql(
                "SELECT * FROM VALUES (TIMESTAMP '2024-01-02 16:00:00', 1L), (TIMESTAMP '2024-01-03 16:00:00', 2L) AS v(ts, amount)");
    old.write().format("delta").partitionBy("ts").save(folder + "/t");
    String settings =
        "tables.t.partition-column = ts, sources.s { path = \"%s\", time-column = ts }\n"
            .formatted(linkToTable());
    assertThatThrownBy(() -> new TableLayer(folder, TOKYO, settings).source())
        .hasMessageContaining("set writer-time-zone");

    TableLayer layer =
        new TableLayer(
            folder,
            TOKYO,
            settings + "sources.s.writer-time-zone = UTC, tables.t.writer-time-zone = UTC");
    List<Partition> day = layer.days("2024-01-03");
    assertThat(Rows.of(layer.read(day).selectExpr("string(ts)", "amount")))
        .containsExactly("01-03 01:00:00=1");

    Dataset<Row> fresh =
        layer.spark().sql("SELECT TIMESTAMP '2024-01-03 00:00:00' AS ts, 10L AS amount");
    TableShape shape = layer.shapeFor(fresh);
    StoredRows seen = layer.stored(shape, day);
    old.where("amount = 2").write().format("delta").mode("append").save(folder + "/t");
    layer.replace(seen, shape, day, fresh);
    assertThat(sumsBy("ts")).containsExactly("01-02T15:00:00Z=10", "01-03T16:00:00Z=4");

    StoredRows stale = layer.stored(shape, day);
    old.where("amount = 1").write().format("delta").mode("append").save(folder + "/t");
    assertThatThrownBy(() -> layer.replace(stale, shape, day, fresh))
        .isInstanceOf(RowsChanged.class);
  }

  @Test
  void aRepeatedHourIsItsOwnPartitionInUtcAndRefusedInAZoneThatCannotStoreIt() {
    new Warehouse(folder)
        .query("CREATE TABLE @t (day TIMESTAMP, amount INT) USING delta PARTITIONED BY (day)");
    String hours =
        "SELECT * FROM VALUES (TIMESTAMP '2024-10-27 00:00:00Z', 1), (TIMESTAMP '2024-10-27 01:00:00Z', 2) AS v(day, amount)";
    TableLayer local =
        new TableLayer(folder, "Europe/Berlin", "tables.t.writer-time-zone = Europe/Berlin");
    assertThatThrownBy(() -> local.replace(local.days("2024-10-27"), hours))
        .hasMessageContaining("the hour that clocks repeat");

    new TableLayer(folder, "Europe/Berlin", "").replace(local.days("2024-10-27"), hours);
    assertThat(sumsBy("day")).containsExactly("10-27T00:00:00Z=1", "10-27T01:00:00Z=2");
  }

  @Test
  void statisticsAreInUtcSoThatATimeOf1890HasNoOffsetInSeconds() throws IOException {
    TableLayer layer = new TableLayer(folder, "Europe/Berlin", "");
    for (int version = 0; version < 2; version++) {
      layer.replace(
          layer.days("2024-01-01"),
          "SELECT DATE '2024-01-01' AS day, TIMESTAMP '1890-01-01 12:00:00' AS born");
      assertThat(commit(version)).contains("1890-01-01T11:06:32.000Z");
    }
  }

  @Test
  void aLateRowIsNoticedOnItsDayWhenAnInstantIsDeclaredALocalTime() {
    Warehouse warehouse = new Warehouse(folder);
    warehouse.append("s", HOURS);
    TableLayer layer =
        new TableLayer(
            folder,
            TOKYO,
            "sources.s { path = s, time-column = ts, schema = \"ts TIMESTAMP_NTZ, amount BIGINT\" }");
    String stamp = layer.source().stamp(Window.ALL);
    warehouse.append("s", "SELECT TIMESTAMP '2024-01-01 20:00:00Z' AS ts, 7L AS amount");

    Input source = layer.source();
    assertThat(layer.days("2024-01-01", "2024-01-02", "2024-01-03"))
        .filteredOn(day -> source.mayHaveChanged(stamp, day.window()))
        .isEqualTo(layer.days("2024-01-02"));
  }

  private void generatedIn(String zone) {
    SparkSession writer = TableLayer.writerIn(zone, true);
    DeltaTable.create(writer)
        .location(folder + "/t")
        .addColumn("ts", "TIMESTAMP")
        .addColumn("amount", "BIGINT")
        .addColumn(
            DeltaTable.columnBuilder(writer, "d")
                .dataType("DATE")
                .generatedAlwaysAs("CAST(ts AS DATE)")
                .build())
        .partitionedBy("d")
        .execute();
    writer.sql(HOURS).write().format("delta").mode("append").save(folder + "/t");
  }

  /** A pipeline may not name one folder as both source and table. */
  private Path linkToTable() {
    try {
      return Files.createSymbolicLink(folder.resolve("link"), folder.resolve("t"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<String> sumsBy(String column) {
    return Rows.of(
        new Warehouse(folder).query("SELECT %s, sum(amount) FROM @t GROUP BY 1".formatted(column)));
  }

  private String commit(int version) throws IOException {
    return Files.readString(folder.resolve("t/_delta_log/%020d.json".formatted(version)));
  }
}
