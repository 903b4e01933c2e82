package dev.backfill.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.testing.Models;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FreezeTest {
  private static Freeze of(String grain, String keys) {
    return Models.pipeline(
            "time-zone = Europe/Berlin, tables.t { path = t, sql = x, grain = %s%s }\n%s"
                .formatted(grain, grain.equals("none") ? "" : ", partition-column = day", keys))
        .tables()
        .get("t")
        .freeze();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "day | freeze { period = Month, after = 5d } | 2024-02-05T23:00:00Z",
        "day | freeze.after = 12h | 2024-01-16T11:00:00Z",
        "month | freeze.period = quarter | 2024-03-31T22:00:00Z",
        "week | freeze.period = month, tables.t.freeze.after = 1d | 2024-01-22T23:00:00Z"
      })
  void aPartitionFreezesOnceItsPeriodEndedThatLongAgo(String grain, String keys, Instant from) {
    Partition partition =
        Partition.containing(
            Instant.parse("2024-01-15T12:00:00Z"),
            Grain.valueOf(grain.toUpperCase(Locale.ROOT)),
            ZoneId.of("Europe/Berlin"));
    assertThat(of(grain, keys).covers(partition, from)).isTrue();
    assertThat(of(grain, keys).covers(partition, from.minusSeconds(1))).isFalse();
  }

  @Test
  void throughTakesWholePartitionsAndATableMayOptOut() {
    Partition last =
        Partition.containing(
            Instant.parse("2024-01-31T12:00:00Z"), Grain.DAY, ZoneId.of("Europe/Berlin"));
    Freeze january = of("day", "freeze.through = 2024-01");
    assertThat(Stream.of(last, last.next()).map(day -> january.covers(day, Instant.EPOCH)))
        .containsExactly(true, false);
    assertThat(of("day", "freeze.period = month, tables.t.freeze = off")).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "week | freeze.period = month | does not hold whole weeks of the table t",
        "month | tables.t.freeze.period = day | does not hold whole months",
        "day | freeze { through = 2024-01-31, after = 5d } | cannot be given beside through",
        "day | freeze {} | needs period, after or through",
        "day | freeze = true | must be off, or a block",
        "day | freeze.after = all | a duration such as",
        "none | tables.t.freeze.after = 1d | does not apply with grain = none",
        "none | freeze.after = 1d | has no effect"
      })
  void mistakesAreNamed(String grain, String keys, String message) {
    assertThatThrownBy(() -> of(grain, keys)).hasMessageContaining(message);
  }
}
