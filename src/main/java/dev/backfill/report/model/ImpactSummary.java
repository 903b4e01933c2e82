package dev.backfill.report.model;

import dev.backfill.api.Measure;
import dev.backfill.api.Outcome;
import dev.backfill.api.TableResult;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The report's opening: one sentence that someone who reads the numbers can pass on. */
public final class ImpactSummary {
  private static final DateTimeFormatter DAY =
      DateTimeFormatter.ofPattern("d MMMM uuuu", Locale.US);

  private ImpactSummary() {}

  public static String of(BackfillDetails details) {
    List<TableResult> tables = details.result().tables();
    String state = details.backfill().state();
    for (TableResult table : tables) {
      TableImpact impact = new TableImpact(table);
      if (!impact.moved().isEmpty()) {
        // A publish that was stopped has moved its first tables all the same.
        boolean isWritten = table.count(Outcome.WRITTEN) + table.count(Outcome.CLEARED) > 0;
        return of(
            !isWritten
                ? state
                : state.matches("staged|cancelled")
                    ? "finished"
                    : state.equals("unfinished") ? "begun" : state,
            table.name(),
            impact);
      }
    }
    long lacking =
        tables.stream()
            .mapToLong(table -> table.count(Outcome.FAILED) + table.count(Outcome.BLOCKED))
            .sum();
    if (lacking > 0 && state.equals("proposed")) {
      return "This change could not be computed for " + Words.count(lacking, "partition") + ".";
    }
    return tables.stream().allMatch(table -> table.compared().isEmpty())
        ? state.equals("proposed")
            ? "This change leaves these dates as they are."
            : "This backfill has no figures yet."
        : state.equals("proposed")
            ? "This change would move none of the totals for these dates."
            : "None of the totals "
                + (state.equals("staged")
                    ? "will move if this backfill is published."
                    : "moved in this backfill.");
  }

  private static String of(String state, String table, TableImpact impact) {
    Measure lead = impact.lead();
    Figure total = impact.totalOf(lead);
    String subject =
        "%s in the table %s%s"
            .formatted(
                lead.equals(Measure.ROWS) ? "the number of rows" : lead.name().replace('_', ' '),
                table,
                dates(impact.range()));
    boolean ahead = !state.matches("finished|undone|begun");
    String opening =
        switch (state) {
          case "staged" -> "Once published, this backfill will ";
          case "finished" -> "This backfill ";
          case "begun" -> "So far, this backfill ";
          case "proposed" -> "This change would ";
          case "undone" -> "Until it was undone, this backfill ";
          default -> "Going by the part that was computed, this backfill would ";
        };
    if (!total.movement().moved()) {
      return "%s%s %s between periods, while its total stays %s."
          .formatted(opening, ahead ? "shift" : "shifted", subject, total.after());
    }
    boolean falls = total.movement().change().signum() < 0;
    return "%s%s %s from %s to %s, a change of %s%s%s."
        .formatted(
            opening,
            falls ? (ahead ? "lower" : "lowered") : (ahead ? "raise" : "raised"),
            subject,
            total.before(),
            total.after(),
            total.change(),
            total.percent().isEmpty() ? "" : " (" + total.percent() + ")",
            topSegment(impact, ahead ? "moves" : "moved"));
  }

  private static String topSegment(TableImpact impact, String moves) {
    Map.Entry<String, List<Figure>> column =
        impact.segments().entrySet().stream().findFirst().orElse(null);
    if (column == null || !column.getValue().get(0).movement().moved()) {
      return "";
    }
    Figure top = column.getValue().get(0);
    return "; the %s that %s most is %s, by %s"
        .formatted(column.getKey().replace('_', ' '), moves, top.label(), top.change());
  }

  private static String dates(List<Partition> range) {
    Partition last = range.get(range.size() - 1);
    if (last.isWhole()) {
      return "";
    }
    String from = DAY.format(range.get(0).start());
    String until = DAY.format(last.end().minusSeconds(1));
    boolean isUnbroken = Windows.covering(range).list().size() == 1 && last.grain() != Grain.HOUR;
    return from.equals(until) && isUnbroken
        ? " for " + from
        : " for %s%s to %s"
            .formatted(isUnbroken ? "" : last.grain().count(range.size()) + " of ", from, until);
  }
}
