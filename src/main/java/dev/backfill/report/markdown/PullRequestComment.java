package dev.backfill.report.markdown;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import dev.backfill.api.ChangedRow;
import dev.backfill.api.Reason;
import dev.backfill.api.Result;
import dev.backfill.api.TableResult;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.Proposal;
import dev.backfill.report.model.ControlCharacters;
import dev.backfill.report.model.FailureGroup;
import dev.backfill.report.model.Figure;
import dev.backfill.report.model.ImpactSummary;
import dev.backfill.report.model.TableImpact;
import dev.backfill.report.model.Words;
import dev.backfill.status.Preview;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * How the numbers would move, in GitHub's Markdown. No value of a user's can become markup, a link
 * or a mention.
 */
public final class PullRequestComment {
  /** By this line a workflow finds its comment again. */
  static final String MARK = "<!-- backfill -->";

  /** GitHub takes 65,536 characters. The rest is left for the opening and the closing lines. */
  static final int MOST_FOR_TABLES = 55_000;

  private static final int MOST_DIFF = 8_000;
  private static final int WIDEST = 120;
  private static final Pattern FAILED_CHECK = Pattern.compile("Check (\\S+) failed");

  private final Proposal proposal;
  private final Result result;
  private final UnaryOperator<String> redact;
  private final boolean withRows;

  /** Without {@code withRows}, no message that may quote a row is passed on either. */
  public PullRequestComment(Proposal proposal, UnaryOperator<String> redact, boolean withRows) {
    this.proposal = proposal;
    this.result = proposal.details().result();
    this.redact = redact;
    this.withRows = withRows;
  }

  /** {@code inFull} adds the pipeline's flags to a command. */
  public String write(UnaryOperator<String> inFull) {
    StringBuilder text = new StringBuilder(MARK + "\n### How the numbers move\n\n");
    if (result.tables().isEmpty()) {
      return text + prose(String.join(" ", result.notes())) + "\n";
    }
    text.append(
            result.status().exitCode() == 0
                ? ""
                : "> [!WARNING]\n> A run would stop: a check or a query fails below.\n\n")
        .append("**")
        .append(prose(ImpactSummary.of(proposal.details())))
        .append("**\n");
    int shown = 0;
    for (TableResult table : result.tables()) {
      String section = table(table);
      if (text.length() + section.length() <= MOST_FOR_TABLES) {
        text.append(section);
        shown++;
      }
    }
    if (shown < result.tables().size()) {
      text.append("\nThere was no room for ")
          .append(Words.count(result.tables().size() - shown, "more table"))
          .append("; the job's log has them all.\n");
    }
    int room = MOST_FOR_TABLES + 5_000;
    // A note on a failure, or on an earlier attempt, may quote a row.
    boolean isClean =
        result.status().exitCode() == 0 && proposal.details().backfill().state().equals("proposed");
    result.notes().stream()
        .filter(note -> withRows || (isClean && !FAILED_CHECK.matcher(note).find()))
        .map(note -> "\nNote: " + prose(note) + "\n")
        .forEach(note -> text.append(text.length() + note.length() < room ? note : ""));
    return text + next(inFull);
  }

  private String table(TableResult table) {
    TableImpact impact = new TableImpact(table);
    StringBuilder text = new StringBuilder("\n#### " + code(table.name()) + "\n\n");
    proposal
        .causes()
        .getOrDefault(table.name(), List.of())
        .forEach(
            cause -> text.append(prose(Words.reason(Reason.LOGIC_CHANGED, cause))).append(' '));
    text.append(
            impact.parts().isEmpty()
                ? "Nothing was compared."
                : "Compared: "
                    + prose(impact.scope())
                    + (impact.moved().isEmpty() ? ". No measure moves." : "."))
        .append('\n');
    if (!impact.moved().isEmpty()) {
      text.append(figures("Measure", impact.totals()));
      impact
          .segments()
          .forEach(
              (column, figures) ->
                  text.append(
                      figures(code(impact.lead().name()) + " by " + code(column), figures)));
    }
    for (FailureGroup failure : FailureGroup.in(table).stream().limit(3).toList()) {
      text.append("\n:x: ")
          .append(prose(failure.heading()))
          .append(
              withRows ? " " + prose(failure.error()) : " not computed. The job's log says why.")
          .append('\n');
    }
    if (withRows && !table.explanation().sample().isEmpty()) {
      text.append(rows(table.explanation().sample()));
    }
    proposal.details().tables().stream()
        .filter(facts -> facts.table().equals(table.name()))
        .forEach(facts -> text.append(checks(table, facts)).append(sql(facts)));
    return text.toString();
  }

  private String figures(String heading, List<Figure> figures) {
    return figures.stream()
        .map(
            one ->
                Stream.of(
                        code(one.label()),
                        prose(one.before()),
                        prose(one.after()),
                        one.movement().moved() ? "**" + prose(one.change()) + "**" : "",
                        prose(one.percent()))
                    .collect(joining(" | ", "| ", " |\n")))
        .collect(
            joining(
                "",
                "\n| " + heading + " | Before | After | Change | % |\n|---|--:|--:|--:|--:|\n",
                ""));
  }

