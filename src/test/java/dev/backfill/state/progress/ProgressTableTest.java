package dev.backfill.state.progress;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.io.FileAccess;
import dev.backfill.testing.Backfills;
import dev.backfill.testing.OpenedFiles;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProgressTableTest {
  @TempDir Path folder;

  @Tag("slow")
  @Test
  void aCheckpointThatIsOldTornOrAbsentChangesNoPlan() throws IOException {
    Warehouse warehouse = Warehouse.threeDays(folder);
    Path checkpoint = folder.resolve("state/progress-checkpoint.avro.gz");
    warehouse.run(days("01-01", "01-01"));
    byte[] old = Files.readAllBytes(checkpoint);
    warehouse.run(days("01-02", "01-02"));
    byte[] current = Files.readAllBytes(checkpoint);

    try (OpenedFiles opened = new OpenedFiles(warehouse, "state/progress")) {
      assertThat(work(warehouse.plan(days("01-01", "01-03"))))
          .containsExactly("01-03 pending missing");
      assertThat(opened.drainScans()).isEmpty();

      for (byte[] content : List.of(old, Arrays.copyOf(current, current.length - 4), new byte[0])) {
        Files.write(checkpoint, content);
        assertThat(work(warehouse.plan(days("01-01", "01-03"))))
            .containsExactly("01-03 pending missing");
        assertThat(opened.drainScans()).hasSize(1);
      }
    }
  }

  @Test
  void itTakesNoDeleteAndANewerFormatIsRefused() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    warehouse.run(days("01-01", "01-01"));

    assertThatThrownBy(() -> warehouse.query("DELETE FROM @state/progress"))
        .hasMessageContaining("only allow appends");

    warehouse.query(
        "INSERT INTO @state/progress (backfill_id, status, sequence, format_version) VALUES ('later', 'unheard-of', 3, 99)");
    assertThatThrownBy(() -> warehouse.run(days("01-02", "01-02")))
        .isInstanceOf(BackfillException.class)
        .hasMessageContainingAll("format 99", "upgrade backfill");
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void itIsCompactedAtEveryFiftiethAppendAndAFailedCompactionFailsNothing(boolean compactionFails) {
    Warehouse warehouse = new Warehouse(folder);
    FileAccess files = new FileAccess(SharedSpark.session().sparkContext().hadoopConfiguration());
    ProgressTable progress =
        new ProgressTable(
            SharedSpark.session(), files, warehouse.path("state"), Map.of(), Map.of());
    progress.apply(Backfills.queue("first"));
    warehouse.query(
        "INSERT INTO @state/progress (backfill_id, status, detail, sequence, format_version) SELECT backfill_id, status, detail, 49, format_version FROM @state/progress");
    assertThat(progress.ledger().backfills()).hasSize(1);
    if (compactionFails) {
      files.delete(warehouse.query("SELECT * FROM @state/progress").inputFiles()[0]);
    }

    progress.apply(Backfills.queue("fiftieth"));

    assertThat(warehouse.query("SELECT * FROM @state/progress").inputFiles())
        .hasSize(compactionFails ? 3 : 1);
    assertThat(progress.ledger().backfills()).hasSize(2);
  }
}
