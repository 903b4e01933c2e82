package dev.backfill.report.markdown;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.TableResult;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.Proposal;
import dev.backfill.report.Examples;
import dev.backfill.report.model.ImpactSummary;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.commonmark.Extension;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;
import org.junit.jupiter.api.Test;

class PullRequestCommentTest {
  private static final String HOSTILE =
      "a|b</code><img src=x> [link](http://example.com) **bold** `@team`\n# ``` " + Examples.SECRET;

  private static String comment(boolean withRows, TableResult... tables) {
    BackfillDetails details = Examples.details("staged", null, tables);
    return new PullRequestComment(
            new Proposal(details, Map.of("revenue", List.of(HOSTILE)), null, "run " + HOSTILE),
            Examples.REDACT,
            withRows)
        .write(command -> command);
  }

  private static String rendered(String markdown) {
    List<Extension> tables = List.of(TablesExtension.create());
    return HtmlRenderer.builder()
        .extensions(tables)
        .build()
        .render(Parser.builder().extensions(tables).build().parse(markdown));
  }

  private static TableResult table(String text) {
    return Examples.revenue(
        List.of(
            Examples.moved("2024-01-01", "1000.50", "900.25"),
            Examples.failed("2024-01-02", "The row " + text)));
  }

  @Test
  void theMoneyTheChecksAndTheSqlAreThere() {
    assertThat(rendered(comment(false, table("x"))))
        .contains(
            "<table>",
            "1,000.50",
            "<strong>-100.25</strong>",
            "<strong>waived</strong>",
            "+  sum(total - refund) AS total");
  }

  @Test
  void aUsersTextStaysText() {
    String html = rendered(comment(true, table(HOSTILE)));

    assertThat(html)
        .contains("&lt;img", "**bold**")
        .doesNotContain("<img", "<a ", "<h1", "<strong>bold", Examples.SECRET);
    assertThat(html.replaceAll("(?s)<code.*?</code>", ""))
        .as("what GitHub would link")
        .doesNotContain("@team", "example.com");
  }

  @Test
  void aMessageThatMayQuoteARowIsLeftOutUnlessRowsAreAskedFor() {
    assertThat(comment(false, table("Smith"))).doesNotContain("Smith");
    assertThat(comment(true, table("Smith"))).contains("Smith");
  }

  @Test
  void aThousandTablesStayWithinGitHubsLimit() {
    String comment =
        comment(
            true,
            IntStream.range(0, 1000)
                .mapToObj(i -> Examples.fixedHistory("t" + i, Examples.days("2024-01-01", 2)))
                .toArray(TableResult[]::new));

    assertThat(comment)
        .hasSizeBetween(40_000, 65_536)
        .startsWith(PullRequestComment.MARK)
        .contains("There was no room for", "#### The backfill");
  }

  @Test
  void aChangeThatFailsIsNotSaidToChangeNothing() {
    assertThat(
            ImpactSummary.of(
                Examples.details(
                    "proposed",
                    null,
                    Examples.revenue(List.of(Examples.failed("2024-01-01", "Division by zero"))))))
        .isEqualTo("This change could not be computed for 1 partition.");
  }
}
