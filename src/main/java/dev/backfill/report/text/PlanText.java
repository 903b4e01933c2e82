package dev.backfill.report.text;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Reason;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.plan.TablePlan.InputPlan;
import dev.backfill.plan.TablePlan.Work;
import dev.backfill.report.model.Headline;
import dev.backfill.report.model.Words;
import dev.backfill.status.Preview;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What {@code plan} prints. */
final class PlanText {
  private final TextLines screen;
  private final Plan plan;

  private PlanText(TextLines screen, Plan plan) {
    this.screen = screen;
    this.plan = plan;
  }

  static void print(TextLines screen, Preview preview) {
    PlanText text = new PlanText(screen, preview.plan());
    text.headline();
    preview.plan().tables().forEach(text::table);
    text.lineage();
    screen.notes(preview.plan().notes());
    text.estimate(preview.estimate());
  }

  private void headline() {
    long skipped = plan.tables().stream().mapToLong(table -> table.skipped().size()).sum();
    long conditional =
        plan.tables().stream()
            .flatMap(table -> table.work().stream())
            .filter(Work::ifUpstreamChanges)
            .count();
    screen.prose(
        AnsiColor.STRONG,
        "",
        plan.size() == 0
            ? Headline.nothingToDo(skipped)
            : "Plan: compute "
                + (conditional > 0 ? "up to " : "")
                + Words.count(plan.size(), "partition")
                + (skipped > 0 ? ", skip " + Words.number(skipped) : "")
                + ". Nothing was written.");
  }

  private void table(TablePlan table) {
    screen.gap();
    screen
        .add(AnsiColor.STRONG, table.table())
        .line(
            ": "
                + (table.work().isEmpty() ? "nothing" : table.grain().count(table.work().size()))
                + " to compute");
    RangeList kinds = new RangeList();
    for (Reason reason : Reason.values()) {
      table.work().stream()
          .filter(work -> !work.ifUpstreamChanges() && work.reason() == reason)
          .collect(
              Collectors.groupingBy(
                  work -> requireNonNullElse(work.cause(), ""),
                  LinkedHashMap::new,
                  Collectors.mapping(Work::partition, Collectors.toList())))
          .forEach((cause, some) -> kinds.add(AnsiColor.of(reason), reason.label(), some, cause));
    }
    kinds.add(AnsiColor.WAITING, "if upstream changes", partitions(table, Work::ifUpstreamChanges));
    kinds.add(AnsiColor.GOOD, "up to date", table.skipped());
    kinds.add(AnsiColor.PLAIN, "expired", List.copyOf(table.expired().keySet()));
    kinds.print(screen);
    for (InputPlan input : table.inputs()) {
      screen.prose(
          "  Reads ",
          input.name()
              + ": "
              + input.window()
              + (input.tellsChanges() ? "" : " (cannot tell of changes; --force recomputes)"));
    }
    if (!table.work().isEmpty() && table.grain() != Grain.NONE) {
      String unit = table.grain().label();
      screen.prose(
          "  Runs ",
          table.obstacle() == null
              ? "as a span: one query for all the " + unit + "s of a batch"
              : "per partition: one query for each " + unit + ", because of " + table.obstacle());
    }
  }

  private static List<Partition> partitions(TablePlan table, Predicate<Work> wanted) {
    return table.work().stream().filter(wanted).map(Work::partition).toList();
  }

  private void lineage() {
    List<TablePlan> roots =
        plan.tables().stream()
            .filter(table -> plan.tables().stream().noneMatch(other -> reads(table, other)))
            .toList();
    if (roots.size() < plan.tables().size()) {
      screen.heading("Lineage");
      Set<String> drawn = new HashSet<>();
      roots.stream()
          .filter(root -> !readersOf(root).isEmpty())
          .forEach(root -> branch(root, "  ", "  ", drawn));
    }
  }

  private void branch(TablePlan table, String stem, String stemBelow, Set<String> drawn) {
    boolean first = drawn.add(table.table());
    screen.line(stem + table.table() + (first ? "" : " (as above)"));
    List<TablePlan> readers = first ? readersOf(table) : List.of();
    for (int i = 0; i < readers.size(); i++) {
      boolean last = i + 1 == readers.size();
      branch(
          readers.get(i),
          stemBelow + (last ? "`- " : "|- "),
          stemBelow + (last ? "   " : "|  "),
          drawn);
    }
  }

  private List<TablePlan> readersOf(TablePlan upstream) {
    return plan.tables().stream().filter(table -> reads(table, upstream)).toList();
  }

  private static boolean reads(TablePlan reader, TablePlan upstream) {
    return !reader.table().equals(upstream.table())
        && reader.inputs().stream()
            .anyMatch(input -> input.isTable() && input.name().equals(upstream.table()));
  }

  private void estimate(Preview.@Nullable Estimate estimate) {
    if (plan.size() > 0) {
      screen.gap();
      screen.prose(
          AnsiColor.STRONG,
          "Estimate: ",
          estimate == null
              ? "none, as no run is on record. --trial times one partition."
              : "about " + Words.duration(estimate.time()) + ", from " + estimate.basis() + ".");
    }
  }
}
