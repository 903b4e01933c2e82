package dev.backfill.report.text;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.TableResult;
import dev.backfill.report.model.FailureGroup;
import dev.backfill.report.model.Figure;
import dev.backfill.report.model.Headline;
import dev.backfill.report.model.Movement;
import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.TableImpact;
import dev.backfill.report.model.TableImpact.Part;
import dev.backfill.report.model.Words;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code diff} prints: each table's totals and segments, and then its partitions that differ.
 */
final class DiffText {
  private static final int MOVERS = 5;

  private DiffText() {}

  static void print(TextLines screen, Result result, boolean all) {
    screen.prose(AnsiColor.STRONG, "", headline(result));
    result.tables().stream()
        .filter(table -> !table.partitions().isEmpty())
        .forEach(table -> table(screen, result, table, all));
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
    boolean isDryRun =
        result.tables().stream()
            .flatMap(table -> table.partitions().stream())
            .anyMatch(
                partition -> partition.outcome() == Outcome.PENDING && partition.impact() != null);
    return isDryRun
        ? "What a run would change. Nothing was written."
        : Headline.isIdle(result)
            ? Headline.nothingToDo(Headline.count(result, Outcome.SKIPPED))
            : "No rows have changed.";
  }

  private static void table(TextLines screen, Result result, TableResult table, boolean all) {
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
    if (impact.parts().isEmpty()) {
      screen.line(AnsiColor.STRONG, table.name());
    } else {
      ImpactText.total(screen, result, table, impact);
    }
    List<Figure> movers = all || impact.parts().size() == 1 ? List.of() : impact.movers(MOVERS);
    ImpactText.parts(screen, "Moved most", movers, impact);
    int compared = Math.max(table.partitions().size(), impact.parts().size());
    String rows = byKey(differing);
    screen.line(
        "  %s with differences%s.%s"
            .formatted(
                Words.share(differing.size(), compared, grain.unit()),
                rows.isEmpty() ? "" : ": " + rows,
                all || differing.size() <= Math.max(1, movers.size()) ? "" : " --all lists them."));
    if (all && !differing.isEmpty()) {
      grid(differing, impact).print(screen, "  ");
    }
    RangeList kinds = new RangeList();
    unlisted.forEach((why, partitions) -> kinds.add(AnsiColor.PLAIN, why, partitions));
    kinds.print(screen);
    screen.failures(FailureGroup.in(table));
  }

  private static @Nullable String whyUnlisted(PartitionResult partition, TableImpact table) {
    Impact impact = partition.impact();
    if (impact == null || partition.error() != null || partition.outcome() == Outcome.UNCHANGED) {
      return partition.outcome().label();
    }
    RowChanges rows = partition.rowChanges();
    // A table without a key has a count only where its rows are the same.
    return RowChanges.NONE.equals(rows)
            && table.moved().stream().noneMatch(measure -> Movement.of(measure, impact).moved())
        ? Outcome.UNCHANGED.label()
        : null;
  }

  private static Grid grid(List<PartitionResult> differing, TableImpact table) {
    Grid grid = new Grid(column -> column > 1);
    grid.row(AnsiColor.QUIET, "partition", "", "old", "new", "change", "");
    for (PartitionResult partition : differing) {
      Impact impact = requireNonNull(partition.impact());
      String rows = byKey(List.of(partition));
      String label = partition.partition();
      for (Measure measure : table.measures()) {
        Figure figure = table.figure(measure, new Part(measure.name(), impact));
        if (figure.movement().moved()) {
          grid.row(
              AnsiColor.PLAIN,
              label,
              figure.label(),
              figure.before(),
              figure.after(),
              figure.change(),
              figure.percent());
          label = "";
        }
      }
      if (!rows.isEmpty()) {
        grid.remark(label, rows);
      } else if (!label.isEmpty()) {
        grid.remark(label, "other rows, with the same sums");
      }
    }
    return grid;
  }

  /** "2 rows added, 1 row changed"; empty if no row differs, or the table has no key. */
  private static String byKey(List<PartitionResult> partitions) {
    List<RowChanges> rows =
        partitions.stream().flatMap(one -> Stream.ofNullable(one.rowChanges())).toList();
    return Stream.of(
            Map.entry("added", rows.stream().mapToLong(RowChanges::added).sum()),
            Map.entry("removed", rows.stream().mapToLong(RowChanges::removed).sum()),
            Map.entry("changed", rows.stream().mapToLong(RowChanges::changed).sum()))
        .filter(kind -> kind.getValue() > 0)
        .map(kind -> Words.count(kind.getValue(), "row") + " " + kind.getKey())
        .collect(joining(", "));
  }
}
