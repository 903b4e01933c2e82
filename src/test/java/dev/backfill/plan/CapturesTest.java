package dev.backfill.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.ledger.Digest;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CapturesTest {
  private static final Captures THREE =
      new Captures(
          new TreeMap<>(
              Map.of(
                  at("02T01"),
                  new Digest(1, 1),
                  at("02T13"),
                  new Digest(1, 2),
                  at("05T00"),
                  new Digest(1, 3))));

  private static Instant at(String dayAndHour) {
    return Instant.parse("2024-01-" + dayAndHour + ":00:00Z");
  }

  private static Partition day(String day) {
    return Partition.containing(at(day + "T00"), Grain.DAY, ZoneOffset.UTC);
  }

  @ParameterizedTest
  @CsvSource({
    "01,, 02T01",
    "02,, 05T00",
    "04,, 05T00",
    "09,, 05T00",
    "01, 02T13, 02T13",
    "04, 02T13, 05T00"
  })
  void aPartitionSeesTheFirstCaptureAtOrAfterItsEndAndItsPin(
      String day, String pinned, String seen) {
    assertThat(THREE.seenBy(day(day), pinned == null ? null : at(pinned))).isEqualTo(at(seen));
    assertThat(THREE.isAwaitedBy(day(day))).isEqualTo(day.equals("09"));
  }

  @ParameterizedTest
  @CsvSource({
    "06T00, 06T00, 06T01, 2024-01-06T00:00:00Z",
    // --as-of counts if it is after the last capture, and not in the future.
    "05T12, 06T00, 06T01, 2024-01-05T12:00:00Z",
    "03T00, 06T00, 06T01, 2024-01-06T00:00:00Z",
    "09T00, 06T00, 06T01, 2024-01-06T00:00:00Z",
    // The clock has gone back.
    "04T00, 04T00, 04T01, 2024-01-05T00:00:00.000001Z",
    // A run that began later has captured.
    "04T23, 04T23, 05T01,"
  })
  void aCaptureComesAfterTheLast(String asOf, String began, String now, Instant expected) {
    assertThat(THREE.next(new RunClock(Clock.fixed(at(now), ZoneOffset.UTC), at(asOf)), at(began)))
        .isEqualTo(Optional.ofNullable(expected));
  }
}
