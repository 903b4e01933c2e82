package dev.backfill.report.html;

import static dev.backfill.report.Examples.days;
import static dev.backfill.report.Examples.details;
import static dev.backfill.report.Examples.fixedHistory;
import static dev.backfill.report.Examples.totals;
import static dev.backfill.report.Examples.written;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.BackfillDetails.TableFacts;
import dev.backfill.ledger.Act;
import dev.backfill.report.Examples;
import dev.backfill.time.Grain;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Needs {@code chromium} on the PATH. */
@Tag("long")
class ReportInBrowserTest {
  private static final String SCRIPT = "<script>document.title='ran'</script>";

  @TempDir Path folder;

  @Test
  void showsTheCorrectionAndLoadsNothingElse() throws Exception {
    TableResult revenue =
        Examples.revenue(
            List.of(
                Examples.moved("2024-01-01", "10000000.424", "9200000.934"),
                Examples.moved("2024-01-02", "644560.000", "547747.000")));
    TableResult monthly =
        fixedHistory("monthly_revenue", Examples.partitions(Grain.MONTH, "2024-01-01", 3));

    Browser.PreviewStamp seen =
        Browser.open(
            page(details("finished", "Refunds were not subtracted", revenue, monthly)), folder);

    assertThat(seen.title()).isEqualTo("Backfill refund-fix");
    assertThat(seen.text())
        .containsSubsequence(
            "Refunds were not subtracted",
            "total before",
            "10,644,560.424",
            "After",
            "9,747,747.934",
            "Change",
            "-896,812.490",
            "-8.4%",
            "monthly_revenue",
            "downstream of revenue",
            "key\tPassed on 2 days",
            "max-change\tWaived",
            "sum(total) AS total",
            "sum(total - refund) AS total",
            "Delta version 12",
            "backfill undo refund-fix --config revenue.conf");
    assertThat(seen.barHeights().get(1) / seen.barHeights().get(0))
        .as("the first day's bars, after over before")
        .isCloseTo(0.92, within(0.005));
    assertThat(seen.otherRequests()).isEmpty();
  }

  @Test
  void markupInAReasonAColumnNameOrAValueStaysText() throws Exception {
    String column = "\"></title></svg>" + SCRIPT;
    TableResult table =
        Examples.revenue(
            List.of(
                written("2024-01-01", totals(1, column, "5"), totals(1, column, "7")),
                written("2024-01-02", totals(1, column, "5"), totals(1, column, "6")),
                Examples.failed("2024-01-03", "country = " + SCRIPT)));
    BackfillDetails marked =
        new BackfillDetails(
            Examples.summary("refund-fix", "manual", "finished", "Because " + SCRIPT),
            new Result("refund-fix", Status.FAILED, List.of(table), List.of("<img src=x>")),
            List.of(
                new TableFacts(
                    "revenue",
                    List.of(),
                    List.of("<b>check"),
                    Map.of("orders", "<i>1"),
                    "SELECT 1",
                    "SELECT '" + SCRIPT + "'",
                    SCRIPT)),
            List.of("<b>check"),
            "undo {{id}} &lt;",
            List.of(
                new Act(Act.Kind.RUN, "tester", Examples.NOON, null, null),
                new Act(Act.Kind.RESUME, "tester", Examples.NOON, SCRIPT, null)),
            null);

    Browser.PreviewStamp seen = Browser.open(page(marked), folder);

    assertThat(seen.text())
        .contains(
            "Because " + SCRIPT,
            column + " before",
            "country = " + SCRIPT,
            "SELECT '" + SCRIPT + "'",
            "<img src=x>",
            "<b>check",
            "<i>1",
            "undo {{id}} &lt;");
    assertThat(seen.tags()).contains("svg", "rect").doesNotContain("script", "img", "b");
    assertThat(seen.title()).isEqualTo("Backfill refund-fix");
    assertThat(seen.otherRequests()).isEmpty();
  }

  @Test
  void tenYearsOfDaysFitAPhoneAndPrintOnAFewPages() throws Exception {
    String page =
        page(
            details(
                "finished", "x".repeat(300), fixedHistory("revenue", days("2015-01-01", 3650))));

    Browser.PreviewStamp seen = Browser.open(page, folder);

    assertThat(seen.text())
        .contains(
            "total_revenue by month", "By year", "The days that moved most", "All 3,650 days");
    assertThat(seen.listedRows()).isEqualTo(3650);
    assertThat(seen.brokenFigures()).isZero();
    assertThat(seen.widthOnAPhone()).isLessThanOrEqualTo(Browser.PHONE_WIDTH);
    assertThat(Browser.printedPages(page, folder)).isBetween(2L, 4L);
  }

  private static String page(BackfillDetails details) {
    return new HtmlReport(Examples.REDACT).page(details);
  }
}
