package dev.backfill.api;

import static java.util.Objects.requireNonNullElse;

import java.util.List;

/**
 * One table's part in a result, with its partitions oldest first.
 *
 * @param grain {@code hour}, {@code day}, {@code week}, {@code month}, {@code quarter}, {@code
 *     year} or, for a whole table, {@code none}
 */
public record TableResult(
    String name, String grain, Evaluation evaluation, List<PartitionResult> partitions) {
  public TableResult {
    partitions = List.copyOf(partitions);
  }

  public long count(Outcome outcome) {
    return partitions.stream().filter(partition -> partition.outcome() == outcome).count();
  }

  /** The total over the partitions that were computed. */
  public Impact impact() {
    Impact total = Impact.NONE;
    for (PartitionResult partition : partitions) {
      total = total.plus(requireNonNullElse(partition.impact(), Impact.NONE));
    }
    return total;
  }
}
