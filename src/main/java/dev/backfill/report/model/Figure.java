package dev.backfill.report.model;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A labelled movement as it is printed: exactly, with thousands separators and the same number of
 * decimals. Only a ratio and the long tail of a floating-point sum are cut, and then a {@code ~}
 * says so.
 */
public record Figure(String label, Movement movement, int decimals) {
  private static final int MONEY_DECIMALS = 2;
  private static final int KEPT_OF_A_TAIL = 6;
  private static final int DIGITS_BEFORE_A_TAIL = 12;

  /** The decimals that all of these need. */
  static int decimalsOf(List<Movement> movements) {
    return movements.stream()
        .flatMap(movement -> Stream.of(movement.beforeOrZero(), movement.afterOrZero()))
        .mapToInt(Figure::decimalsOf)
        .max()
        .orElse(0);
  }

  /** Cents for an average price, and four digits for a rate. */
  static int decimalsOfRatio(Movement total) {
    BigDecimal size = total.beforeOrZero().abs().max(total.afterOrZero().abs());
    return Math.max(MONEY_DECIMALS, size.signum() == 0 ? 0 : 4 - size.precision() + size.scale());
  }

  private static int decimalsOf(BigDecimal value) {
    BigDecimal needed = value.stripTrailingZeros();
    if (needed.scale() > KEPT_OF_A_TAIL && needed.precision() > DIGITS_BEFORE_A_TAIL) {
      needed = needed.setScale(KEPT_OF_A_TAIL, RoundingMode.HALF_UP).stripTrailingZeros();
    }
    return Math.max(0, Math.max(needed.scale(), Math.min(value.scale(), MONEY_DECIMALS)));
  }

  public Figure labelled(UnaryOperator<String> relabel) {
    return new Figure(relabel.apply(label), movement, decimals);
  }

  public String before() {
    return write(movement.before(), "");
  }

  public String after() {
    return write(movement.after(), "");
  }

  public String change() {
    return write(movement.change(), "+");
  }

  /** "10,644,560.424 -> 9,747,747.934 (-896,812.490)". */
  public String beforeAndAfter() {
    return before() + " -> " + after() + (movement.moved() ? " (" + change() + ")" : "");
  }

  /** "up", "down" or "same", which are classes of the style sheet. */
  public String direction() {
    return !movement.moved() ? "same" : movement.change().signum() < 0 ? "down" : "up";
  }

  /** "-8.4%"; empty where nothing moved or there is nothing to compare with. */
  public String percent() {
    BigDecimal base = movement.beforeOrZero().abs();
    if (base.signum() == 0 || movement.after() == null || !movement.moved()) {
      return "";
    }
    BigDecimal change = movement.change();
    BigDecimal size = change.abs().movePointRight(2).divide(base, 1, RoundingMode.HALF_UP);
    return size.signum() == 0
        ? "<0.1%"
        : String.format(Locale.ROOT, "%s%,.1f%%", change.signum() < 0 ? "-" : "+", size);
  }

  private String write(@Nullable BigDecimal value, String plus) {
    if (value == null) {
      return "none";
    }
    BigDecimal shown = value.setScale(decimals, RoundingMode.HALF_UP);
    String sign = shown.signum() < 0 ? "-" : shown.signum() > 0 ? plus : "";
    return (shown.compareTo(value) == 0 ? "" : "~")
        + sign
        + String.format(Locale.ROOT, "%,." + decimals + "f", shown.abs());
  }
}
