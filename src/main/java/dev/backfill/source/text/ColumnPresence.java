package dev.backfill.source.text;

import dev.backfill.api.BackfillException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Looks in the first records of a source's files for the columns that they hold. */
final class ColumnPresence {
  private static final int SAMPLE = 10;
  private static final int MOST_RECORDS = 100_000;

  private final TextOpener opener;
  private final TextSettings settings;
  private final List<String> columns;

  /** The columns that some record has held, so that later batches need not look again. */
  private final Set<String> seen = new HashSet<>();

  ColumnPresence(TextOpener opener) {
    this.opener = opener;
    this.settings = opener.settings();
    this.columns = List.of(settings.schema().fieldNames());
  }

  synchronized boolean isLacking(List<TextFile> files, String column) {
    Set<String> unseen = new HashSet<>(Set.of(column));
    try {
      files.stream().limit(SAMPLE).forEach(file -> crossOff(unseen, file, SAMPLE));
      return !unseen.isEmpty();
    } catch (BackfillException e) {
      // The task that reads this file reports its fault.
      return false;
    }
  }

  /**
   * A JSON key that a record lacks is NULL, so a misspelt one would blank a column. Each must be
   * seen once.
   */
  synchronized void requireKeys(List<TextFile> files) {
    Set<String> unseen = new LinkedHashSet<>(columns);
    unseen.removeIf(
        key ->
            seen.contains(key)
                || !files.stream().allMatch(file -> settings.isRequired(key, file.folders())));

    int looked = 0;
    try {
      for (TextFile file : files) {
        looked += crossOff(unseen, file, MOST_RECORDS - looked);
      }
    } catch (BackfillException e) {
      // The task that reads this file reports its fault.
      return;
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

  /**
   * Removes the columns that the file's first records hold, and returns how many records it read.
   */
  private int crossOff(Set<String> unseen, TextFile file, int mostRecords) {
    if (unseen.isEmpty() || mostRecords == 0) {
      return 0;
    }
    try (Records records = opener.records(file)) {
      int read = 0;
      for (; read < mostRecords && !unseen.isEmpty(); read++) {
        @Nullable Object[] cells = records.next();
        if (cells == null) {
          break;
        }
        for (int i = 0; i < cells.length; i++) {
          if (cells[i] != null && unseen.remove(columns.get(i))) {
            seen.add(columns.get(i));
          }
        }
      }
      return read;
    }
  }
}
