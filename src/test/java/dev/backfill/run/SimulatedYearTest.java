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
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nights, fixes and undos of a whole project, in any order. {@link Oracle} has the promises. */
class SimulatedYearTest {
  private final Map<String, Integer> seen = new TreeMap<>();

  @Test
  void twoHundredFortnightsWithoutSpark() {
    play(0, 200, 14);

    for (String situation :
        List.of(
            "late row",
            "late source",
            "expiry by whole days",
            "expiry by part days",
            "failing check",
            "edited dimension",
            "partial backfill",
            "cancel",
            "crash",
            "blocked",
            "expired",
            "failed",
            "staged",
            "late data in a guarded table",
            "approved changes",
            "refused PUBLISH",
            "refused RUN",
            "loads of running",
            "loads of weekly",
            "loads of shares",
            "loads of booked",
            "partitions put back",
            "later loads kept, with the old logic",
            "readers recomputed",
            "mended histories",
            "loads of regional",
            "regions kept",
            "regions corrected",
            "waiting",
            "declined",
            "frozen partitions changed by PUBLISH",
            "frozen partitions changed by UNDO")) {
      assertThat(seen.getOrDefault(situation, 0)).as(situation).isGreaterThan(4);
    }
  }

  /**
   * A rollup put back without a record of its inputs; a rollup that a rival computed first; late
   * rows that expired uncounted.
   */
  @ParameterizedTest
  @ValueSource(ints = {6271, 7391, 3924})
  void rareHistories(int seed) {
    play(seed, 1, 14);

    assertThat(seen).containsKeys("late source", "loads of daily");
  }

  @Tag("long")
  @Test
  void tenThousandMore() {
    play(Integer.getInteger("firstSeed", 200), Integer.getInteger("histories", 10_000), 14);
  }

  @Tag("long")
  @Test
  void wholeYears() {
    play(20_000, 4, 365);
  }

  private void play(int firstSeed, int histories, int nights) {
    for (int seed = firstSeed; seed < firstSeed + histories; seed++) {
      new Nights(new MemoryProject(), seed, seen).play(nights);
    }
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({"DELTA_BY_PATH, 200", "ICEBERG, 299"})
  void aSampleOnRealTables(Home home, long seed, @TempDir Path folder) {
    new Nights(new StoredProject(folder, home), seed, seen).play(5);

    assertThat(seen).containsKeys("expired", "partitions put back", "late row");
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource(names = {"DELTA_BY_PATH", "ICEBERG"})
  void aSampleThatKeepsThePastOnRealTables(Home home, @TempDir Path folder) {
    new Nights(new StoredProject(folder, home), Integer.getInteger("seed", 2), seen).play(7);
    assertThat(seen).containsKeys("regions kept", "waiting");
  }
}
