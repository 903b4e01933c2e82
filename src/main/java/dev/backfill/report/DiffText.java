package dev.backfill.report;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.TableResult;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code diff} prints: a line for each partition and measure that differs, then the totals.
 */
final class DiffText {
  private DiffText() {}

  static void print(TextLines screen, Result result) {
    screen.prose(AnsiColor.STRONG, "", headline(result));
    result.tables().stream()
        .filter(table -> !table.partitions().isEmpty())
        .forEach(table -> table(screen, table));
    screen.notes(result.notes());
  }

  // Every diff has the same status, so only its partitions tell whether it looks back or ahead.
  private static String headline(Result result) {
    boolean written =
        Headline.count(result, Outcome.WRITTEN) + Headline.count(result, Outcome.CLEARED) > 0;
    if (Headline.count(result, Outcome.STAGED) > 0) {
      return "What "
          + result.id()
          + " has staged"
          + (written ? ", and in part published." : ". The tables are untouched.");
    }
    if (written) {
      return "What " + result.id() + " changed.";
    }
    boolean rehearsed =
        result.tables().stream()
            .flatMap(table -> table.partitions().stream())
            .anyMatch(
                partition -> partition.outcome() == Outcome.PENDING && partition.impact() != null);
    return rehearsed
        ? "What a run would change. Nothing was written."
        : Headline.isIdle(result)
            ? Headline.nothingToDo(Headline.count(result, Outcome.SKIPPED))
            : "No rows have changed.";
  }

  private static void table(TextLines screen, TableResult table) {
    TableImpact impact = new TableImpact(table);
    Grain grain = Ranges.grainOf(table);
    Map<String, List<Partition>> unlisted = new LinkedHashMap<>();
    List<PartitionResult> differing = new ArrayList<>();
    for (PartitionResult partition : table.partitions()) {
      String why = whyUnlisted(partition, impact);
      if (why == null) {
        differing.add(partition);
      } else {
        unlisted
            .computeIfAbsent(why, kind -> new ArrayList<>())
            .add(Ranges.partition(grain, partition.partition()));
      }
    }
    screen.gap();
    screen
        .add(AnsiColor.STRONG, table.name())
        .line(
            ": "
                + Words.share(differing.size(), table.partitions().size(), Ranges.unitOf(table))
                + " with differences");
    if (!differing.isEmpty()) {
      grid(differing, impact).print(screen, "  ");
    }
    RangeList kinds = new RangeList();
    unlisted.forEach((why, partitions) -> kinds.add(AnsiColor.PLAIN, why, partitions));
    kinds.print(screen);
    FailureGroup.print(screen, FailureGroup.in(table));
    if (!impact.parts().isEmpty()) {
      screen.gap();
      ImpactText.total(screen, table, impact);
      differing.stream()
          .flatMap(partition -> Stream.ofNullable(partition.rowChanges()))
          .reduce(
              (a, b) ->
                  new RowChanges(
                      a.added() + b.added(), a.removed() + b.removed(), a.changed() + b.changed()))
          .ifPresent(
              rows ->
                  screen.line(
                      "  Rows by key: %s added, %s removed, %s changed"
                          .formatted(
                              Words.number(rows.added()),
                              Words.number(rows.removed()),
                              Words.number(rows.changed()))));
    }
  }

  private static @Nullable String whyUnlisted(PartitionResult partition, TableImpact table) {
    Impact impact = partition.impact();
    if (impact == null || partition.error() != null || partition.outcome() == Outcome.UNCHANGED) {
      return partition.outcome().label();
    }
    RowChanges rows = partition.rowChanges();
    if ((rows != null && !rows.equals(RowChanges.NONE))
        || table.moved().stream().anyMatch(measure -> measure.in(impact).moved())) {
      return null;
    }
    return rows == null ? "same sums" : Outcome.UNCHANGED.label();
  }

  private static Grid grid(List<PartitionResult> differing, TableImpact table) {
    Grid grid = new Grid(column -> column > 1);
    grid.row(AnsiColor.QUIET, "partition", "", "old", "new", "change", "");
    for (PartitionResult partition : differing) {
      Impact impact = requireNonNull(partition.impact());
      RowChanges rows = requireNonNullElse(partition.rowChanges(), RowChanges.NONE);
      String label = partition.partition();
      for (Measure measure : table.measures()) {
        Movement movement = measure.in(impact);
        MeasureFormat figures = table.figures(measure);
        if (movement.moved()) {
          grid.row(
              AnsiColor.PLAIN,
              label,
              measure.name(),
              figures.value(movement.before()),
              figures.value(movement.after()),
              figures.change(movement),
              movement.percent());
          label = "";
        }
      }
      if (!rows.equals(RowChanges.NONE)) {
        grid.remark(label, byKey(rows));
      }
    }
    return grid;
  }

  /** "2 rows added, 1 row changed". */
  static String byKey(RowChanges rows) {
    return Stream.of(
            Map.entry("added", rows.added()),
            Map.entry("removed", rows.removed()),
            Map.entry("changed", rows.changed()))
        .filter(kind -> kind.getValue() > 0)
        .map(kind -> Words.count(kind.getValue(), "row") + " " + kind.getKey())
        .collect(joining(", "));
  }
}
