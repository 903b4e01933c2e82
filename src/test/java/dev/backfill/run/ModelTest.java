package dev.backfill.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.Home;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Under any history: every row that a backfill removed is in a backup until {@code clean}, no other
 * table changes, an undo is exact, and what is reported is true. See {@link RandomHistory}.
 */
class ModelTest {
  private final Map<String, Integer> seen = new TreeMap<>();

  @Test
  void aThousandHistoriesWithoutSpark() {
    playInMemory(0, 1_000);
  }

  @Tag("long")
  @Test
  void tenThousandMore() {
    playInMemory(Integer.getInteger("firstSeed", 1_000), Integer.getInteger("histories", 10_000));
  }

  private void playInMemory(int firstSeed, int histories) {
    for (int seed = firstSeed; seed < firstSeed + histories; seed++) {
      new RandomHistory(new MemoryWorld(), seed, seen).play(40);
    }
    for (String situation :
        List.of(
            "steps beside another command",
            "foreign write",
            "fault",
            "kill",
            "cancel",
            "clean",
            "vacuum",
            "run commits",
            "publish commits",
            "undo commits",
            "exact undos",
            "partial commits that keep a row",
            "undo chains of 3",
            "overtaken",
            "failed",
            "refusals")) {
      assertThat(seen.getOrDefault(situation, 0)).as(situation).isGreaterThan(20);
    }
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({
    "DELTA_BY_PATH, 238",
    "DELTA_BY_PATH, 367",
    "DELTA_BY_NAME, 238",
    "ICEBERG, 238",
    "ICEBERG, 367"
  })
  void aSampleOnRealTables(Home home, long seed, @TempDir Path folder) {
    new RandomHistory(new StoredWorld(folder, home), seed, seen).play(40);
    assertThat(seen)
        .containsKeys(
            "steps beside another command", "foreign write", "run commits", "undo commits");
  }
}
