package dev.backfill.report.text;

import static dev.backfill.report.Examples.SECRET;
import static dev.backfill.report.Examples.TEXT;
import static dev.backfill.report.Examples.days;
import static dev.backfill.report.Examples.failed;
import static dev.backfill.report.Examples.missing;
import static dev.backfill.report.Examples.moved;
import static dev.backfill.report.Examples.partitions;
import static dev.backfill.report.Examples.plan;
import static dev.backfill.report.Examples.result;
import static dev.backfill.report.Examples.totals;
import static dev.backfill.report.Examples.written;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Explanation;
import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Reason;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.event.Action;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.plan.TablePlan.InputPlan;
import dev.backfill.plan.TablePlan.Work;
import dev.backfill.report.Examples;
import dev.backfill.status.Preview;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextReportTest {
  @Test
  void aYearsPlanFitsOneScreen() {
    List<Partition> year = days("2023-01-01", 365);
    List<Work> work =
        year.subList(31, 365).stream()
            .map(
                day ->
                    new Work(
                        day,
                        day.start().getMonthValue() == 12 ? Reason.MISSING : Reason.LOGIC_CHANGED,
                        false))
            .toList();
    TablePlan daily =
        new TablePlan(
            "revenue",
            Grain.DAY,
            null,
            List.of(
                new InputPlan("orders", "its day, and 6d before", "source", true),
                new InputPlan("rates", "whole", "source", false)),
            work,
            year.subList(0, 31),
            Map.of());
    TablePlan monthly =
        new TablePlan(
            "monthly",
            Grain.MONTH,
            "a LIMIT",
            List.of(new InputPlan("revenue", "its month", "table", true)),
            partitions(Grain.MONTH, "2023-02-01", 11).stream()
                .map(month -> new Work(month, Reason.INPUT_CHANGED, true))
                .toList(),
            List.of(),
            Map.of());

    assertThat(
            TEXT.plan(
                new Preview(
                    new Plan("p", List.of(daily, monthly), List.of("The range was widened.")),
                    new Preview.Estimate(Duration.ofSeconds(200), "3 recorded runs"))))
        .isEqualTo(
            """
        Plan: compute up to 345 partitions, skip 31. Nothing was written.

        revenue: 334 days to compute
          missing         31 days  2023-12-01..2023-12-31
          logic-changed  303 days  2023-02-01..2023-11-30
          up to date      31 days  2023-01-01..2023-01-31
          Reads orders: its day, and 6d before
          Reads rates: whole (cannot tell of changes; --force recomputes)
          Runs as a span: one query for all the days of a batch

        monthly: 11 months to compute
          if upstream changes  11 months  2023-02-01..2023-12-01
          Reads revenue: its month
          Runs per partition: one query for each month, because of a LIMIT

        Lineage
          revenue
          `- monthly

        Note: The range was widened.

        Estimate: about 3m 20s, from 3 recorded runs.
        """);
  }

  @Test
  void theLineageOfADiamondIsDrawnOnceAndATableThatReadsItselfDoesNotLoop() {
    List<Partition> day = days("2024-01-01", 1);
    Plan plan =
        plan(
            missing("a", day, "a"),
            missing("b", day, "a"),
            missing("c", day, "a"),
            missing("d", day, "b", "c"),
            missing("alone", day));

    assertThat(TEXT.plan(new Preview(plan, null)))
        .endsWith(
            """
        Lineage
          a
          |- b
          |  `- d
          `- c
             `- d (as above)

        Estimate: none, as no run is on record. --trial times one partition.
        """);
  }

  @Test
  void scatteredPartitionsShowTheirExtent() {
    List<Partition> mondays =
        days("2024-01-01", 365).stream()
            .filter(day -> day.start().getDayOfWeek() == DayOfWeek.MONDAY)
            .toList();

    assertThat(TEXT.plan(new Preview(plan(missing("revenue", mondays)), null)))
        .contains("53 days  2024-01-01, 2024-01-08, (50 more ranges), 2024-12-30\n");
  }

  @Test
  void hoursFoldAcrossAClockChange() {
    TableResult hours =
        missing("clicks", partitions(Grain.HOUR, "2024-10-27", 25, ZoneId.of("Europe/Berlin")))
            .resultWith(Map.of());

    assertThat(
            TEXT.result(
                Examples.completion(
                    new Result("r", Status.INCOMPLETE, List.of(hours), List.of()), Action.RUN)))
        .contains(
            "stopped with 25 partitions left",
            "25 hours  2024-10-27T00:00+02:00..2024-10-27T23:00+01:00\n",
            "`resume r`");
  }

  @Test
  void aRunEndsWithItsExactImpact() {
    Result result =
        result(
            Status.SUCCEEDED,
            moved("2024-01-01", "644560.0000", "547747.0000"),
            moved("2024-01-02", "10000000.4240", "9200000.9340"),
            PartitionResult.of("2024-01-03", Outcome.SKIPPED, null));

    assertThat(TEXT.result(Examples.completion(result, Action.RUN)))
        .isEqualTo(
            """
        Backfill refund-fix succeeded.

        revenue
          written  2 days  2024-01-01..2024-01-02
          skipped  1 day   2024-01-03

        Impact on revenue, over 2 days (2024-01-01..2024-01-02)
          total  10,644,560.424 -> 9,747,747.934 (-896,812.490)  -8.4%
          rows                8 -> 8
          Moved most, in total
            2024-01-02  10,000,000.424 -> 9,200,000.934 (-799,999.490)   -8.0%
            2024-01-01     644,560.000 -> 547,747.000 (-96,813.000)     -15.0%
        """);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      100.00                           | 150.00                           | 100.00 -> 150.00 (+50.00)  +50.0%
      -200                             | -100                             | -200 -> -100 (+100)  +50.0%
      0                                | 1E+3                             | 0 -> 1,000 (+1,000)
      0.00000001                       | 0.00000003                       | 0.00000001 -> 0.00000003 (+0.00000002)  +200.0%
      1234.5600000000002               | 1234.57                          | ~1,234.56 -> 1,234.57 (~+0.01)  <0.1%
      0.30000000000000004              | 0.3                              | ~0.30 -> 0.30 (~0.00)  <0.1%
      12345678901234567890123456789.01 | 12345678901234567890123456789.02 | 12,345,678,901,234,567,890,123,456,789.01 -> 12,345,678,901,234,567,890,123,456,789.02 (+0.01)  <0.1%
      """)
  void sumsAreExactOrMarked(String before, String after, String shown) {
    assertThat(
            TEXT.result(
                Examples.completion(
                    result(Status.SUCCEEDED, moved("2024-01-01", before, after)), Action.RUN)))
        .contains(" " + shown + "\n");
  }

  @Test
  void aNewColumnHadNoSumRatherThanZero() {
    assertThat(
            TEXT.result(
                Examples.completion(
                    result(
                        Status.SUCCEEDED,
                        written("2024-01-01", totals(4), totals(4, "tax", "9.50"))),
                    Action.RUN)))
        .contains("none -> 9.50 (+9.50)\n");
  }

  @Test
  void moneyThatMovedBetweenDaysShowsThoughTheTotalIsTheSame() {
    assertThat(
            TEXT.result(
                Examples.completion(
                    result(
                        Status.SUCCEEDED,
                        moved("2024-01-01", "10", "15"),
                        moved("2024-01-02", "10", "5")),
                    Action.RUN)))
        .contains("20 -> 20\n", "10 -> 15 (+5)", "10 -> 5 (-5)");
  }

  @Test
  void identifiersDoNotDecideWhatMovedMost() {
    Result result =
        result(
            Status.SUCCEEDED,
            written(
                "2024-01-01",
                totals(1, "shop_id", "1", "total", "5"),
                totals(1, "shop_id", "900000", "total", "6")),
            written(
                "2024-01-02",
                totals(1, "shop_id", "1", "total", "5"),
                totals(1, "shop_id", "1", "total", "50")));

    assertThat(TEXT.result(Examples.completion(result, Action.RUN)))
        .contains("Moved most, in total\n    2024-01-02");
  }

  @Test
  void rowsThatFailedACheckAreNoPartOfTheImpact() {
    PartitionResult rejected =
        new PartitionResult(
            "2024-01-02",
            Outcome.FAILED,
            Reason.FORCED,
            new Impact(totals(4, "total", "10"), totals(4, "total", "9000")),
            null,
            "Check max-change failed.");

    assertThat(
            TEXT.result(
                Examples.completion(
                    result(Status.CHECK_FAILED, moved("2024-01-01", "10", "11"), rejected),
                    Action.RUN)))
        .contains("failed a check on 1 partition", "over 1 day", "10 -> 11 (+1)")
        .doesNotContain("9,0");
  }

  @Test
  void aYearOfEqualErrorsIsOne() {
    List<PartitionResult> failures =
        new ArrayList<>(
            days("2023-01-01", 365).stream()
                .map(
                    day ->
                        failed(day.id(), "Cannot compute " + day + ".\n  Cause: division by zero"))
                .toList());
    failures.add(failed("2024-01-01", "Cannot compute 2024-01-01.\n  Cause: disk full"));

    assertThat(TEXT.result(Examples.completion(result(Status.FAILED, failures), Action.RUN)))
        .containsOnlyOnce("division by zero")
        .contains(
            "365 days (2023-01-01..2023-12-31), of which the first:\n    Cannot compute 2023-01-01.",
            "  2024-01-01:\n",
            "disk full")
        .hasLineCount(14);
  }

  @Test
  void aRerunSaysThatThereWasNothingToDo() {
    Result result =
        result(
            Status.SUCCEEDED,
            days("2024-01-01", 91).stream()
                .map(day -> PartitionResult.of(day.id(), Outcome.SKIPPED, null))
                .toList());

    assertThat(TEXT.result(Examples.completion(result, Action.RUN)))
        .startsWith("Nothing to do: 91 partitions are up to date.\n")
        .doesNotContain("Impact");
  }

  @Test
  void aStageSaysHowToPublishIt() {
    assertThat(
            TEXT.result(
                Examples.completion(
                    result(
                        Status.STAGED,
                        PartitionResult.of("2024-01-01", Outcome.STAGED, Reason.FORCED)),
                    Action.STAGE)))
        .contains("the tables are untouched", "`publish refund-fix`");
  }

  @Test
  void aDiffListsEachPartitionThatDiffersEvenIfItsSumsDoNot() {
    Impact same = new Impact(totals(4, "total", "10.00"), totals(4, "total", "10.00"));
    Result result =
        result(
            Status.PLANNED,
            new PartitionResult(
                "2024-01-01",
                Outcome.PENDING,
                Reason.FORCED,
                new Impact(totals(4, "total", "1000.00"), totals(5, "total", "900.00")),
                new RowChanges(2, 1, 3),
                null),
            new PartitionResult(
                "2024-01-02", Outcome.PENDING, Reason.FORCED, same, new RowChanges(0, 0, 1), null),
            new PartitionResult(
                "2024-01-03", Outcome.UNCHANGED, Reason.FORCED, same, RowChanges.NONE, null));

    assertThat(TEXT.diff(result, true))
        .isEqualTo(
            """
        What a run would change. Nothing was written.

        Impact on revenue, over 3 days (2024-01-01..2024-01-03)
          total  1,020.00 -> 920.00 (-100.00)  -9.8%
          rows         12 -> 13 (+1)           +8.3%
          2 of 3 days with differences: 2 rows added, 1 row removed, 4 rows changed.
          partition               old     new   change
          2024-01-01  total  1,000.00  900.00  -100.00  -10.0%
                      rows          4       5       +1  +25.0%
                      2 rows added, 1 row removed, 3 rows changed
          2024-01-02  1 row changed
          unchanged  1 day  2024-01-03
        """);
  }

  @Test
  void aDiffOfAPastBackfillDoesNotClaimThatNothingWasWritten() {
    assertThat(TEXT.diff(result(Status.PLANNED, moved("2024-01-01", "1", "2")), false))
        .startsWith("What refund-fix changed.\n");
    assertThat(
            TEXT.diff(
                result(Status.PLANNED, PartitionResult.of("2024-01-01", Outcome.STAGED, null)),
                false))
        .startsWith("What refund-fix has staged.");
  }

  @Test
  void aVerificationTellsMatchesFromDifferencesAndFromNothingChecked() {
    PartitionResult match = PartitionResult.of("2024-01-01", Outcome.UNCHANGED, null);

    assertThat(TEXT.verify(result(Status.SUCCEEDED, match)))
        .startsWith("Verified: 1 partition")
        .contains("match  1 day");
    assertThat(
            TEXT.verify(result(Status.CHECK_FAILED, match, failed("2024-02-15", "2 rows differ."))))
        .startsWith("Verify failed on 1 of 2 partitions.")
        .contains("2024-02-15:\n    2 rows differ.");
    assertThat(TEXT.verify(result(Status.SUCCEEDED))).isEqualTo("Nothing was verified.\n");
  }

  @Test
  void controlCharactersInUsersTextAreSpelledOut() {
    String odd = "a\033[2J\007\r" + (char) 0x9b + (char) 0x202e + "b";
    TableResult table =
        new TableResult(
            odd,
            "day",
            Evaluation.SPAN,
            List.of(
                written("2024-01-01", totals(1, odd, "1"), totals(1, odd, "2")),
                failed("2024-01-02", odd)),
            Explanation.NONE);
    BackfillDetails details = Examples.details("finished", odd, table);

    assertThat(
            List.of(
                TEXT.backfill(details),
                TEXT.diff(details.result(), true),
                TEXT.result(Examples.completion(details.result(), Action.RUN)),
                TEXT.error(odd),
                TEXT.sentences(List.of(odd))))
        .allSatisfy(
            text ->
                assertThat(text)
                    .contains("a\\u001b[2J\\u0007\\u000d\\u009b\\u202eb")
                    .matches("[ -~\n]*"));
  }

  @Test
  void aTerminalWrapsProseButCannotSplitASecretOutOfRedaction() {
    TextReport narrow = new TextReport(new Terminal(true, false, 30), Examples.REDACT);

    assertThat(
            narrow.sentences(List.of("The password given was " + SECRET + ", and it was wrong.")))
        .isEqualTo("The password given was ***,\nand it was wrong.\n");
  }

  @Test
  void colourIsOnlyForATerminalThatWantsItAndAddsNothingButColour() {
    Result result =
        result(Status.FAILED, moved("2024-01-01", "1", "2"), failed("2024-01-02", "No."));
    Function<Terminal, String> on =
        terminal ->
            new TextReport(terminal, Examples.REDACT)
                .result(Examples.completion(result, Action.RUN));
    String plain = on.apply(Terminal.of(false, Map.of()));

    assertThat(plain).doesNotContain("\033");
    assertThat(on.apply(Terminal.of(true, Map.of("NO_COLOR", "1")))).isEqualTo(plain);
    assertThat(on.apply(Terminal.of(true, Map.of("TERM", "dumb")))).isEqualTo(plain);
    assertThat(on.apply(Terminal.of(true, Map.of("NO_COLOR", ""))))
        .contains("\033[31m")
        .satisfies(text -> assertThat(text.replaceAll("\033\\[\\d+m", "")).isEqualTo(plain));
  }
}
