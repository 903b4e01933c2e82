package dev.backfill.report.html;

import static dev.backfill.report.Examples.details;
import static dev.backfill.report.Examples.moved;
import static dev.backfill.report.Examples.revenue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Impact;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.report.Examples;
import dev.backfill.report.html.ReportPage.Line;
import dev.backfill.report.model.TableImpact;
import dev.backfill.time.Grain;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HtmlReportTest {
  private final HtmlReport html = new HtmlReport(Examples.REDACT);

  @Test
  void aStagedBackfillSaysThatReadersStillSeeTheOldFigures() {
    assertThat(html.page(details("staged", null, revenue(List.of(moved("2024-01-01", "10", "8"))))))
        .contains("The tables still show the figures under", "There is nothing to undo")
        .doesNotContain("were written to the tables");
  }

  @Test
  void aCheckIsNotCalledPassedWhereEveryPartitionFailed() {
    assertThat(
            html.page(
                details(
                    "unfinished",
                    null,
                    revenue(List.of(Examples.failed("2024-01-01", "Check key failed."))))))
        .contains("Check key failed.", "see the 1 failed day above", "No figures of this table")
        .doesNotContain("Passed", "<svg");
  }

  @Test
  void itNamesNoAddressAndEscapesUsersText() {
    assertThat(
            html.page(
                details(
                    "finished",
                    "<script>",
                    Examples.fixedHistory("revenue", Examples.days("2024-01-01", 91)))))
        .contains("&lt;script&gt;", "<svg")
        .doesNotContain("<script", "//", "src=", "url(", "@import");
  }

  @ParameterizedTest
  @CsvSource({
    "HOUR, 87600, month, 120",
    "HOUR, 48, hour, 48",
    "DAY, 365, week, 53",
    "WEEK, 520, month, 120",
    "MONTH, 3, month, 3",
    "QUARTER, 40, quarter, 40",
    "YEAR, 200, year, 200"
  })
  void longHistoriesAreChartedInLongerPeriodsThatAddUpToTheTotal(
      Grain grain, int count, String period, int bars) {
    TableResult table =
        Examples.fixedHistory("revenue", Examples.partitions(grain, "2018-01-01", count));

    Periods periods =
        Periods.atMost(
            Chart.MOST_BARS, grain, new TableImpact(table).parts(), EnumSet.allOf(Grain.class));

    assertThat(periods.grain().label()).isEqualTo(period);
    assertThat(periods.parts()).hasSize(bars);
    assertThat(
            periods.parts().stream()
                .map(TableImpact.Part::impact)
                .reduce(Impact.NONE, Impact::plus))
        .isEqualTo(table.impact());
  }

  @Test
  void negativeSumsHangFromTheZeroLine() {
    Chart chart =
        new TableSection(
                Examples.result(Status.PLANNED),
                revenue(
                    List.of(moved("2024-01-01", "2000", "-1000"), moved("2024-01-02", "0", "0"))),
                null,
                Examples.REDACT)
            .chart();

    assertThat(chart.levels().ticks())
        .extracting(tick -> tick.label() + " at " + tick.y())
        .containsExactly("-1k at 100.00%", "0 at 66.67%", "1k at 33.33%", "2k at 0.00%");
    assertThat(chart.levels().bars().subList(0, 2))
        .extracting(bar -> bar.kind() + " from " + bar.y() + " for " + bar.height())
        .containsExactly("before from 0.00% for 66.67%", "after from 66.67% for 33.33%");
  }

  @Test
  void aRewrittenStretchOfSqlShowsItsOldLinesThenItsNewOnes() {
    assertThat(ReportPage.diff("SELECT\r\na,\r\nb\r\nFROM t", "SELECT \nc,\nd\nFROM t\nWHERE x\n"))
        .containsExactly(
            new Line("SELECT", false, false),
            new Line("a,", true, false),
            new Line("b", true, false),
            new Line("c,", false, true),
            new Line("d", false, true),
            new Line("FROM t", false, false),
            new Line("WHERE x", false, true));
  }
}
