package dev.backfill.report;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A measure before and after. A side is absent where there are rows but no sum, as for a column
 * that is new, and where a ratio would divide by zero.
 */
record Movement(@Nullable BigDecimal before, @Nullable BigDecimal after) {
  static Movement of(Measure measure, Impact impact) {
    return new Movement(
        measure.valueIn(impact.before()).orElse(null),
        measure.valueIn(impact.after()).orElse(null));
  }

  BigDecimal beforeOrZero() {
    return requireNonNullElse(before, BigDecimal.ZERO);
  }

  BigDecimal afterOrZero() {
    return requireNonNullElse(after, BigDecimal.ZERO);
  }

  BigDecimal change() {
    return afterOrZero().subtract(beforeOrZero());
  }

  boolean moved() {
    return change().signum() != 0;
  }

  /** "-8.4%"; empty where nothing moved or there is nothing to compare with. */
  String percent() {
    if (before == null || after == null || before.signum() == 0 || !moved()) {
      return "";
    }
    BigDecimal size =
        change().abs().movePointRight(2).divide(before.abs(), 1, RoundingMode.HALF_UP);
    return size.signum() == 0
        ? "<0.1%"
        : String.format(Locale.ROOT, "%s%,.1f%%", change().signum() < 0 ? "-" : "+", size);
  }
}
