package dev.backfill.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.mustachejava.DefaultMustacheFactory;
import dev.backfill.history.BackfillDetails;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringWriter;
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
    DefaultMustacheFactory templates = new DefaultMustacheFactory(HtmlReport::template);
    return templates
        .compile("page.mustache")
        .execute(new StringWriter(), Page.of(details, redact))
        .toString();
  }

  // The library would ask the thread's class loader, which in a notebook may not know this jar.
  private static Reader template(String name) {
    return new InputStreamReader(
        requireNonNull(HtmlReport.class.getResourceAsStream(name), name), UTF_8);
  }
}
