package dev.backfill.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.config.Reads;
import dev.backfill.event.Listener;
import dev.backfill.plan.InputModel;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Reach;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PacerTest {
  private static final Clock NOON =
      Clock.fixed(Instant.parse("2024-01-01T12:00:00Z"), ZoneOffset.UTC);

  private static Pace pace(Request.Builder request) {
    return request.build().pace();
  }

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
    assertThat(Pacer.isInHours(pace(Request.builder().onlyBetween(from, until)), now))
        .isEqualTo(inHours);
  }

  @Test
  void aRequestKeepsToItsOwnLimitAndToThatOfTheRunThatServesIt() {
    Pacer nightly = new Pacer(NOON, Listener.SILENT, pace(Request.builder().maxPartitions(5)));
    Pacer first = nightly.forRequest(pace(Request.builder().maxPartitions(2)));
    assertThat(first.allowance()).isEqualTo(2);
    first.took(2);
    assertThat(first.exhaustion()).contains("Stopped at --max-partitions.");
    assertThat(nightly.forRequest(Pace.DEFAULT).allowance()).isEqualTo(3);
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
  void aLabelledInputCountsOnceForEachPartitionThatSeesIt() {
    Partition first = Partition.containing(Instant.EPOCH, Grain.DAY, ZoneOffset.UTC);
    List<Partition> month = Stream.iterate(first, Partition::next).limit(31).toList();
    Reads week = new Reads(Reach.parse("6d").orElseThrow(), Reach.NONE);
    InputModel.Role source = InputModel.Role.SOURCE;
    assertThat(
            BatchSizer.copiesOf(
                new InputModel("orders", source, Grain.DAY, week, true, null), month))
        .isEqualTo(7);
    assertThat(
            BatchSizer.copiesOf(
                new InputModel("places", source, null, Reads.OWN_WINDOW, true, null), month))
        .isEqualTo(31);
  }
}
