package dev.backfill.report.text;

import static java.util.stream.Collectors.joining;

import dev.backfill.report.model.ControlCharacters;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/** Rows of cells in aligned columns. */
final class Grid {
  private record Line(AnsiColor colour, List<String> cells, String remark) {}

  private final IntPredicate alignsRight;
  private final List<Line> lines = new ArrayList<>();
  private final List<Integer> widths = new ArrayList<>();

  Grid(IntPredicate alignsRight) {
    this.alignsRight = alignsRight;
  }

  void row(AnsiColor colour, String... cells) {
    add(colour, List.of(cells), "");
  }

  /** A row of one cell, and words that run across the other columns. */
  void remark(String firstCell, String words) {
    add(AnsiColor.PLAIN, List.of(firstCell), "  " + words);
  }

  private void add(AnsiColor colour, List<String> cells, String remark) {
    List<String> escaped = cells.stream().map(ControlCharacters::line).toList();
    for (int i = 0; i < escaped.size(); i++) {
      if (i == widths.size()) {
        widths.add(0);
      }
      widths.set(i, Math.max(widths.get(i), escaped.get(i).length()));
    }
    lines.add(new Line(colour, escaped, remark));
  }

  void print(TextLines screen, String indent) {
    for (int row = 0; row < lines.size(); row++) {
      screen.add(indent).line(lines.get(row).colour(), text(row).stripTrailing());
    }
  }

  /** One row, padded to the grid's width. A column that is empty throughout takes no room. */
  String text(int row) {
    List<String> cells = lines.get(row).cells();
    return IntStream.range(0, cells.size())
            .filter(i -> widths.get(i) > 0)
            .mapToObj(
                i ->
                    alignsRight.test(i)
                        ? StringUtils.leftPad(cells.get(i), widths.get(i))
                        : StringUtils.rightPad(cells.get(i), widths.get(i)))
            .collect(joining("  "))
        + lines.get(row).remark();
  }
}
