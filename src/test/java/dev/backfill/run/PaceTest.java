package dev.backfill.run;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.testing.Warehouse;
import dev.backfill.time.Partition;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PaceTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "22:00, 06:00, 23:30, true",
    "22:00, 06:00, 05:59, true",
    "22:00, 06:00, 06:00, false",
    "22:00, 06:00, 12:00, false",
    "09:00, 17:00, 09:00, true",
    "09:00, 17:00, 18:00, false"
  })
  void theHoursMayCrossMidnight(LocalTime from, LocalTime until, LocalTime now, boolean inHours) {
    assertThat(Pacer.isInHours(Request.builder().onlyBetween(from, until).build().pace(), now))
        .isEqualTo(inHours);
  }

  @Test
  void aRunWaitsForTheHoursOfThePipelinesZone() {
    Instant opening = Instant.parse("2024-02-01T22:00:00+09:00");
    AtomicReference<Instant> now = new AtomicReference<>(opening.minusSeconds(1));
    List<String> events = new ArrayList<>();
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("time-zone = \"Asia/Tokyo\"")
            .clock(((InstantSource) now::get).withZone(ZoneOffset.UTC))
            .listener(
                new Listener() {
                  @Override
                  public void note(String text) {
                    events.add(text);
                    now.set(opening);
                  }

                  @Override
                  public void batchStarting(String table, List<Partition> batch) {
                    events.add("a batch");
                  }
                });

    warehouse.run(days("01-01", "01-03").onlyBetween(LocalTime.of(22, 0), LocalTime.of(6, 0)));

    assertThat(events)
        .containsExactly("Waiting until 22:00 in Asia/Tokyo (--only-between).", "a batch");
    assertThat(
            warehouse
                .engine()
                .plan(days("01-01", "01-03").force().build(), false)
                .estimate()
                .basis())
        .isEqualTo("1 recorded run");
    assertThat(
            warehouse
                .engine()
                .plan(days("01-01", "01-03").force().build(), true)
                .estimate()
                .basis())
        .isEqualTo("a trial of 2024-01-02");
  }

  @Test
  void aSmallJobIsOneBatchAndALargeOnesBatchesFollowTheClock() {
    assertThat(new BatchSizer(0, true, 365, OptionalLong.of(1_000_000_000L), 2).next())
        .isGreaterThanOrEqualTo(365);

    BatchSizer large = new BatchSizer(0, true, 365, OptionalLong.of(365_000_000_000L), 8);
    assertThat(large.next()).isEqualTo(20);
    large.observe(20, Duration.ofMinutes(16));
    assertThat(large.next()).isEqualTo(10);

    BatchSizer asked = new BatchSizer(7, true, 365, OptionalLong.empty(), 8);
    asked.observe(7, Duration.ofHours(1));
    assertThat(asked.next()).isEqualTo(7);
  }

  @Test
  void anEstimateCountsStartUpOnceAndAddsAFifth() {
    assertThat(Estimates.estimate(Duration.ofSeconds(10), 90_000, "").time())
        .isEqualTo(Duration.ofSeconds(120));
  }
}
