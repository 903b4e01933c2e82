package dev.backfill.service;

import static dev.backfill.testing.Warehouse.DOUBLED_SQL;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A crash at any step leaves whole partitions; repeating the command gives the clean run's rows,
 * and undo the original ones.
 */
class CrashTest {
  private static final List<String> ORIGINAL = List.of("01-01=10", "01-02=20", "01-03=30");
  private static final List<String> FIXED = List.of("01-01=20", "01-02=40", "01-03=60");

  @TempDir Path folder;

  private Warehouse warehouse() {
    return Warehouse.threeDaysAdopted(folder).sql(DOUBLED_SQL);
  }

  private static void assertWhole(Warehouse warehouse) {
    assertThat(warehouse.rows("revenue"))
        .hasSize(3)
        .isSubsetOf(Stream.concat(ORIGINAL.stream(), FIXED.stream()).toList())
        .extracting(row -> row.substring(0, 5))
        .doesNotHaveDuplicates();
  }

  @Test
  void aRunSurvivesACrashBetweenItsCommitAndItsRecord() {
    aRunSurvives(Step.COMMITTED);
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "COMMITTED")
  void aRunSurvives(Step step) {
    Warehouse warehouse = warehouse();
    Request.Builder request = days("01-01", "01-03").batchSize(2);
    AtStep.kill(warehouse, step, 1, engine -> engine.run(request.build()));
    assertWhole(warehouse);
    String id = warehouse.run(request).id();
    assertThat(warehouse.rows("revenue")).isEqualTo(FIXED);
    assertThat(warehouse.version("revenue")).isEqualTo(2);
    assertThat(warehouse.engine().diffOf(id).table("revenue").impact().before().sums().get("total"))
        .isEqualByComparingTo("60");
    warehouse.engine().undo(id, false, null);
    assertThat(warehouse.rows("revenue")).isEqualTo(ORIGINAL);
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource
  void stagePublishAndUndoSurvive(Step step) {
    Warehouse warehouse = warehouse().set(Warehouse.MONTHLY);
    warehouse.append("monthly", "SELECT DATE '2024-01-01' AS month, 60L AS total", "month");
    Request.Builder request = days("01-01", "01-03").stage().id("fix");
    AtStep.kill(warehouse, step, 1, engine -> engine.run(request.build()));
    warehouse.run(request);
    assertThat(warehouse.rows("revenue")).isEqualTo(ORIGINAL);
    // Publish and undo compute and check nothing; in place of those steps they die in their second
    // table.
    boolean second = step == Step.COMPUTED || step == Step.CHECKED;
    Step at = step == Step.COMPUTED ? Step.BACKED_UP : step == Step.CHECKED ? Step.COMMITTED : step;

    AtStep.kill(warehouse, at, second ? 2 : 1, engine -> engine.publish("fix"));
    assertThat(warehouse.rows("revenue")).isIn(ORIGINAL, FIXED);
    assertThat(warehouse.engine().publish("fix").status()).isEqualTo(Status.SUCCEEDED);
    assertThat(List.of(warehouse.rows("revenue"), warehouse.rows("monthly")))
        .containsExactly(FIXED, List.of("01-01=120"));

    AtStep.kill(warehouse, at, second ? 2 : 1, engine -> engine.undo("fix", false, null));
    assertThat(warehouse.rows("revenue")).isIn(ORIGINAL, FIXED);
    assertThat(warehouse.engine().undo("fix", false, null).status()).isEqualTo(Status.SUCCEEDED);
    assertThat(List.of(warehouse.rows("revenue"), warehouse.rows("monthly")))
        .containsExactly(ORIGINAL, List.of("01-01=60"));
    assertThat(List.of(warehouse.version("revenue"), warehouse.version("monthly")))
        .containsOnly(2L);
  }
}
