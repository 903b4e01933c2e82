package dev.backfill;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.Warehouse;
import dev.backfill.time.Sql;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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
    warehouse.drop("state/progress-recap.json.gz");
    assertThat(work(warehouse.plan(days("01-01", "01-04"))))
        .containsExactly("01-04 pending missing");

    warehouse.engine().publish("late");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=128");

    warehouse.engine().undo("fix", false, null);
    assertThat(warehouse.rows("revenue"))
        .containsExactly("01-01=10", "01-02=20", "01-03=30", "01-04=8");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=68");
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
}
