package dev.backfill.report;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes one measure's values exactly, with thousands separators and the same number of decimals.
 * Only a ratio and the long tail of a floating-point sum are cut, and then a {@code ~} says so.
 */
record MeasureFormat(int decimals) {
  private static final int MONEY_DECIMALS = 2;
  private static final int KEPT_OF_A_TAIL = 6;
  private static final int DIGITS_BEFORE_A_TAIL = 12;

  static MeasureFormat fitting(Stream<Movement> movements) {
    return new MeasureFormat(
        movements
            .flatMap(movement -> Stream.of(movement.beforeOrZero(), movement.afterOrZero()))
            .mapToInt(MeasureFormat::decimalsOf)
            .max()
            .orElse(0));
  }

  /** Cents for an average price, and four digits for a rate. */
  static MeasureFormat ofRatio(Movement total) {
    BigDecimal size = total.beforeOrZero().abs().max(total.afterOrZero().abs());
    return new MeasureFormat(
        Math.max(MONEY_DECIMALS, size.signum() == 0 ? 0 : 4 - size.precision() + size.scale()));
  }

  private static int decimalsOf(BigDecimal value) {
    BigDecimal needed = value.stripTrailingZeros();
    if (needed.scale() > KEPT_OF_A_TAIL && needed.precision() > DIGITS_BEFORE_A_TAIL) {
      needed = needed.setScale(KEPT_OF_A_TAIL, RoundingMode.HALF_UP).stripTrailingZeros();
    }
    return Math.max(0, Math.max(needed.scale(), Math.min(value.scale(), MONEY_DECIMALS)));
  }

  String value(@Nullable BigDecimal value) {
    return value == null ? "none" : write(value, "");
  }

  String change(Movement movement) {
    return write(movement.change(), "+");
  }

  /** What follows the old value: "-> 9,747,747.934 (-896,812.490)". */
  String arrow(Movement movement) {
    return "-> "
        + value(movement.after())
        + (movement.moved() ? " (" + change(movement) + ")" : "");
  }

  private String write(BigDecimal value, String plus) {
    BigDecimal shown = value.setScale(decimals, RoundingMode.HALF_UP);
    String sign = shown.signum() < 0 ? "-" : shown.signum() > 0 ? plus : "";
    return (shown.compareTo(value) == 0 ? "" : "~")
        + sign
        + String.format(Locale.ROOT, "%,." + decimals + "f", shown.abs());
  }
}
