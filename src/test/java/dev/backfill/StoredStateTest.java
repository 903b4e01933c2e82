package dev.backfill;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.backfill.api.Request;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Shell;
import dev.backfill.testing.Warehouse;
import dev.backfill.time.Sql;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What users have stored must open in every later release. Never regenerate an archive: add one for
 * a new format.
 *
 * <p>In state-format-1.zip, {@code history} built three days and their month, {@code fix} doubled
 * them, and {@code late} has staged a fourth day.
 */
class StoredStateTest {
  @TempDir Path folder;

  @Test
  void format1IsPlannedPublishedAndUndone() throws IOException {
    unpack("src/test/resources/state-format-1.zip");
    // A fingerprint covers the source's location, so it goes by a name that is the same on every
    // machine.
    Warehouse warehouse =
        new Warehouse(folder)
            .set("sources.orders { table = stored_orders, time-column = day }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql(Warehouse.DOUBLED_SQL)
            .set(Warehouse.MONTHLY);
    warehouse.query(
        "CREATE TABLE stored_orders USING delta LOCATION " + Sql.text(warehouse.path("orders")));

    assertThat(work(warehouse.plan(days("01-01", "01-04"))))
        .containsExactly("01-04 pending missing");

    warehouse.engine().publish("late");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=128");

    warehouse.engine().undo("fix", false, null);
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10", "01-02=20", "01-03=30", "01-04=8");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=68");
  }

  /**
   * In release-9ce9e8c.zip, {@code fix} is finished, {@code waiting} staged, {@code half} has done
   * one of two days, and {@code queued} is a request. Its answers are what that release printed for
   * these commands, in this order.
   */
  @Tag("slow")
  @Test
  void theFirstReleasesStateResumesPublishesAndUndoesWithTheSameAnswers() throws IOException {
    unpack("src/test/resources/release-9ce9e8c.zip");
    Warehouse warehouse = new Warehouse(folder);
    warehouse.query(
        "CREATE TABLE frozen_orders USING delta LOCATION " + Sql.text(warehouse.path("orders")));
    Shell shell = new Shell(SharedSpark::session, Map.of());
    String flags = " --json --as-of 2024-04-02 --config " + warehouse.path("pipeline.conf");

    warehouse.append("other", Warehouse.totals("01-01=20", "01-02=40"), "day");
    assertThat(shell.run("undo fix --force --set tables.revenue.path=other" + flags).err())
        .contains("is not the one at");
    for (String line :
        List.of(
            "status: status",
            "status-fix: status fix",
            "diff-fix: diff fix",
            "diff-waiting: diff waiting",
            "plan: plan --dates 2024-01-01,2024-01-02,2024-03-01,2024-03-02 --id look",
            "resume: resume half",
            "publish: publish waiting",
            "scheduled: run --id nightly",
            "undo: undo fix")) {
      String[] parts = line.split(": ", 2);
      JsonNode released =
          new ObjectMapper().readTree(folder.resolve("answers/" + parts[0] + ".json").toFile());
      // An estimate includes this machine's start-up time.
      ((ObjectNode) released).remove("estimate");
      // It also noted upstream days that were never built and have no rows, which are no hole.
      if (released.get("notes") instanceof ArrayNode notes) {
        notes.removeIf(note -> note.asText().contains("never built"));
      }
      assertKeeps(shell.run(parts[1] + flags).json(), released, line);
    }
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10", "01-02=20", "02-01=60", "03-01=80", "03-02=100", "04-01=120");
  }

  /**
   * In release-bf8e339.zip, {@code fix} doubled January, {@code waiting} is staged, {@code half}
   * has done one of two days, and {@code queued} is a request. That release ran the query on each
   * day alone.
   */
  @Tag("slow")
  @Test
  void theSecondReleasesStateNeedsOneLineAndThenRecomputesNothing() throws IOException {
    unpack("src/test/resources/release-bf8e339.zip");
    Warehouse warehouse =
        new Warehouse(folder)
            .set("sources.orders { table = second_orders, time-column = day }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql(
                "SELECT day, sum(sum(amount * 2)) OVER (ORDER BY day) AS total FROM orders GROUP BY day")
            .set(Warehouse.MONTHLY)
            .asOf("2024-03-03");
    warehouse.query(
        "CREATE TABLE second_orders USING delta LOCATION " + Sql.text(warehouse.path("orders")));
    assertThatThrownBy(() -> warehouse.plan(days("01-01", "01-02")))
        .hasMessageContaining("reads.orders = partition");

    warehouse.set("tables.revenue.reads.orders = partition");

    assertThat(work(warehouse.plan(days("01-01", "01-02")))).isEmpty();
    assertThat(
            work(
                warehouse
                    .engine()
                    .resume("half", request -> request.toBuilder().maxPartitions(9).build())))
        .containsExactly("03-02 written missing");
    warehouse.engine().publish("waiting");
    assertThat(work(warehouse.run(Request.builder()))).containsExactly("01-03 written missing");
    warehouse.engine().undo("fix");
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10", "01-02=20", "01-03=6", "02-01=60", "03-01=80", "03-02=100");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=36", "02-01=60", "03-01=180");
  }

  /** A later release may add fields, and nothing else. */
  private static void assertKeeps(JsonNode now, JsonNode released, String path) {
    if (released.isObject()) {
      released
          .fieldNames()
          .forEachRemaining(
              name -> assertKeeps(now.path(name), released.get(name), path + "/" + name));
    } else if (released.isArray()) {
      assertThat(now.size()).as("%s: %s", path, now).isEqualTo(released.size());
      IntStream.range(0, released.size())
          .forEach(i -> assertKeeps(now.get(i), released.get(i), path + "/" + i));
    } else {
      assertThat(now.toString()).as(path).isEqualTo(released.toString());
    }
  }

  private void unpack(String archive) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(Path.of(archive));
        Stream<Path> files = Files.walk(zip.getPath(""))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path copy = folder.resolve(file.toString());
        Files.createDirectories(copy.getParent());
        Files.copy(file, copy);
      }
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {"csv", "parquet"})
  void filesThatFormat2RecordedAreNotRecomputedAndTheirFoldersCountFromThen(String format)
      throws IOException {
    Warehouse warehouse =
        new Warehouse(folder)
            .set(
                "sources.orders { format = %s, path = \"raw/*/*/part*\", time-column = day, schema = \"day DATE, store INT, amount INT\" }"
                    .formatted(format))
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql("SELECT day, store, amount FROM orders");
    warehouse
        .query("SELECT 5 AS amount")
        .write()
        .format(format)
        .option("header", true)
        .save(warehouse.path("raw/day=2024-01-01/store=7"));
    warehouse.run(days("01-01", "01-01"));
    warehouse.query("ALTER TABLE @state/progress SET TBLPROPERTIES ('delta.appendOnly' = false)");
    warehouse.query(
        "UPDATE @state/progress SET format_version = 2, detail = regexp_replace(detail, '(files:[0-9a-f]+):[0-9a-f]+', '$1')");

    assertThat(work(warehouse.run(days("01-01", "01-01")))).isEmpty();
    Files.move(
        folder.resolve("raw/day=2024-01-01/store=7"), folder.resolve("raw/day=2024-01-01/store=8"));
    assertThat(work(warehouse.run(days("01-01", "01-01"))))
        .containsExactly("01-01 written input-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=8=5");
  }
}
