package dev.backfill.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.github.mustachejava.DefaultMustacheFactory;
import dev.backfill.api.Result;
import dev.backfill.history.BackfillDetails;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * One backfill as a page for the people who read its numbers. It has no script and loads nothing.
 */
public final class HtmlReport {
  private final UnaryOperator<String> redact;

  public HtmlReport(UnaryOperator<String> redact) {
    this.redact = redact;
  }

  public String page(BackfillDetails details) {
    return render("page.mustache", Page.of(details, redact));
  }

  /** The page's figures, checks and SQL alone, for the console. */
  public String sections(BackfillDetails details) {
    return render("sections.mustache", Page.of(details, redact));
  }

  /** Each table's totals, for a confirmation. */
  public String totals(Result result) {
    return result.tables().stream()
        .map(
            table ->
                render(
                    "totals.mustache",
                    TableSection.of(result, table, List.of(), "", redact),
                    Map.of("covered", new TableImpact(table).scope())))
        .collect(joining());
  }

  public static String styleSheet() {
    return render("style.mustache", Map.of());
  }

  private static String render(String template, Object... values) {
    return new DefaultMustacheFactory(HtmlReport::template)
        .compile(template)
        .execute(new StringWriter(), values)
        .toString();
  }

  // The library would ask the thread's class loader, which in a notebook may not know this jar.
  private static Reader template(String name) {
    return new InputStreamReader(
        requireNonNull(HtmlReport.class.getResourceAsStream(name), name), UTF_8);
  }
}
