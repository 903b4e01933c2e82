package dev.backfill.report;

import dev.backfill.api.TableResult;
import dev.backfill.run.ShownRows;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;

/** What {@code show} prints. */
final class RowsText {
  private static final int WIDEST_CELL = 60;

  private RowsText() {}

  static void print(TextLines screen, ShownRows shown, UnaryOperator<String> redact) {
    for (TableResult result : shown.result().tables()) {
      screen.gap();
      ShownRows.Table table =
          shown.tables().stream()
              .filter(one -> one.name().equals(result.name()))
              .findFirst()
              .orElse(null);
      screen
          .add(AnsiColor.STRONG, result.name())
          .line(table == null ? "" : ": " + Words.share(table.rows().size(), table.total(), "row"));
      if (table != null) {
        Grid grid = new Grid(column -> table.numeric().contains(table.columns().get(column)));
        grid.row(AnsiColor.QUIET, table.columns().toArray(String[]::new));
        table
            .rows()
            .forEach(
                row ->
                    grid.row(
                        AnsiColor.PLAIN,
                        row.stream()
                            .map(
                                cell ->
                                    cell == null
                                        ? "NULL"
                                        : StringUtils.abbreviate(redact.apply(cell), WIDEST_CELL))
                            .toArray(String[]::new)));
        grid.print(screen, "  ");
      }
      FailureGroup.print(screen, FailureGroup.in(result));
    }
    screen.notes(shown.result().notes());
  }
}
