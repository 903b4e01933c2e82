package dev.backfill.target;

import dev.backfill.config.TableSpec;
import dev.backfill.rows.Layout;
import dev.backfill.rows.Summaries;
import dev.backfill.rows.Summary;
import dev.backfill.storage.DeltaPin;
import dev.backfill.time.Partition;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What some partitions of a table held at one version.
 *
 * @param pin absent when the table does not exist
 * @param layout in the stored columns
 */
public record Stored(@Nullable DeltaPin pin, Layout layout, Summaries summaries) {
  /** {@code planned} stands in for the layout of a table that does not exist. */
  public static Stored read(Target target, TableSpec spec, Layout planned, Collection<Partition> partitions) {
    DeltaPin pin = target.pin().orElse(null);
    if (pin == null) {
      return new Stored(null, planned, new Summaries(Map.of()));
    }
    Layout layout = Shape.layoutOf(spec, planned.time().zone(), pin.rows().schema());
    return new Stored(pin, layout, Summaries.of(layout.cut(pin.rows(), partitions), layout));
  }

  public Summary of(Partition partition) {
    return summaries.of(partition);
  }

  public String stamp() {
    return pin == null ? "" : pin.stamp();
  }

  public long version() {
    return pin == null ? -1 : pin.version();
  }
}
