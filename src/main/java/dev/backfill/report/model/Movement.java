package dev.backfill.report.model;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * A measure before and after. A side is absent where there are rows but no sum, as for a column
 * that is new, and where a ratio would divide by zero.
 */
public record Movement(@Nullable BigDecimal before, @Nullable BigDecimal after) {
  public static Movement of(Measure measure, Impact impact) {
    return new Movement(
        measure.valueIn(impact.before()).orElse(null),
        measure.valueIn(impact.after()).orElse(null));
  }

  public BigDecimal beforeOrZero() {
    return requireNonNullElse(before, BigDecimal.ZERO);
  }

  public BigDecimal afterOrZero() {
    return requireNonNullElse(after, BigDecimal.ZERO);
  }

  public BigDecimal change() {
    return afterOrZero().subtract(beforeOrZero());
  }

  public boolean moved() {
    return change().signum() != 0;
  }
}
