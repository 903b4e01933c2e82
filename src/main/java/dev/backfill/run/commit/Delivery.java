package dev.backfill.run.commit;

import dev.backfill.ledger.Evidence;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * New rows for some partitions of one table, on their way to the {@link CommitPath}.
 *
 * @param evidence of each partition's new rows, and of the rows that they are meant to replace
 * @param carried those of them that a change of columns rewrites with the same rows, off the record
 */
public record Delivery<R>(
    String table, R rows, Map<Partition, Evidence> evidence, Set<Partition> carried) {
  public Delivery(String table, R rows, Map<Partition, Evidence> evidence) {
    this(table, rows, evidence, Set.of());
  }

  /** Those whose rows are meant to change. */
  public List<Partition> partitions() {
    return evidence.keySet().stream()
        .filter(partition -> !carried.contains(partition))
        .sorted()
        .toList();
  }
}
