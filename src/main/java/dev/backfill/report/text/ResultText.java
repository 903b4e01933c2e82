package dev.backfill.report.text;

import dev.backfill.api.Outcome;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.diff.ShownRows;
import dev.backfill.event.Action;
import dev.backfill.report.model.FailureGroup;
import dev.backfill.report.model.Headline;
import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.Words;
import dev.backfill.run.Completion;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** What {@code run}, {@code publish}, {@code undo}, {@code verify} and {@code show} print. */
final class ResultText {
  private static final int WIDEST_CELL = 60;

  private ResultText() {}

  static void print(TextLines screen, Completion done) {
    Result result = done.result();
    screen.prose(AnsiColor.of(result.status()), "", Headline.of(result, done.action()));
    tables(screen, result);
    for (String command : done.next()) {
      screen.gap();
      screen.prose(AnsiColor.STRONG, "Next: ", nextStep(command, done));
    }
    ImpactText.print(screen, result);
  }

  /** Each table's outcomes and failures, then the notes. */
  static void tables(TextLines screen, Result result) {
    tables(screen, result, Outcome::label);
  }

  private static void tables(TextLines screen, Result result, Function<Outcome, String> name) {
    for (TableResult table : result.tables()) {
      if (!table.partitions().isEmpty()) {
        screen.heading(table.name());
        RangeList kinds = new RangeList();
        for (Outcome outcome : Outcome.values()) {
          List<Partition> partitions = Ranges.partitions(table, one -> one.outcome() == outcome);
          kinds.add(AnsiColor.of(outcome), name.apply(outcome), partitions);
        }
        kinds.print(screen);
        screen.failures(FailureGroup.in(table));
      }
    }
    screen.notes(result.notes());
  }

  private static String nextStep(String command, Completion done) {
    Status status = done.result().status();
    if (command.equals("status")) {
      return "`status` shows where each partition stands.";
    }
    if (command.startsWith("approve ")) {
      return "someone else reviews it with `%s` and runs `%s`; then `%s`."
          .formatted(
              command.replaceFirst("approve", "diff"),
              command,
              command.replaceFirst("approve", "publish"));
    }
    if (command.startsWith("publish ") && done.action() != Action.PUBLISH) {
      return "`%s` to review it, then `%s`."
          .formatted(command.replaceFirst("publish", "diff"), command);
    }
    return status == Status.FAILED || status == Status.CHECK_FAILED
        ? "mend the cause; `" + command + "` then continues."
        : "`" + command + "` continues.";
  }

  static void verification(TextLines screen, Result result) {
    long matching = Headline.count(result, Outcome.UNCHANGED);
    long differing = Headline.count(result, Outcome.FAILED);
    if (differing > 0) {
      screen.prose(
          AnsiColor.BAD,
          "",
          "Verify failed on " + Words.share(differing, matching + differing, "partition") + ".");
    } else if (matching > 0) {
      screen.prose(
          AnsiColor.GOOD,
          "",
          "Verified: "
              + Words.count(matching, "partition")
              + " recomputed alone gave the stored rows.");
    } else {
      screen.prose(AnsiColor.WARNING, "", "Nothing was verified.");
    }
    tables(screen, result, outcome -> outcome == Outcome.UNCHANGED ? "match" : outcome.label());
  }

  static void rows(TextLines screen, ShownRows shown) {
    for (TableResult result : shown.result().tables()) {
      screen.gap();
      screen.add(AnsiColor.STRONG, result.name());
      shown.tables().stream()
          .filter(table -> table.name().equals(result.name()))
          .findFirst()
          .ifPresentOrElse(table -> rows(screen, table), screen::endLine);
      screen.failures(FailureGroup.in(result));
    }
    screen.notes(shown.result().notes());
  }

  private static void rows(TextLines screen, ShownRows.Table table) {
    screen.line(": " + Words.share(table.rows().size(), table.total(), "row"));
    Function<@Nullable String, String> text =
        cell -> cell == null ? "NULL" : StringUtils.abbreviate(screen.redacted(cell), WIDEST_CELL);
    Grid grid = new Grid(column -> table.numeric().contains(table.columns().get(column)));
    grid.row(AnsiColor.QUIET, table.columns().toArray(String[]::new));
    for (List<@Nullable String> row : table.rows()) {
      grid.row(AnsiColor.PLAIN, row.stream().map(text).toArray(String[]::new));
    }
    grid.print(screen, "  ");
  }
}
