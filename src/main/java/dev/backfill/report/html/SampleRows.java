package dev.backfill.report.html;

import dev.backfill.api.ChangedRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The rows that moved most, with each changed value before and after. */
record SampleRows(List<String> columns, List<Line> lines) {
  private static final int WIDEST_CELL = 80;

  record Line(String change, List<Cell> cells) {}

  /** A value that stayed has no {@code before}, and one that is gone no {@code after}. */
  record Cell(@Nullable String before, @Nullable String after, boolean changed) {}

  static @Nullable SampleRows of(List<ChangedRow> rows, UnaryOperator<String> clean) {
    if (rows.isEmpty()) {
      return null;
    }
    Function<@Nullable String, String> text =
        value ->
            value == null
                ? "NULL"
                : value.isEmpty()
                    ? "\"\""
                    : StringUtils.abbreviate(clean.apply(value), WIDEST_CELL);
    ChangedRow first = rows.get(0);
    List<String> others =
        List.copyOf((first.after().isEmpty() ? first.before() : first.after()).keySet());
    List<Line> lines = new ArrayList<>();
    for (ChangedRow row : rows) {
      List<Cell> cells = new ArrayList<>();
      row.key().values().forEach(value -> cells.add(new Cell(null, text.apply(value), false)));
      for (String column : others) {
        boolean changed =
            !row.change().equals("changed")
                || !Objects.equals(row.before().get(column), row.after().get(column));
        cells.add(
            new Cell(
                changed && !row.before().isEmpty() ? text.apply(row.before().get(column)) : null,
                row.after().isEmpty() ? null : text.apply(row.after().get(column)),
                changed));
      }
      lines.add(new Line(row.change(), cells));
    }
    return new SampleRows(
        Stream.concat(first.key().keySet().stream(), others.stream()).toList(), lines);
  }
}
