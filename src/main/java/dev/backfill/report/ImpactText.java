package dev.backfill.report;

import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Result;
import dev.backfill.api.TableResult;
import dev.backfill.report.TableImpact.Part;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** Old, new and change: in total, by segment, and for the partitions that moved most. */
final class ImpactText {
  private static final int MOVERS = 3;
  private static final int WIDEST_LABEL = 40;

  private ImpactText() {}

  /** For each table that was computed. */
  static void print(TextLines screen, Result result) {
    boolean isFirst = true;
    for (TableResult table : result.tables()) {
      TableImpact impact = new TableImpact(table);
      if (impact.isComputed()) {
        screen.gap();
        total(screen, result, table, impact);
        // In a first build every partition moves from nothing, which tells nothing.
        if (isFirst && impact.parts().size() > 1 && impact.total().before().rows() > 0) {
          parts(screen, "Moved most", impact.movers(MOVERS), impact);
        }
        isFirst &= impact.moved().isEmpty();
      }
    }
  }

  static void total(TextLines screen, Result result, TableResult table, TableImpact impact) {
    screen.add(AnsiColor.STRONG, "Impact on " + table.name()).line(", over " + impact.scope());
    Grid grid = new Grid(column -> column == 2);
    int width =
        impact.measures().stream()
            .mapToInt(measure -> before(impact, measure, impact.total()).length())
            .max()
            .orElse(0);
    impact
        .measures()
        .forEach(measure -> row(grid, measure.name(), impact, measure, impact.total(), width));
    grid.print(screen, "  ");
    impact.coversMore(result).ifPresent(remark -> screen.prose(AnsiColor.QUIET, "  ", remark));
    impact.segments().forEach((column, parts) -> parts(screen, "By " + column, parts, impact));
  }

  /** A line each, in the lead measure. */
  static void parts(TextLines screen, String title, List<Part> parts, TableImpact impact) {
    if (!parts.isEmpty()) {
      Measure lead = impact.lead();
      screen.prose(AnsiColor.QUIET, "  ", title + ", in " + lead.name());
      Grid grid = new Grid(column -> column == 2);
      int width =
          parts.stream()
              .mapToInt(part -> before(impact, lead, part.impact()).length())
              .max()
              .orElse(0);
      parts.forEach(
          part ->
              row(
                  grid,
                  StringUtils.abbreviate(screen.redacted(part.label()), WIDEST_LABEL),
                  impact,
                  lead,
                  part.impact(),
                  width));
      grid.print(screen, "    ");
    }
  }

  private static void row(
      Grid grid, String label, TableImpact table, Measure measure, Impact impact, int oldWidth) {
    Movement movement = Movement.of(measure, impact);
    grid.row(
        AnsiColor.PLAIN,
        label,
        StringUtils.leftPad(before(table, measure, impact), oldWidth)
            + " "
            + table.figures(measure).arrow(movement),
        movement.percent());
  }

  private static String before(TableImpact table, Measure measure, Impact impact) {
    return table.figures(measure).value(measure.valueIn(impact.before()).orElse(null));
  }
}
