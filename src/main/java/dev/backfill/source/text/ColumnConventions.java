package dev.backfill.source.text;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * What the unambiguous values near the top of a file show about how each column is written:
 * 31/01/2024 settles 03/04/2024. It depends on the file alone, never on the days or the piece being
 * read, and is found when first asked.
 */
final class ColumnConventions {
  private static final int ROWS = 100_000;

  private final Piece file;
  private final PieceOpener opener;
  private final TextSettings settings;
  private final List<Set<String>> byColumn = new ArrayList<>();

  ColumnConventions(Piece piece, PieceOpener opener, TextSettings settings) {
    this.file = piece.wholeFile();
    this.opener = opener;
    this.settings = settings;
  }

  Set<String> of(int column) {
    if (byColumn.isEmpty()) {
      observe();
    }
    return byColumn.get(column);
  }

  private void observe() {
    StructField[] fields = settings.schema().fields();
    Arrays.stream(fields).forEach(field -> byColumn.add(new HashSet<>()));
    try (Records records = opener.records(file)) {
      int rows = 0;
      for (@Nullable Object[] cells = records.next();
          cells != null && rows < ROWS;
          cells = records.next(), rows++) {
        for (int i = 0; i < cells.length; i++) {
          Object cell = cells[i];
          if (cell != null
              && !(cell instanceof JsonNode node && !node.isTextual())
              && !(fields[i].dataType() instanceof StringType)) {
            byColumn
                .get(i)
                .addAll(
                    fields[i].dataType() instanceof NumericType
                        ? Numbers.habitsIn(CellReader.tidy(cell))
                        : Times.habitsIn(CellReader.tidy(cell)));
          }
        }
      }
    } catch (IOException e) {
      throw file.unreadable(e, settings);
    }
    // One program wrote all of a file's numbers, so any column may show its decimal separator.
    List<String> separators =
        Numbers.SEPARATORS.stream()
            .filter(separator -> byColumn.stream().anyMatch(habits -> habits.contains(separator)))
            .toList();
    IntStream.range(0, fields.length)
        .filter(i -> fields[i].dataType() instanceof NumericType)
        .forEach(i -> byColumn.get(i).addAll(separators));
  }
}
