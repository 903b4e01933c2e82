package dev.backfill.report.html;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.Result;
import dev.backfill.diff.BackfillDetails;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * One backfill as a page for the people who read its numbers. It has no script and loads nothing.
 */
public final class HtmlReport {
  private static final Templates TEMPLATES = new Templates(HtmlReport.class, text -> text);

  private final UnaryOperator<String> redact;

  public HtmlReport(UnaryOperator<String> redact) {
    this.redact = redact;
  }

  public String page(BackfillDetails details) {
    return TEMPLATES.render("page", new ReportPage(details, redact));
  }

  /** The page's figures, checks and SQL alone, for the console. */
  public String sections(BackfillDetails details) {
    return TEMPLATES.render("sections", new ReportPage(details, redact));
  }

  /** Each table's totals, for a confirmation. */
  public String totals(Result result) {
    return result.tables().stream()
        .map(table -> TEMPLATES.render("totals", new TableSection(result, table, null, redact)))
        .collect(joining());
  }

  /** Two versions of a query, line by line. */
  public String queryDiff(String before, String after) {
    return TEMPLATES.render(
        "code", Map.of("lines", ReportPage.diff(redact.apply(before), redact.apply(after))));
  }

  public static String styleSheet() {
    return TEMPLATES.render("style", Map.of());
  }
}
