package dev.backfill.report.model;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.Outcome;
import dev.backfill.api.Result;
import dev.backfill.api.TableResult;
import dev.backfill.event.Action;
import dev.backfill.plan.Plan;
import java.util.Arrays;
import java.util.List;

/** How a command ended, in one sentence. */
public final class Headline {
  private Headline() {}

  public static String subject(String id, Action action) {
    return switch (action) {
      case RUN, STAGE -> "Backfill " + id;
      case PUBLISH -> "Publishing " + id;
      case UNDO -> "The undo (" + id + ")";
    };
  }

  /** "Staging refund-fix: 91 days of revenue and 3 months of monthly_revenue." */
  public static String starting(Plan plan, Action action) {
    String verb =
        switch (action) {
          case RUN -> "Running ";
          case STAGE -> "Staging ";
          case PUBLISH -> "Publishing ";
          case UNDO -> "Undoing, as ";
        };
    List<String> work =
        plan.tables().stream()
            .filter(table -> !table.work().isEmpty())
            .map(table -> table.grain().count(table.work().size()) + " of " + table.table())
            .toList();
    return verb + plan.id() + (work.isEmpty() ? "" : ": " + Words.list(work)) + ".";
  }

  public static String of(Result result, Action action) {
    String subject = subject(result.id(), action);
    boolean idle = isIdle(result);
    long expired = count(result, Outcome.EXPIRED);
    return switch (result.status()) {
      case SUCCEEDED ->
          idle && expired > 0
              ? "Nothing was written: "
                  + Words.count(expired, "partition")
                  + (expired == 1 ? " has" : " have")
                  + " expired."
              : idle ? nothingToDo(count(result, Outcome.SKIPPED)) : subject + " succeeded.";
      case PLANNED -> subject + " is planned; nothing was written.";
      case STAGED ->
          action == Action.RUN
              ? subject + " succeeded, and has staged a request."
              : idle
                  ? nothingToDo(count(result, Outcome.SKIPPED))
                  : subject + " is staged; the tables are untouched.";
      case INCOMPLETE ->
          subject
              + " stopped with "
              + Words.count(
                  count(result, Outcome.PENDING) + count(result, Outcome.BLOCKED), "partition")
              + " left.";
      case FAILED -> subject + " failed" + onPartitions(result) + ".";
      case REFUSED -> subject + " was refused.";
      case CHECK_FAILED ->
          subject
              + " failed a check"
              + onPartitions(result)
              + "; those rows did not reach the table.";
      case OVERTAKEN -> subject + " was overtaken by another writer.";
    };
  }

  public static boolean isIdle(Result result) {
    return result.tables().stream()
        .allMatch(
            table ->
                table.count(Outcome.SKIPPED) + table.count(Outcome.EXPIRED)
                    == table.partitions().size());
  }

  public static String nothingToDo(long skipped) {
    return "Nothing to do: "
        + (skipped == 0
            ? "no partition is due."
            : Words.count(skipped, "partition") + (skipped == 1 ? " is" : " are") + " up to date.");
  }

  public static long count(Result result, Outcome outcome) {
    return result.tables().stream().mapToLong(table -> table.count(outcome)).sum();
  }

  /** "74 days written, 3 days unchanged". */
  public static String outcomes(TableResult table) {
    return Arrays.stream(Outcome.values())
        .filter(outcome -> table.count(outcome) > 0)
        .map(
            outcome ->
                Words.count(table.count(outcome), Ranges.unitOf(table)) + " " + outcome.label())
        .collect(joining(", "));
  }

  private static String onPartitions(Result result) {
    long failed = count(result, Outcome.FAILED);
    return failed == 0 ? "" : " on " + Words.count(failed, "partition");
  }
}
