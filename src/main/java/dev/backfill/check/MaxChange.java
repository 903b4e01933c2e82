package dev.backfill.check;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Impact;
import dev.backfill.rows.Layout;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.types.NumericType;

/** A column's sum in one partition moves by at most this fraction of its old value. */
record MaxChange(Map<String, BigDecimal> limits) implements Check {
  @Override
  public String name() {
    return "max-change";
  }

  @Override
  public boolean isSet() {
    return !limits.isEmpty();
  }

  @Override
  public void validate(Layout layout) {
    for (String column : limits.keySet()) {
      if (!(layout.requireField(column, keyIn(layout)).dataType() instanceof NumericType)) {
        throw BackfillException.refused(
            "Cannot use " + keyIn(layout) + ".",
            column + " is not a number.",
            "name a numeric column.");
      }
    }
  }

  @Override
  public void run(CheckRun run) {
    for (Map.Entry<String, BigDecimal> limit : limits.entrySet()) {
      String column = run.layout().requireField(limit.getKey(), keyIn(run.layout())).name();
      run.impacts()
          .forEach(
              (partition, impact) ->
                  breach(column, limit.getValue(), impact)
                      .ifPresent(finding -> run.fail(name(), partition, finding)));
    }
  }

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
