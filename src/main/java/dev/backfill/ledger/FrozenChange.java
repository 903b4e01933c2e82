package dev.backfill.ledger;

import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.TableResult;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Frozen partitions of one month that a backfill computes again, and why.
 *
 * @param first the id of the first of them, and {@code last} that of the last
 * @param causes each a phrase, such as "late rows in orders"
 */
public record FrozenChange(
    String table, String period, String first, String last, List<String> causes) {

  /** "2024-01 of revenue (late rows in orders)". */
  public String brief() {
    return "%s of %s (%s)".formatted(period, table, String.join(", ", causes));
  }

  boolean isOfSamePeriod(FrozenChange other) {
    return table.equals(other.table) && period.equals(other.period);
  }

  /** Says how far it moves, if a result has its figures. */
  public Optional<String> describe(List<TableResult> tables, boolean isPast) {
    return tables.stream()
        .filter(result -> result.name().equals(table))
        .findFirst()
        .flatMap(
            result ->
                result.compared().entrySet().stream()
                    .filter(one -> holds(one.getKey()))
                    .map(Map.Entry::getValue)
                    .reduce(Impact::plus)
                    .map(total -> sentence(movements(result, total), isPast)));
  }

  private String sentence(List<String> movements, boolean isPast) {
    return "%s: %s is frozen, and %s because of %s: %s."
        .formatted(
            table,
            period,
            movements.isEmpty()
                ? (isPast ? "was" : "would be") + " computed again"
                : isPast ? "moved" : "would move",
            String.join(" and ", causes),
            movements.isEmpty() ? "its totals stay the same" : String.join(", ", movements));
  }

  private boolean holds(String partitionId) {
    Instant start = Partition.sortKeyOf(partitionId);
    return !start.isBefore(Partition.sortKeyOf(first)) && !start.isAfter(Partition.sortKeyOf(last));
  }

  private static List<String> movements(TableResult result, Impact total) {
    return Stream.concat(result.explanation().measures().stream(), Stream.of(Measure.ROWS))
        .filter(measure -> !measure.isRatio())
        .flatMap(
            measure ->
                measure
                    .valueIn(total.after())
                    .flatMap(after -> measure.valueIn(total.before()).map(after::subtract))
                    .filter(change -> change.signum() != 0)
                    .map(
                        change ->
                            measure.name()
                                + String.format(
                                    Locale.ROOT,
                                    " %+,." + Math.max(0, Math.min(6, change.scale())) + "f",
                                    change))
                    .stream())
        .toList();
  }
}
