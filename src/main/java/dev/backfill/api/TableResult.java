package dev.backfill.api;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One table's part in a result, with its partitions oldest first.
 *
 * @param grain {@code hour}, {@code day}, {@code week}, {@code month}, {@code quarter}, {@code
 *     year} or, for a whole table, {@code none}
 */
public record TableResult(
    String name,
    String grain,
    Evaluation evaluation,
    List<PartitionResult> partitions,
    Explanation explanation) {
  public TableResult {
    partitions = List.copyOf(partitions);
  }

  public TableResult with(Explanation newExplanation) {
    return new TableResult(name, grain, evaluation, partitions, newExplanation);
  }

  /**
   * Each partition of the range whose figures are known, by id: those that were skipped too, but
   * none that failed, since its rows never reach the table.
   */
  public Map<String, Impact> compared() {
    Map<String, Impact> compared = new HashMap<>(explanation.skipped());
    for (PartitionResult partition : partitions) {
      Impact impact = partition.impact();
      if (impact != null
          && partition.outcome() != Outcome.FAILED
          && partition.outcome() != Outcome.BLOCKED) {
        compared.put(partition.partition(), impact);
      }
    }
    return compared;
  }

  /** The total of {@link #compared}, from which {@link Measure#valueIn} gives each measure. */
  public Impact total() {
    return compared().values().stream().reduce(Impact.NONE, Impact::plus);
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
