package dev.backfill.report;

import dev.backfill.run.Dossier;
import java.util.function.UnaryOperator;
import org.apache.commons.text.StringEscapeUtils;

/** One backfill as a self-contained page. */
public final class HtmlReport {
  private final UnaryOperator<String> redact;

  public HtmlReport(UnaryOperator<String> redact) {
    this.redact = redact;
  }

  public String page(Dossier dossier) {
    return "<!doctype html>\n<meta charset=\"utf-8\">\n<pre>" + StringEscapeUtils.escapeHtml4(new TextReport(Terminal.PLAIN, redact).backfill(dossier)) + "</pre>\n";
  }
}
