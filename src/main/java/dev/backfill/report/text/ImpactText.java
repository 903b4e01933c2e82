package dev.backfill.report.text;

import dev.backfill.api.Result;
import dev.backfill.api.TableResult;
import dev.backfill.report.model.Figure;
import dev.backfill.report.model.TableImpact;
import java.util.List;
import java.util.function.UnaryOperator;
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
    figures(screen, "  ", impact.totals());
    impact.coversMore(result).ifPresent(remark -> screen.prose(AnsiColor.QUIET, "  ", remark));
    impact.segments().forEach((column, parts) -> parts(screen, "By " + column, parts, impact));
  }

  /** A line each, in the lead measure. */
  static void parts(TextLines screen, String title, List<Figure> parts, TableImpact impact) {
    if (!parts.isEmpty()) {
      screen.prose(AnsiColor.QUIET, "  ", title + ", in " + impact.lead().name());
      UnaryOperator<String> shorten =
          label -> StringUtils.abbreviate(screen.redacted(label), WIDEST_LABEL);
      figures(screen, "    ", parts.stream().map(part -> part.labelled(shorten)).toList());
    }
  }

  private static void figures(TextLines screen, String indent, List<Figure> figures) {
    Grid grid = new Grid(column -> column == 2);
    int width = figures.stream().mapToInt(figure -> figure.before().length()).max().orElse(0);
    for (Figure figure : figures) {
      String padding = " ".repeat(width - figure.before().length());
      grid.row(
          AnsiColor.PLAIN, figure.label(), padding + figure.beforeAndAfter(), figure.percent());
    }
    grid.print(screen, indent);
  }
}
