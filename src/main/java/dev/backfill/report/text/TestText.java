package dev.backfill.report.text;

import dev.backfill.api.TestResult;
import dev.backfill.api.TestResults;
import dev.backfill.report.model.Words;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;

/** What {@code test} prints, and the same as JUnit XML. */
public final class TestText {
  private static final int ROWS_SHOWN = 20;

  private TestText() {}

  static void print(TextLines screen, TestResults results) {
    for (TestResult test : results.tests()) {
      screen
          .add(test.passed() ? AnsiColor.GOOD : AnsiColor.BAD, test.passed() ? "passed" : "FAILED")
          .line("  " + test.name() + " (" + test.table() + ")");
      findings(test).forEach(line -> screen.prose("        ", line));
    }
    screen.gap();
    long count = results.tests().size();
    screen.line(
        results.failures() == 0 ? AnsiColor.GOOD : AnsiColor.BAD,
        results.failures() == 0
            ? Words.count(count, "test") + " passed."
            : Words.share(results.failures(), count, "test") + " failed.");
  }

  private static List<String> findings(TestResult test) {
    return Stream.of(
            Stream.ofNullable(test.error()),
            rows("missing  ", test.missing()),
            rows("extra    ", test.extra()),
            test.notes().stream())
        .flatMap(lines -> lines)
        .toList();
  }

  private static Stream<String> rows(String label, List<String> rows) {
    return Stream.concat(
            rows.stream().limit(ROWS_SHOWN),
            rows.size() > ROWS_SHOWN
                ? Stream.of("and " + (rows.size() - ROWS_SHOWN) + " more")
                : Stream.empty())
        .map(row -> label + row);
  }

  public static String junitXml(TestResults results, UnaryOperator<String> redact) {
    // The escaping also drops the characters that XML cannot hold.
    UnaryOperator<String> xml = text -> StringEscapeUtils.escapeXml10(redact.apply(text));
    StringBuilder cases = new StringBuilder();
    for (TestResult test : results.tests()) {
      String findings = String.join("\n", findings(test));
      cases
          .append(
              "  <testcase classname=\"%s\" name=\"%s\" time=\"%s\">"
                  .formatted(
                      xml.apply(test.table()),
                      xml.apply(test.name()),
                      BigDecimal.valueOf(test.took().toMillis(), 3)))
          .append(
              test.passed()
                  ? ""
                  : "<failure message=\"%s\">%s</failure>"
                      .formatted(
                          xml.apply(findings.lines().findFirst().orElse("")), xml.apply(findings)))
          .append("</testcase>\n");
    }
    return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"backfill\" tests=\"%s\" failures=\"%s\" errors=\"0\">\n%s</testsuite>\n"
        .formatted(results.tests().size(), results.failures(), cases);
  }
}
