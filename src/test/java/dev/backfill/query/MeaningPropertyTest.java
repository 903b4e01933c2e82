package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Reads;
import dev.backfill.spark.Background;
import dev.backfill.testing.SharedSpark;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds what a run would store against an oracle that never cuts anything. */
public class MeaningPropertyTest {
  private static final String UNASKED = "unasked";
  private static final String WITH_ALL = "with all";
  private static final String BEYOND_SPARK = "Spark's optimiser fails on the plain SQL";
  private static final String STOPPED = "stopped by a row of another partition";
  private static final List<SpanScene> QUICK = SpanScene.all(false);
  private static final List<SpanScene> AS_IN_PRODUCTION = SpanScene.all(true);

  @Test
  void aQueryThatRunsUnaskedOrWithItsOfferedLineGivesWhatAllHistoryGives() {
    assertThat(check(0, 24)).containsKeys(UNASKED, WITH_ALL);
  }

  /** In each, a second place makes the window that the first one asks for too short. */
  @ParameterizedTest
  @Tag("long")
  @ValueSource(ints = {1345, 3366, 3794, 3862, 4308, 4406, 5085})
  void distancesAddUp(int seed) {
    assertThat(check(seed, 1).keySet()).singleElement().asString().doesNotContain(UNASKED);
  }

  /** {@code -Dqueries=10000} searches further, and {@code -DfirstSeed} elsewhere. */
  @Test
  @Tag("long")
  void soDoManyMore() {
    search(Integer.getInteger("firstSeed", 24), Integer.getInteger("queries", 200));
  }

  @Test
  @Tag("long")
  void withEachPartitionAloneManyOfThoseThatAreAskedAboutGiveOtherRows() {
    int differing = 0;
    for (int seed = 0; seed < 24; seed++) {
      SpanScene scene = QUICK.get(seed % QUICK.size());
      Query query = scene.query(RandomQueries.withDayFromData(seed, scene.grain()));
      differing += scene.ownRows(query, false).equals(scene.overAllHistory(query)) ? 0 : 1;
    }
    assertThat(differing).isGreaterThanOrEqualTo(4);
  }

  /** For another Spark's class path. Takes the first seed and the number of queries. */
  public static void main(String[] args) {
    search(Integer.parseInt(args[0]), Integer.parseInt(args[1]));
    SharedSpark.session().stop();
  }

  private static void search(int firstSeed, int count) {
    Map<String, Long> ways = check(firstSeed, count);
    System.out.println("Spark " + SharedSpark.session().version() + ": " + ways);
    assertThat(ways.get(UNASKED)).as("%s", ways).isGreaterThanOrEqualTo(count / 8);
    assertThat(ways.get(WITH_ALL)).as("%s", ways).isGreaterThanOrEqualTo(count / 8);
    assertThat(ways.getOrDefault(BEYOND_SPARK, 0L))
        .as("%s", ways)
        .isLessThanOrEqualTo(1 + count / 200);
    assertThat(ways.getOrDefault(STOPPED, 0L)).as("%s", ways).isLessThanOrEqualTo(count / 20);
  }

  private static Map<String, Long> check(int firstSeed, int count) {
    Map<String, Long> ways = new ConcurrentSkipListMap<>();
    List<Throwable> failures = new CopyOnWriteArrayList<>();
    Background.forEach(
        IntStream.range(firstSeed, firstSeed + count).boxed().toList(),
        2,
        seed -> {
          SpanScene scene = (seed % 21 == 0 ? AS_IN_PRODUCTION : QUICK).get(seed % QUICK.size());
          String sql = RandomQueries.withDayFromData(seed, scene.grain());
          try {
            ways.merge(check(scene, scene.query(sql)), 1L, Long::sum);
          } catch (Exception | AssertionError e) {
            // A long run goes on, and shows each failure as it comes.
            failures.add(new AssertionError("Seed %d, %s: %s".formatted(seed, scene, sql), e));
            System.out.printf(
                "Seed %d, %s: %s%n%s%n",
                seed, scene, sql, StringUtils.abbreviate(e.toString(), 600));
          }
          if (seed % 500 == 499) {
            System.out.println("At seed " + seed + ": " + ways);
          }
        });
    assertThat(failures).isEmpty();
    return ways;
  }

  /** Fails if the rows are wrong, and otherwise tells how the query came to run. */
  private static String check(SpanScene scene, Query query) {
    Map<String, Reads> reads = new HashMap<>();
    Analysis analysis = null;
    while (analysis == null) {
      try {
        analysis = scene.analyse(query, reads);
      } catch (BackfillException refusal) {
        if (refusal.getMessage().contains("would come out empty")) {
          return "refused";
        }
        // Each input's first line, short of "partition", claims to give what all history gives.
        int stated = reads.size();
        Shop.offered(refusal).stream()
            .filter(line -> !line.endsWith("partition"))
            .forEach(line -> Shop.reads(line).forEach(reads::putIfAbsent));
        assertThat(reads).as(refusal.getMessage()).hasSizeGreaterThan(stated);
      }
    }
    List<String> expected;
    try {
      expected = scene.overAllHistory(query);
    } catch (NoSuchElementException e) {
      return BEYOND_SPARK;
    }
    Optional<List<String>> stored = scene.asRun(query, reads, analysis);
    if (stored.isEmpty()) {
      return STOPPED;
    }
    assertThat(stored.get()).as("under %s", reads).isEqualTo(expected);
    return (reads.isEmpty()
            ? UNASKED
            : reads.values().stream().allMatch(Reads.ALL::equals) ? WITH_ALL : "with a window")
        + (expected.isEmpty() ? ", no rows" : "");
  }
}