  private String rows(List<ChangedRow> sample) {
    Function<Map<String, @Nullable String>, String> cells =
        values ->
            values.entrySet().stream()
                .limit(12)
                .map(
                    cell ->
                        code(cell.getKey() + " = " + requireNonNullElse(cell.getValue(), "NULL")))
                .collect(joining("<br>"));
    return sample.stream()
        .map(
            row ->
                Stream.of(row.key(), row.before(), row.after())
                    .map(cells)
                    .collect(joining(" | ", "| ", " |\n")))
        .collect(
            joining(
                "",
                "\n<details><summary>The rows that move most</summary>\n\n| Row | Before | After |\n|---|---|---|\n",
                "\n</details>\n"));
  }

  private String checks(TableResult table, BackfillDetails.TableFacts facts) {
    if (facts.checks().isEmpty()) {
      return "";
    }
    Set<String> failed =
        Stream.concat(
                result.notes().stream().filter(note -> note.startsWith(table.name() + ": ")),
                table.partitions().stream().flatMap(one -> Stream.ofNullable(one.error())))
            .flatMap(message -> FAILED_CHECK.matcher(message).results())
            .map(found -> found.group(1))
            .collect(toSet());
    // Only the first partition that fails is told in full, so nothing is known of the other checks.
    String others =
        !failed.isEmpty()
            ? ""
            : new TableImpact(table).isComputed()
                    && !proposal.details().backfill().kind().equals("undo")
                ? " passed"
                : " not run";
    return facts.checks().stream()
        .map(
            name ->
                code(name)
                    + (proposal.details().waivedChecks().contains(name)
                        ? " **waived**"
                        : failed.contains(name) ? " **failed**" : others))
        .collect(joining(", ", "\nChecks: ", ".\n"));
  }

  private String sql(BackfillDetails.TableFacts facts) {
    List<String> before =
        ControlCharacters.lines(redact.apply(requireNonNullElse(facts.logicBefore(), "")));
    List<String> after = ControlCharacters.lines(redact.apply(facts.logic()));
    String diff =
        UnifiedDiffUtils.generateUnifiedDiff("", "", before, DiffUtils.diff(before, after), 3)
            .stream()
            .skip(2)
            .collect(joining("\n"));
    return diff.isEmpty()
        ? ""
        : "\n<details><summary>%s</summary>\n\n%s\n</details>\n"
            .formatted(
                facts.logicBefore() == null
                    ? "Its SQL; no earlier version is on record"
                    : "How its SQL changes",
                block("diff", StringUtils.abbreviate(diff, MOST_DIFF)));
  }

  private String next(UnaryOperator<String> inFull) {
    String command = proposal.command();
    Preview whole = proposal.whole();
    if (command == null) {
      return "";
    }
    String work =
        !proposal.details().backfill().state().equals("proposed")
            ? ""
            : whole == null
                ? "All history cannot be planned as things stand; the command says why.\n\n"
                : "All history takes up to %s in %s%s.\n\n"
                    .formatted(
                        Words.count(whole.plan().size(), "partition"),
                        Words.count(
                            whole.plan().tables().stream()
                                .filter(table -> !table.work().isEmpty())
                                .count(),
                            "table"),
                        Optional.ofNullable(whole.estimate())
                            .map(
                                estimate -> ", and about " + prose(Words.duration(estimate.time())))
                            .orElse(""));
    return "\n#### The backfill\n\n"
        + work
        + block(
            "sh",
            StringUtils.abbreviate(
                ControlCharacters.line(redact.apply(inFull.apply(command))), 4_000));
  }

  /** No line of the text can close a fence that is longer than any run of its backticks. */
  private static String block(String language, String text) {
    int longest =
        Pattern.compile("`+")
            .matcher(text)
            .results()
            .mapToInt(run -> run.group().length())
            .max()
            .orElse(0);
    String fence = "`".repeat(Math.max(3, longest + 1));
    return fence + language + "\n" + text + "\n" + fence + "\n";
  }

  private String code(String value) {
    return "<code>"
        + escaped(StringUtils.abbreviate(ControlCharacters.line(redact.apply(value)), WIDEST))
        + "</code>";
  }

  /**
   * GitHub makes links, mentions and emoji of plain text, though not of code. So any word that
   * could be one goes into code.
   */
  private String prose(String sentence) {
    return Stream.of(
            StringUtils.abbreviate(ControlCharacters.line(redact.apply(sentence)), 600)
                .split(" ", -1))
        .map(
            word ->
                word.matches("(?is).*([@#/]|:.|www\\.|gh-|[0-9a-f]{7}).*")
                    ? code(word)
                    : escaped(word))
        .collect(joining(" "));
  }

  private static String escaped(String text) {
    return Pattern.compile("[\\p{Punct}&&[^.,;()%+'=?-]]")
        .matcher(text)
        .replaceAll(sign -> "&#" + (int) sign.group().charAt(0) + ";");
  }
}
