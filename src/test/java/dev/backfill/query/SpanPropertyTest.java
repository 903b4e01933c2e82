package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.time.Grain;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SpanPropertyTest {
  private static final List<SpanScene> SCENES =
      List.of(
          new SpanScene(
              Grain.DAY,
              "Europe/Berlin",
              "2024-03-30T00:00"), // A day of 23 hours, at a month's end.
          new SpanScene(Grain.HOUR, "America/New_York", "2024-11-03T00:00"), // 01:00 comes twice.
          new SpanScene(Grain.WEEK, "UTC", "2024-12-23T00:00"), // A week in two years.
          new SpanScene(
              Grain.MONTH, "America/Sao_Paulo", "2018-10-01T00:00"), // A day without a midnight.
          new SpanScene(Grain.DAY, "America/Havana", "2024-11-02T00:00"), // A day with two.
          new SpanScene(Grain.HOUR, "Asia/Kolkata", "2024-02-29T23:00"), // Half an hour off UTC.
          new SpanScene(Grain.QUARTER, "Pacific/Auckland", "2023-10-01T00:00"),
          new SpanScene(
              Grain.HOUR,
              "Australia/Lord_Howe",
              "2024-04-07T00:00")); // Clocks go back by half an hour.

  @Test
  void aProvedQueryGivesTheSameRowsBothWays() {
    assertThat(cases(0, 12).filter(Case::isProved).filter(Case::agreesOnSomeRows).count())
        .as("proved, of 12")
        .isGreaterThanOrEqualTo(3);
  }

  @Test
  @Tag("slow")
  void provedQueriesGiveTheSameRowsBothWaysAndManyOthersDoNot() {
    Map<Boolean, List<Case>> byProof =
        cases(0, 40).collect(Collectors.partitioningBy(Case::isProved));
    assertThat(byProof.get(true).stream().filter(Case::agreesOnSomeRows).count())
        .as("proved, of 40")
        .isGreaterThanOrEqualTo(10);
    List<Case> others = byProof.get(false);
    assertThat(others.stream().filter(Case::differs).count())
        .as("differing, of %d", others.size())
        .isPositive()
        .isGreaterThanOrEqualTo(others.size() / 3);
  }

  /** {@code -Dqueries=5000} searches further. */
  @Test
  @Tag("slow")
  void soDoManyMoreProvedQueries() {
    int count = Integer.getInteger("queries", 600);
    long agreeing = cases(40, count).filter(Case::isProved).filter(Case::agreesOnSomeRows).count();
    assertThat(agreeing).as("proved, of %d", count).isGreaterThanOrEqualTo(count / 5);
  }

  private static Stream<Case> cases(int firstSeed, int count) {
    return IntStream.range(firstSeed, firstSeed + count)
        .mapToObj(
            seed -> {
              SpanScene scene = SCENES.get(seed % SCENES.size());
              return new Case(
                  seed, scene, scene.query(RandomQueries.generate(seed, scene.grain())));
            });
  }

  private record Case(int seed, SpanScene scene, Query query) {
    boolean isProved() {
      return scene.proves(query);
    }

    /** Fails if the two ways disagree. False if both give nothing, which shows little. */
    boolean agreesOnSomeRows() {
      List<String> span = scene.asSpan(query);
      assertThat(span)
          .as("seed %d, %s: %s", seed, scene, query.text())
          .isEqualTo(scene.perPartition(query));
      return !span.isEmpty();
    }

    boolean differs() {
      return !scene.asSpan(query).equals(scene.perPartition(query));
    }
  }
}
