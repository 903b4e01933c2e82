package dev.backfill.report.text;

import static dev.backfill.report.Examples.TEXT;
import static dev.backfill.report.Examples.days;
import static dev.backfill.report.Examples.partitions;
import static dev.backfill.report.Examples.summary;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Reason;
import dev.backfill.report.Examples;
import dev.backfill.status.BackfillSummary;
import dev.backfill.status.Overview;
import dev.backfill.status.Overview.Cell;
import dev.backfill.status.Overview.Coverage;
import dev.backfill.status.Overview.Standing;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatusTextTest {
  @Test
  void theCalendarReadsWithoutColour() {
    assertThat(status(days("2024-01-29", 12), "##lli.XXSSP#"))
        .isEqualTo(
            """
        revenue: last processed 2024-02-09
                   1       5         10        15        20        25        30
          2024-01                                                          # # l
          2024-02  l i . X X S S P #

          # done                  3 days  2024-01-29..2024-01-30, 2024-02-09
          . missing               1 day   2024-02-03
          S staged                2 days  2024-02-06..2024-02-07 (fix)
          P pending               1 day   2024-02-08 (fix)
          i stale: input-changed  1 day   2024-02-02
          l stale: logic-changed  2 days  2024-01-31..2024-02-01
          X failed                2 days  2024-02-04..2024-02-05 (fix)

          2 days (2024-02-04..2024-02-05):
            Wrong password ***.
        """);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      HOUR    | '  2024-12-30  # X #'
      DAY     | '  2025-01  #'
      WEEK    | '  2025  #X#'
      MONTH   | '  2025  X   #'
      QUARTER | '  2025  X   #'
      YEAR    | '  2020s          # X #'
      """)
  void everyGrainHasItsCalendar(Grain grain, String line) {
    assertThat(status(partitions(grain, "2024-12-30", 3), "#X#").lines()).contains(line);
  }

  @Test
  void aRepeatedHourShowsTheMoreUrgentOfItsTwo() {
    assertThat(
            status(partitions(Grain.HOUR, "2024-10-27", 5, ZoneId.of("Europe/Berlin")), "##X##")
                .lines())
        .contains("  2024-10-27  # # X #");
  }

  @Test
  void oneFailedHourInTenYearsStandsOut() {
    String status =
        status(
            partitions(Grain.HOUR, "2015-01-01", 87_600),
            "#".repeat(50_000) + "X" + "#".repeat(37_599));

    assertThat(status.lines())
        .hasSizeLessThan(15)
        .contains(
            "  2015-01-02..2020-09-13  all #",
            "  2020-09-14  # # # # # # # # X # # # # # # # # # # # # # # #");
  }

  @Test
  void tenYearsOfScatteredHoursZoomOutToOneScreen() {
    String status =
        status(partitions(Grain.HOUR, "2015-01-01", 87_600), ("i" + "#".repeat(1_199)).repeat(73));

    assertThat(status.lines())
        .hasSizeLessThan(24)
        .contains(
            "  Each mark is a month, and shows its most urgent hour.",
            "  2015  i   i   #   i   i   #   i   #   i   i   #   i");
    assertThat(status).contains("87,527 hours", "73 hours");
  }

  @Test
  void nightlyRunsDoNotHideACorrectionOrARequest() {
    List<BackfillSummary> backfills =
        new ArrayList<>(List.of(summary("rebuild", "request", "queued", "New tax rules")));
    IntStream.range(0, 1_000)
        .forEach(night -> backfills.add(summary("night-" + night, "scheduled", "finished", null)));
    backfills.add(summary("refund-fix", "manual", "staged", "Refunds were left in"));

    assertThat(
            TEXT.status(
                new Overview(
                    List.of(new Coverage("revenue", Grain.DAY, List.of(), null)),
                    List.of(),
                    backfills)))
        .containsSubsequence(
            "revenue: nothing processed yet",
            "Queued for the next scheduled run",
            "rebuild",
            "New tax rules",
            "night-0",
            "refund-fix  staged, 91 partitions in 3m 20s",
            "2024-04-02 12:00 UTC by etl",
            "Refunds were left in",
            "and 997 more");
  }

  @Test
  void oneBackfillsStatusTellsWhyWhatAndHowToGoBack() {
    assertThat(
            TEXT.backfill(
                Examples.details(
                    "finished",
                    "Refunds",
                    Examples.revenue(List.of(Examples.moved("2024-01-01", "10", "8"))))))
        .containsSubsequence(
            "Backfill refund-fix: finished",
            "Reason     Refunds",
            "Waived     max-change",
            "Delta version 12",
            "To undo    backfill undo refund-fix",
            "10 -> 8 (-2)");
  }

  /** Each partition stands as the calendar's sign in its place says. */
  private static String status(List<Partition> partitions, String signs) {
    List<Cell> cells =
        IntStream.range(0, partitions.size())
            .mapToObj(i -> cell(partitions.get(i), signs.charAt(i)))
            .toList();
    return TEXT.status(
        new Overview(
            List.of(
                new Coverage(
                    "revenue",
                    partitions.get(0).grain(),
                    cells,
                    partitions.get(partitions.size() - 1))),
            List.of(),
            List.of()));
  }

  private static Cell cell(Partition partition, char sign) {
    return switch (sign) {
      case 'l' -> new Cell(partition, Standing.STALE, Reason.LOGIC_CHANGED, "first", null, false);
      case 'i' -> new Cell(partition, Standing.STALE, Reason.INPUT_CHANGED, "first", null, false);
      case 'X' ->
          new Cell(
              partition,
              Standing.FAILED,
              null,
              "fix",
              "Wrong password " + Examples.SECRET + ".",
              false);
      case 'S' -> new Cell(partition, Standing.STAGED, null, "fix", null, false);
      case 'P' -> new Cell(partition, Standing.PENDING, null, "fix", null, false);
      case '.' -> new Cell(partition, Standing.MISSING, null, null, null, false);
      default -> new Cell(partition, Standing.DONE, null, "first", null, false);
    };
  }
}
