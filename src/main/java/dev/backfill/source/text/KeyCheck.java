package dev.backfill.source.text;

import dev.backfill.api.BackfillException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A JSON key that a record lacks is NULL, so a misspelt one would blank a column. This wants to see
 * each one once.
 */
final class KeyCheck {
  private static final int MOST_RECORDS = 100_000;

  private final TextSettings settings;
  private final Set<String> seen = new HashSet<>();

  KeyCheck(TextSettings settings) {
    this.settings = settings;
  }

  synchronized void require(List<Piece> files, PieceOpener opener) {
    String[] columns = settings.schema().fieldNames();
    List<String> unseen =
        new ArrayList<>(
            Arrays.stream(columns)
                .filter(
                    name ->
                        !seen.contains(name)
                            && files.stream()
                                .allMatch(file -> settings.isRequired(name, file.folders())))
                .toList());
    int looked = 0;
    for (int i = 0; i < files.size() && !unseen.isEmpty() && looked < MOST_RECORDS; i++) {
      try (Records records = opener.records(files.get(i))) {
        for (@Nullable Object[] cells = records.next();
            cells != null && !unseen.isEmpty() && looked < MOST_RECORDS;
            cells = records.next(), looked++) {
          for (int column = 0; column < cells.length; column++) {
            if (cells[column] != null && seen.add(columns[column])) {
              unseen.remove(columns[column]);
            }
          }
        }
      } catch (IOException | BackfillException e) {
        // The task that reads this file reports its fault.
        return;
      }
    }
    if (looked > 0 && !unseen.isEmpty()) {
      throw BackfillException.refused(
          "Cannot read %s from the source %s."
              .formatted(String.join(", ", unseen), settings.source()),
          "no such key is in the first " + looked + " of its records.",
          "correct %s or, if the key may be absent, list it in %s."
              .formatted(settings.key("schema"), settings.key("options.optionalColumns")));
    }
  }
}
