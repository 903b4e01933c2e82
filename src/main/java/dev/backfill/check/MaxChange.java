package dev.backfill.check;

import dev.backfill.api.Impact;
import java.math.BigDecimal;
import java.util.Optional;

/** The limit on how far a column's sum may move in one partition. */
final class MaxChange {
  private MaxChange() {}

  /**
   * With no old value there is nothing to protect, and any new one passes. From an old sum of zero,
   * any move is too far. An absent new value counts as zero.
   */
  static Optional<String> breach(String column, BigDecimal limit, Impact impact) {
    BigDecimal before = impact.before().sums().get(column);
    BigDecimal after = impact.after().sums().getOrDefault(column, BigDecimal.ZERO);
    if (before != null && impact.after().notFinite().containsKey(column)) {
      return Optional.of("%s would hold a NaN or an infinity.".formatted(column));
    }
    if (before == null
        || after.subtract(before).abs().compareTo(before.abs().multiply(limit)) <= 0) {
      return Optional.empty();
    }
    return Optional.of(
        "the sum of %s would go from %s to %s, which is more than %s%%."
            .formatted(
                column,
                before.toPlainString(),
                after.toPlainString(),
                limit.movePointRight(2).stripTrailingZeros().toPlainString()));
  }
}
