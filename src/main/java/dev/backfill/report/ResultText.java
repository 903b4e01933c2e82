package dev.backfill.report;

import dev.backfill.api.Outcome;
import dev.backfill.api.Result;
import dev.backfill.api.TableResult;
import dev.backfill.run.Listener.Action;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** What {@code run}, {@code publish}, {@code undo} and {@code verify} print. */
final class ResultText {
  private ResultText() {}

  static void print(TextLines screen, Result result, Action action) {
    screen.prose(AnsiColor.of(result.status()), "", Headline.of(result, action));
    tables(screen, result);
    nextStep(screen, result, action);
    result.tables().forEach(table -> ImpactText.print(screen, table));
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

  private static void nextStep(TextLines screen, Result result, Action action) {
    String id = result.id();
    String again =
        switch (action) {
          case RUN, STAGE -> "`resume " + id + "`";
          case PUBLISH, UNDO -> "the same command";
        };
    String step =
        switch (result.status()) {
          case STAGED ->
              Headline.isIdle(result)
                  ? ""
                  : "`diff " + id + "` to review it, then `publish " + id + "`.";
          case INCOMPLETE -> again + " continues.";
          case FAILED, CHECK_FAILED -> "mend the cause; " + again + " then continues.";
          case OVERTAKEN -> "`status` shows where each partition stands.";
          case SUCCEEDED, PLANNED, REFUSED -> "";
        };
    if (!step.isEmpty()) {
      screen.gap();
      screen.prose(AnsiColor.STRONG, "Next: ", step);
    }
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
