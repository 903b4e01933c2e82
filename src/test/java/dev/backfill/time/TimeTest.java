package dev.backfill.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimeTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "UTC",
        "America/New_York",
        "America/Sao_Paulo",
        "Australia/Lord_Howe",
        "Asia/Kathmandu",
        "Pacific/Apia"
      })
  void partitionsTileTimeInEveryGrainAndTheirIdsReadBack(String name) {
    ZoneId zone = ZoneId.of(name);
    Window years =
        new Window(Instant.parse("2011-01-01T00:00:00Z"), Instant.parse("2013-01-01T00:00:00Z"));
    for (Grain grain : Grain.values()) {
      Partition.overlapping(years, grain, zone)
          .forEach(
              partition -> {
                assertThat(
                        Partition.containing(partition.window().end().minusNanos(1), grain, zone))
                    .isEqualTo(partition);
                assertThat(partition.next().previous()).isEqualTo(partition);
                assertThat(Partition.fromId(partition.id(), grain, zone)).contains(partition);
              });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"2024-01-05", "2024-1-5", " 2024/01/05 ", "2024.1.5", "20240105"})
  void aDayMayBeTypedInAnyYearFirstForm(String typed) {
    assertThat(Dates.parse(typed, ZoneId.of("Asia/Tokyo"), "--start"))
        .isEqualTo(
            new Window(
                Instant.parse("2024-01-04T15:00:00Z"), Instant.parse("2024-01-05T15:00:00Z")));
  }

  @ParameterizedTest
  @CsvSource({
    "03/04/2024, year first",
    "2023-02-29, no such date",
    "0024-01-01, its year",
    "yesterday, year first"
  })
  void anyOtherDateIsRefusedWithItsCause(String typed, String cause) {
    assertThatThrownBy(() -> Dates.parse(typed, ZoneOffset.UTC, "--start"))
        .hasMessageContainingAll(typed, "--start", cause);
  }

  @Test
  void windowsBehaveAsSetsOfInstants() {
    Random random = new Random(1);
    for (int round = 0; round < 200; round++) {
      List<Window> one = someWindows(random);
      List<Window> other = someWindows(random);
      for (int second = 0; second < 30; second++) {
        Instant instant = Instant.ofEpochSecond(second);
        boolean inOne = one.stream().anyMatch(window -> window.contains(instant));
        boolean inOther = other.stream().anyMatch(window -> window.contains(instant));
        assertThat(Windows.of(one).plus(Windows.of(other)).contains(instant))
            .isEqualTo(inOne || inOther);
        assertThat(Windows.of(one).intersect(Windows.of(other)).contains(instant))
            .isEqualTo(inOne && inOther);
      }
    }
  }

  private static List<Window> someWindows(Random random) {
    return random
        .ints(4, 0, 24)
        .mapToObj(
            start ->
                new Window(
                    Instant.ofEpochSecond(start),
                    Instant.ofEpochSecond(start + random.nextLong(6))))
        .toList();
  }
}
