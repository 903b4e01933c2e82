package dev.backfill.query;

import dev.backfill.config.Reads;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How an input tells the time of a row, and which times a partition sees.
 *
 * @param columns one column, or two to four folder columns: year, month, day, hour
 * @param format the Spark datetime pattern of a text or integer column
 * @param resolution the finest unit that it tells
 * @param startsOnly whether each time is the start of such a unit, as in a table of the pipeline
 * @param reach what the table's {@code reads} adds to the window
 * @param widened whether the window reaches beyond the partition, by that or by its resolution
 */
public record TimeShape(
    List<String> columns,
    @Nullable String format,
    Grain resolution,
    boolean startsOnly,
    Reads reach,
    boolean widened) {
  public TimeShape {
    columns = List.copyOf(columns);
    if (columns.isEmpty() || columns.size() > 4) {
      throw new IllegalArgumentException("Time takes one to four columns: " + columns);
    }
  }

  public Window windowOf(Partition partition) {
    return windowOf(partition, reach);
  }

  public Window windowOf(Partition partition, Reads by) {
    return new Window(by.before().before(partition.start()), by.after().after(partition.end()))
        .widenedTo(resolution, partition.start().getZone());
  }
}
