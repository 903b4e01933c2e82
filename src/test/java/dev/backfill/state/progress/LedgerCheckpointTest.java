package dev.backfill.state.progress;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Impact;
import dev.backfill.api.Reason;
import dev.backfill.api.Totals;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Ledger;
import dev.backfill.state.progress.ProgressTable.RunStats;
import dev.backfill.testing.Backfills;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LedgerCheckpointTest {
  record Earlier(long rows) {}

  record Later(long files) {}

  private static final Instant START = Instant.parse("1969-12-31T23:59:59.123456789Z");
  private static final Evidence EVIDENCE =
      new Evidence(
          "logic",
          Map.of(
              "orders",
                  new InputMark(
                      "1:a",
                      "Delta version 1",
                      new Digest(2, -3, 4L),
                      List.of(-5L, 6L),
                      "2:b",
                      new InputMark.Oldest(Instant.ofEpochSecond(5, 1000), 3),
                      null,
                      null),
              "rates",
                  new InputMark(
                      "",
                      "größer",
                      null,
                      List.of(),
                      null,
                      new InputMark.Oldest(Instant.ofEpochSecond(5, 1000), 3),
                      null,
                      null)),
          START,
          true,
          "7:c",
          new Digest(8, Long.MIN_VALUE, Long.MAX_VALUE),
          new Digest(9, 10),
          new Impact(Totals.NONE, new Totals(11, Map.of("total", new BigDecimal("-12.300")))),
          new Evidence.Remainder("--columns total", Reason.LOGIC_CHANGED));
  private static final List<ProgressLine> LINES =
      List.of(
          new ProgressLine(1, Backfills.queue("first").applyTo(new Ledger()).get(0), null, null),
          new ProgressLine(
              2,
              null,
              new Entry(
                  "first",
                  "revenue",
                  "2024-01-01",
                  Entry.Kind.PENDING,
                  null,
                  START,
                  null,
                  null,
                  null),
              null),
          new ProgressLine(
              300,
              null,
              new Entry(
                  "first",
                  "revenue",
                  "2024-01-02",
                  Entry.Kind.SUCCESS,
                  Reason.FORCED,
                  START,
                  START.plusSeconds(1),
                  "an error",
                  EVIDENCE),
              "/elsewhere"));

  @Test
  void everyPartOfALineComesBackAsItWasWritten() {
    LedgerCheckpoint.Content content =
        new LedgerCheckpoint.Content(
            3,
            "3:d",
            LINES,
            new StatsByBackfill(
                Map.of("first", new RunStats(2, 1, Duration.ofMillis(7))),
                Map.of("first", Map.of("revenue 2024-01-01", true))));
    byte[] bytes = AvroCodec.encode(content);

    assertThat(AvroCodec.decode(bytes, LedgerCheckpoint.Content.class))
        .get()
        .usingRecursiveComparison()
        .isEqualTo(content);
    assertThat(
            AvroCodec.decode(
                Arrays.copyOf(bytes, bytes.length - 1), LedgerCheckpoint.Content.class))
        .isEmpty();
  }

  @Test
  void aFileOfAnotherSchemaIsNotRead() {
    assertThat(AvroCodec.decode(AvroCodec.encode(new Earlier(1)), Later.class)).isEmpty();
  }

  @Test
  void aPartitionCountsOnceAsItEndedAndEachBatchByItsLongestEntry() {
    StatsByBackfill stats = StatsByBackfill.of(Map.of());

    stats.add(
        List.of(
            entry("01", Entry.Kind.FAILED, 5),
            entry("02", Entry.Kind.FAILED, 3),
            entry("03", Entry.Kind.SKIPPED, 9)));
    stats.add(List.of(entry("01", Entry.Kind.SUCCESS, 2)));

    assertThat(stats.totals())
        .isEqualTo(Map.of("first", new RunStats(2, 1, Duration.ofSeconds(7))));
    assertThat(stats.pruned(new Ledger()).add(List.of(entry("02", Entry.Kind.SUCCESS, 1))))
        .isFalse();
  }

  private static Entry entry(String day, Entry.Kind kind, int seconds) {
    return new Entry(
        "first",
        "revenue",
        "2024-01-" + day,
        kind,
        null,
        START,
        START.plusSeconds(seconds),
        null,
        null);
  }
}
