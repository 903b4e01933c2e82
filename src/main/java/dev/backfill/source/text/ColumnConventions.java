package dev.backfill.source.text;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * How each column of a file is written, as its unambiguous values show: its order of day and month,
 * its decimal separator and its currency. So 31/01/2024 settles 03/04/2024. This is read from the
 * top of the file when first asked for, and never depends on the days or the split being read.
 */
final class ColumnConventions {
  private static final int ROWS = 100_000;

  private final TextFile file;
  private final TextOpener opener;
  private final List<Set<String>> byColumn = new ArrayList<>();

  ColumnConventions(TextFile file, TextOpener opener) {
    this.file = file;
    this.opener = opener;
  }

  Set<String> of(int column) {
    if (byColumn.isEmpty()) {
      observe();
    }
    return byColumn.get(column);
  }

  private void observe() {
    StructField[] fields = opener.settings().schema().fields();
    Arrays.stream(fields).forEach(field -> byColumn.add(new HashSet<>()));
    try (Records records = opener.records(file)) {
      int rows = 0;
      for (@Nullable Object[] cells = records.next();
          cells != null && rows < ROWS;
          cells = records.next(), rows++) {
        for (int i = 0; i < cells.length; i++) {
          byColumn.get(i).addAll(shownBy(cells[i], fields[i].dataType()));
        }
      }
    }
    // One program wrote all of a file's numbers, so any column may show its decimal separator.
    List<String> separators =
        byColumn.stream().flatMap(Set::stream).filter(Numbers.SEPARATORS::contains).toList();
    IntStream.range(0, fields.length)
        .filter(i -> fields[i].dataType() instanceof NumericType)
        .forEach(i -> byColumn.get(i).addAll(separators));
  }

  private static List<String> shownBy(@Nullable Object cell, DataType type) {
    if (cell == null
        || (cell instanceof JsonNode node && !node.isTextual())
        || type instanceof StringType) {
      return List.of();
    }
    String text = CellReader.tidy(cell);
    return type instanceof NumericType ? Numbers.conventionsIn(text) : Times.conventionsIn(text);
  }
}
