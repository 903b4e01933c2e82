package dev.backfill.execute;

import dev.backfill.ledger.Evidence;
import dev.backfill.time.Partition;
import java.util.Map;
import java.util.Set;

/**
 * New rows for some partitions of one table, on their way to the {@link CommitPath}.
 *
 * @param evidence of each partition's new rows, and of the rows that they are meant to replace
 * @param undone the partitions that are recorded as undone, not as finished
 */
public record Delivery<R>(
    String table, R rows, Map<Partition, Evidence> evidence, Set<Partition> undone) {
  public Delivery(String table, R rows, Map<Partition, Evidence> evidence) {
    this(table, rows, evidence, Set.of());
  }
}
