package dev.backfill.api;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a diff shows besides its totals.
 *
 * @param by the columns to split the change by; empty for each table's {@code segments}
 * @param top how many values of each column get a line of their own
 * @param tables for a past or staged backfill, only these; empty for all
 * @param rows a CSV file for each added, removed and changed row of one table
 */
public record DiffOptions(List<String> by, int top, List<String> tables, @Nullable String rows) {
  public static final DiffOptions DEFAULT = new DiffOptions(List.of(), 10, List.of(), null);

  public DiffOptions {
    by = List.copyOf(by);
    tables = tables.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
    if (top < 1 || top > 1_000) {
      throw BackfillException.refused(
          "Cannot list the top " + top + " values.",
          "--top is from 1 to 1,000.",
          "ask for fewer, or write every changed row with --rows.");
    }
  }

  public DiffOptions withBy(String... columns) {
    return new DiffOptions(List.of(columns), top, tables, rows);
  }

  public DiffOptions withTop(int count) {
    return new DiffOptions(by, count, tables, rows);
  }

  public DiffOptions withTables(String... names) {
    return new DiffOptions(by, top, List.of(names), rows);
  }

  public DiffOptions withRows(String file) {
    return new DiffOptions(by, top, tables, file);
  }
}
