package dev.backfill.query;

import dev.backfill.time.Grain;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How an input tells the time of a row.
 *
 * @param columns one column, or two to four folder columns: year, month, day, hour
 * @param format the Spark datetime pattern of a text or integer column
 * @param resolution the finest unit that it tells
 * @param widened whether the input's window reaches beyond the partition
 */
public record TimeShape(
    List<String> columns, @Nullable String format, Grain resolution, boolean widened) {
  public TimeShape {
    columns = List.copyOf(columns);
    if (columns.isEmpty() || columns.size() > 4) {
      throw new IllegalArgumentException("Time takes one to four columns: " + columns);
    }
  }
}
