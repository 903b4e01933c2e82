package dev.backfill.table.delta;

import static dev.backfill.testing.Warehouse.days;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.testing.Rows;
import dev.backfill.testing.TableLayer;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A second implementation of Delta writes what we read, and reads what we write. {@code
 * BACKFILL_TEST_PYTHON} names a Python with deltalake and pyarrow.
 */
@Tag("long")
class DeltaRsTest {
  @TempDir Path folder;

  @Test
  void itsSourcesAreReadAndItsTableIsReplacedRebuiltAndRestored() throws Exception {
    deltaRs("write", folder.toString());
    // The amount is the hour since January 1, 00:00 UTC. January 2 in Tokyo has 15 to 38.
    Map.of(
            "path = by_ts, time-column = ts, writer-time-zone = UTC", "636",
            "path = by_date, time-column = ts", "636",
            "path = plain, time-column = ts", "636",
            "path = plain, time-column = wall", "852",
            "path = by_date, time-column = d", "852")
        .forEach(
            (source, sum) -> {
              TableLayer layer =
                  new TableLayer(folder, "Asia/Tokyo", "sources.s { " + source + " }");
              assertThat(Rows.of(layer.read(layer.days("2024-01-02")).selectExpr("sum(amount)")))
                  .as(source)
                  .containsExactly(sum);
            });

    Warehouse warehouse =
        new Warehouse(folder)
            .asOf("2024-01-05")
            .set("time-zone = Asia/Tokyo")
            .set("sources.s { path = by_ts, time-column = ts, writer-time-zone = UTC }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql(
                "SELECT date_trunc('DAY', ts) AS day, sum(amount) AS total, 0L AS spare FROM s GROUP BY 1");
    assertThatThrownBy(() -> warehouse.run(days("01-02", "01-02")))
        .hasMessageContaining("set writer-time-zone");
    warehouse.set("tables.revenue.writer-time-zone = UTC").run(days("01-02", "01-02"));
    List<String> replaced = deltaRs("read", warehouse.path("revenue"));
    assertThat(replaced)
        .containsExactly(
            "day total! spare",
            "2023-12-31 15:00:00+00:00=-1=0",
            "2024-01-01 15:00:00+00:00=636=0",
            "2024-01-02 15:00:00+00:00=-1=0",
            "2024-01-03 15:00:00+00:00=-1=0");

    warehouse
        .sql("SELECT date_trunc('DAY', ts) AS day, sum(amount) AS total FROM s GROUP BY 1")
        .run(Request.builder().full().id("rebuild"));
    assertThat(deltaRs("read", warehouse.path("revenue")))
        .containsExactly(
            // NOT NULL has become an invariant.
            "day total",
            "2023-12-31 15:00:00+00:00=105",
            "2024-01-01 15:00:00+00:00=636",
            "2024-01-02 15:00:00+00:00=1212",
            "2024-01-03 15:00:00+00:00=603");

    assertThat(deltaRs("read", warehouse.path("state/progress")).toString())
        .contains("rebuild=revenue=2024-01-02=success");

    warehouse.engine().undo("rebuild", false, null);
    assertThat(deltaRs("read", warehouse.path("revenue")))
        .isEqualTo(replaced.stream().map(line -> line.replace("total!", "total")).toList());
  }

  @Test
  void itReadsTimesFromBeforeBerlinHadAZone() throws Exception {
    TableLayer layer = new TableLayer(folder, "Europe/Berlin", "");
    layer.replace(
        layer.days("2024-01-01"),
        "SELECT DATE '2024-01-01' AS day, TIMESTAMP '1890-01-01 12:00:00' AS born, TIMESTAMP '1500-01-01 12:00:00' AS founded");
    assertThat(deltaRs("read", folder + "/t"))
        .containsExactly(
            "day born founded", "2024-01-01=1890-01-01 11:06:32+00:00=1500-01-01 11:06:32+00:00");
  }

  private static List<String> deltaRs(String command, String path) throws Exception {
    String python = System.getenv("BACKFILL_TEST_PYTHON");
    assertThat(python).as("BACKFILL_TEST_PYTHON, which .ci/run sets").isNotNull();
    Process process =
        new ProcessBuilder(python, "src/test/resources/delta_rs.py", command, path)
            .redirectErrorStream(true)
            .start();
    List<String> lines = process.inputReader(UTF_8).lines().toList();
    assertThat(process.waitFor()).as("%s", lines).isZero();
    return lines;
  }
}
