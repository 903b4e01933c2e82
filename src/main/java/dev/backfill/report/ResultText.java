package dev.backfill.report;

import dev.backfill.api.Outcome;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.event.Action;
import dev.backfill.run.Completion;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** What {@code run}, {@code publish}, {@code undo} and {@code verify} print. */
final class ResultText {
  private ResultText() {}

  static void print(TextLines screen, Completion done) {
    Result result = done.result();
    screen.prose(AnsiColor.of(result.status()), "", Headline.of(result, done.action()));
    tables(screen, result);
    done.next()
        .forEach(
            command -> {
              screen.gap();
              screen.prose(AnsiColor.STRONG, "Next: ", nextStep(command, done));
            });
    ImpactText.print(screen, result);
  }

  /** Each table's outcomes and failures, then the notes. */
  static void tables(TextLines screen, Result result) {
    tables(screen, result, Outcome::label);
  }

  private static void tables(TextLines screen, Result result, Function<Outcome, String> name) {
    for (TableResult table : result.tables()) {
      if (!table.partitions().isEmpty()) {
        screen.gap();
        screen.line(AnsiColor.STRONG, table.name());
        RangeList kinds = new RangeList();
        Arrays.stream(Outcome.values())
            .forEach(
                outcome ->
                    kinds.add(
                        AnsiColor.of(outcome), name.apply(outcome), partitions(table, outcome)));
        kinds.print(screen);
        FailureGroup.print(screen, FailureGroup.in(table));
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

  private static List<Partition> partitions(TableResult table, Outcome outcome) {
    Grain grain = Ranges.grainOf(table);
    return table.partitions().stream()
        .filter(partition -> partition.outcome() == outcome)
        .map(partition -> Ranges.partition(grain, partition.partition()))
        .toList();
  }
}
