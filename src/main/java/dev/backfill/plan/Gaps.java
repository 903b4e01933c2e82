package dev.backfill.plan;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Reason;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;

/** What {@code status --check} fails on. */
public final class Gaps {
  private Gaps() {}

  /**
   * The closed partitions that are not done, from {@code first-partition}, or else the first on
   * record, to the present. An expiry that {@code retention} foretold is none of them, nor is a
   * frozen partition whose change waits or was declined.
   *
   * @param reasons of the known partitions that are out of date
   */
  public static Map<Reason, List<Partition>> of(
      TableModel table,
      NavigableSet<Partition> known,
      Map<Partition, Reason> reasons,
      Set<Partition> excused,
      Instant now) {
    Partition lastClosed = table.partitionAt(now).previous();
    Instant first =
        requireNonNullElse(
            table.spec().firstPartition(),
            (known.isEmpty() ? lastClosed : known.first()).start().toInstant());
    Map<Reason, List<Partition>> gaps = new EnumMap<>(Reason.class);
    table
        .partitionsIn(new Window(first, Window.DUSK))
        .takeWhile(partition -> partition.isClosedAt(now))
        .forEach(
            partition -> {
              Reason reason = known.contains(partition) ? reasons.get(partition) : Reason.MISSING;
              // One that looks ahead is as done as it can be until its window has ended.
              if (reason != null
                  && !excused.contains(partition)
                  && !(reason == Reason.WAS_OPEN && table.isOpen(partition, now))
                  && !(reason == Reason.EXPIRED && table.isPastRetention(partition, now))) {
                gaps.computeIfAbsent(reason, key -> new ArrayList<>()).add(partition);
              }
            });
    return gaps;
  }
}
