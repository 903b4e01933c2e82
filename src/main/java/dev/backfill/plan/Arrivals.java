package dev.backfill.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.backfill.config.Pipeline;
import dev.backfill.config.SourceSpec;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import dev.backfill.time.Reach;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * The scheduled run's gate: a partition waits for the rows of each source with {@code
 * arrives-within}.
 */
public final class Arrivals {
  private final Pipeline pipeline;
  private final Ledger ledger;
  private final Observations observed;
  private final Instant now;
  private final Function<Throwable, String> describe;

  /** Why a partition cannot be computed yet, and whether that has lasted too long. */
  public record Wait(String message, boolean isOverdue) {}

  public Arrivals(
      Pipeline pipeline,
      Ledger ledger,
      Observations observed,
      Instant now,
      Function<Throwable, String> describe) {
    this.pipeline = pipeline;
    this.ledger = ledger;
    this.observed = observed;
    this.now = now;
    this.describe = describe;
  }

  public Map<Partition, Wait> of(TableModel table, List<Partition> partitions) {
    // One that was finished without rows was accepted so, and one that lost them has expired.
    List<Partition> fresh =
        partitions.stream()
            .filter(
                partition ->
                    ledger
                        .lastSuccess(table.name(), partition)
                        .map(Entry::requireEvidence)
                        // A window that looks ahead keeps it open, though its own rows were due.
                        .filter(
                            done ->
                                !done.open()
                                    || (done.remainder() == null
                                        && partition.isClosedAt(done.asOf())))
                        .isEmpty())
            .toList();
    Map<Partition, Wait> waits = new TreeMap<>();
    for (InputModel input : table.inputs()) {
      Reach within =
          Optional.ofNullable(pipeline.sources().get(input.name()))
              .map(SourceSpec::arrivesWithin)
              .orElse(null);
      if (within != null && input.isWindowed() && !fresh.isEmpty()) {
        waiting(input, fresh, within)
            .forEach(
                (partition, wait) ->
                    waits.merge(partition, wait, (one, other) -> one.isOverdue() ? one : other));
      }
    }
    return waits;
  }

  private Map<Partition, Wait> waiting(InputModel input, List<Partition> partitions, Reach within) {
    Function<Partition, Window> own =
        partition ->
            partition
                .window()
                .widenedTo(requireNonNull(input.resolution()), partition.start().getZone());
    try {
      RowCounts found =
          observed.count(
              input,
              Windows.of(partitions.stream().map(own).toList()),
              RowCounts.unitFor(input, partitions.get(0).grain()));
      return partitions.stream()
          .filter(partition -> found.in(own.apply(partition)).isEmpty())
          .collect(
              toMap(partition -> partition, partition -> wait(input.name(), partition, within)));
    } catch (Exception e) {
      if (partitions.size() == 1) {
        return Map.of(partitions.get(0), new Wait(describe.apply(e), true));
      }
      // Only the partition that cannot be read is to fail.
      int half = partitions.size() / 2;
      Map<Partition, Wait> waits =
          new HashMap<>(waiting(input, partitions.subList(0, half), within));
      waits.putAll(waiting(input, partitions.subList(half, partitions.size()), within));
      return waits;
    }
  }

  private Wait wait(String source, Partition partition, Reach within) {
    Instant due = within.after(partition.end());
    String time = due.atZone(pipeline.zone()).toOffsetDateTime().toString();
    return due.isAfter(now)
        ? new Wait(
            "It waits for its rows in %s, which are due by %s.".formatted(source, time), false)
        : new Wait(
            "%s has no rows for it, though they were due by %s. Load them or, if there are none, run with --dates %s."
                .formatted(source, time, partition),
            true);
  }
}
