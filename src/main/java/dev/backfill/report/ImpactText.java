package dev.backfill.report;

import dev.backfill.api.TableResult;
import dev.backfill.report.TableImpact.Part;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** Old, new and change: in total, and for the partitions that moved most. */
final class ImpactText {
  private static final int MOVERS = 3;

  private ImpactText() {}

  static void print(TextLines screen, TableResult table) {
    TableImpact impact = new TableImpact(table);
    if (impact.parts().isEmpty()) {
      return;
    }
    screen.gap();
    total(screen, table, impact);
    // In a first build every partition moves from nothing, which tells nothing.
    if (impact.parts().size() > 1
        && impact.total().before().rows() > 0
        && !impact.moved().isEmpty()) {
      screen.line(AnsiColor.QUIET, "  Moved most");
      Grid grid = new Grid(column -> column == 3);
      int width = oldWidth(impact, impact.moved(), impact.movers(MOVERS));
      for (Part mover : impact.movers(MOVERS)) {
        List<Measure> moved =
            impact.moved().stream().filter(measure -> measure.in(mover.impact()).moved()).toList();
        moved.forEach(
            measure ->
                row(
                    grid,
                    measure.equals(moved.get(0)) ? mover.label() : "",
                    impact.figures(measure),
                    measure,
                    mover,
                    width));
      }
      grid.print(screen, "    ");
    }
  }

  static void total(TextLines screen, TableResult table, TableImpact impact) {
    screen
        .add(AnsiColor.STRONG, "Impact on " + table.name())
        .line(", over " + Words.count(impact.parts().size(), Ranges.unitOf(table)));
    Part total = new Part("", impact.total());
    Grid grid = new Grid(column -> column == 3);
    int width = oldWidth(impact, impact.measures(), List.of(total));
    impact
        .measures()
        .forEach(measure -> row(grid, "", impact.figures(measure), measure, total, width));
    grid.print(screen, "  ");
  }

  private static void row(
      Grid grid, String label, MeasureFormat figures, Measure measure, Part part, int oldWidth) {
    Movement movement = measure.in(part.impact());
    grid.row(
        AnsiColor.PLAIN,
        label,
        measure.name(),
        StringUtils.leftPad(figures.value(movement.before()), oldWidth)
            + " "
            + figures.arrow(movement),
        movement.percent());
  }

  private static int oldWidth(TableImpact impact, List<Measure> measures, List<Part> parts) {
    return parts.stream()
        .flatMap(
            part ->
                measures.stream()
                    .map(
                        measure ->
                            impact.figures(measure).value(measure.in(part.impact()).before())))
        .mapToInt(String::length)
        .max()
        .orElse(0);
  }
}
