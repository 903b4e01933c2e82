package dev.backfill.report;

import static dev.backfill.report.Examples.SECRET;
import static dev.backfill.report.Examples.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.PartitionResult;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.BackfillDetails.TableFacts;
import dev.backfill.event.Action;
import dev.backfill.ledger.Act;
import dev.backfill.plan.Plan;
import dev.backfill.report.html.HtmlReport;
import dev.backfill.report.json.JsonReport;
import dev.backfill.status.BackfillSummary;
import dev.backfill.status.Overview;
import dev.backfill.status.Preview;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Isolated because it changes the JVM's locale. */
@Isolated
class EveryFormatTest {
  @Test
  void noFormatShowsASecret() {
    assertThat(everyFormat())
        .allSatisfy(output -> assertThat(output).contains("***").doesNotContain("hunter2"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"de-DE", "tr-TR", "ar-EG", "th-TH-u-nu-thai"})
  void noFormatDependsOnTheMachinesLocale(String language) {
    List<String> expected = everyFormat();
    Locale original = Locale.getDefault();
    Locale.setDefault(Locale.forLanguageTag(language));
    try {
      assertThat(everyFormat()).isEqualTo(expected);
    } finally {
      Locale.setDefault(original);
    }
  }

  private static List<String> everyFormat() {
    List<PartitionResult> days =
        new ArrayList<>(
            Examples.fixedHistory("revenue", Examples.days("2024-01-01", 40)).partitions());
    days.add(Examples.failed("2024-03-01", SECRET));
    Result result =
        new Result("fix", Status.FAILED, List.of(Examples.revenue(days)), List.of(SECRET));
    BackfillSummary summary =
        new BackfillSummary(
            "fix",
            "manual",
            "finished",
            "etl",
            SECRET,
            SECRET,
            Examples.NOON,
            Duration.ofHours(30),
            1_234,
            1);
    BackfillDetails details =
        new BackfillDetails(
            summary,
            result,
            List.of(
                new TableFacts(
                    "revenue",
                    List.of(),
                    List.of(),
                    Map.of("orders", SECRET),
                    SECRET,
                    "-- " + SECRET,
                    SECRET)),
            List.of(),
            SECRET,
            List.of(
                new Act(Act.Kind.RUN, "tester", Examples.NOON, null, null),
                new Act(Act.Kind.RESUME, "tester", Examples.NOON, SECRET, null)),
            null);
    Preview preview =
        new Preview(
            new Plan(
                "fix",
                List.of(Examples.missing("revenue", Examples.days("2020-01-01", 1_500))),
                List.of(SECRET)),
            null);
    Partition day = Examples.days("2024-03-01", 1).get(0);
    Overview overview =
        new Overview(
            List.of(
                new Overview.Coverage(
                    "revenue",
                    Grain.DAY,
                    List.of(
                        new Overview.Cell(
                            day, Overview.Standing.FAILED, null, "fix", SECRET, false)),
                    null)),
            List.of(),
            List.of(summary));
    JsonReport json = new JsonReport(Examples.REDACT);
    return List.of(
        TEXT.plan(preview),
        TEXT.result(Examples.completion(result, Action.RUN)),
        TEXT.diff(result, true),
        TEXT.diff(result, false),
        TEXT.verify(result),
        TEXT.status(overview),
        TEXT.backfill(details),
        TEXT.error(SECRET),
        json.plan(preview),
        json.result(result),
        json.status(overview),
        json.backfill(details),
        json.error(Status.FAILED, SECRET),
        json.sentences(List.of(SECRET)),
        new HtmlReport(Examples.REDACT).page(details));
  }
}
