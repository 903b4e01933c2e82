package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.spark.Background;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SpanPropertyTest {
  private static final String FALLS_BACK =
      "per partition, after Spark failed on the labelled query";
  private static final List<SpanScene> SCENES = SpanScene.all(false);

  @Test
  void aBatchGivesWhatEachOfItsPartitionsGivesAlone() {
    Map<String, Long> ways = check(0, 16);
    assertThat(ways.get("labelled")).as("%s", ways).isGreaterThanOrEqualTo(5);
  }

  /** {@code -Dqueries=10000} searches further, and {@code -DfirstSeed} elsewhere. */
  @Test
  @Tag("long")
  void soDoManyMore() {
    int count = Integer.getInteger("queries", 160);
    Map<String, Long> ways = check(Integer.getInteger("firstSeed", 16), count);
    System.out.println(ways);
    assertThat(ways.get("labelled")).as("%s", ways).isGreaterThanOrEqualTo(count / 2);
    assertThat(ways.get("proved")).as("%s", ways).isGreaterThanOrEqualTo(count / 20);
    assertThat(ways.getOrDefault(FALLS_BACK, 0L)).isLessThanOrEqualTo(count / 500);
  }

  @Test
  @Tag("long")
  void withoutTheirLabelsManyOfTheQueriesGiveOtherRows() {
    List<Case> labelled =
        cases(0, 24)
            .filter(one -> one.batching().orElse(null) instanceof Batching.Labelled)
            .toList();
    assertThat(labelled.stream().filter(Case::differsAsSpan).count())
        .as("differing, of %d", labelled.size())
        .isPositive()
        .isGreaterThanOrEqualTo(labelled.size() / 3);
  }

  private static Map<String, Long> check(int firstSeed, int count) {
    Map<String, Long> ways = new ConcurrentSkipListMap<>();
    Background.forEach(
        cases(firstSeed, count).toList(),
        2,
        one -> {
          try {
            ways.merge(one.check(), 1L, Long::sum);
          } catch (Exception | AssertionError e) {
            // A long run goes on, and shows each failure as it comes.
            System.out.println(one + "\n" + e);
            throw new AssertionError(one.toString(), e);
          }
          if (one.seed() % 500 == 0) {
            System.out.println("At seed " + one.seed() + ": " + ways);
          }
        });
    return ways;
  }

  private static Stream<Case> cases(int firstSeed, int count) {
    return IntStream.range(firstSeed, firstSeed + count)
        .mapToObj(
            seed -> {
              SpanScene scene = SCENES.get(seed % SCENES.size());
              return new Case(seed, scene, RandomQueries.generate(seed, scene.grain()));
            });
  }

  private record Case(int seed, SpanScene scene, String sql) {
    Optional<Batching> batching() {
      return scene.batching(scene.query(sql));
    }

    /** Fails if the two ways disagree, and tells which way the batch took. */
    String check() {
      Query query = scene.query(sql);
      Batching batching = scene.batching(query).orElse(null);
      if (batching == null) {
        return "refused";
      } else if (batching instanceof Batching.PerPartition each) {
        return "per partition, because of " + each.obstacle();
      }
      boolean proved = batching instanceof Batching.Proved;
      // Only a proof that needs input rows rules out rows of other partitions.
      boolean mayStray = proved && !batching.needsInputRows();
      List<String> alone = mayStray ? scene.ownRows(query, false) : scene.perPartition(query);
      List<String> together;
      try {
        together =
            mayStray
                ? scene.ownRows(query, true)
                : proved ? scene.asSpan(query) : scene.labelled(query);
      } catch (NoSuchElementException e) {
        // Spark's optimiser trips over a correlated subquery that it moves into a UNION.
        assertThat(e).hasMessageContaining("key not found");
        assertThat(sql).contains("UNION");
        return FALLS_BACK;
      }
      assertThat(together).isEqualTo(alone);
      assertThat(!batching.needsInputRows() || scene.givesNothingFromNothing(query)).isTrue();
      return (proved ? "proved" : "labelled") + (alone.isEmpty() ? ", with no rows" : "");
    }

    boolean differsAsSpan() {
      Query query = scene.query(sql);
      return !scene.asSpan(query).equals(scene.perPartition(query));
    }
  }
}
