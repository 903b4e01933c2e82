package dev.backfill.report;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Impact;
import dev.backfill.api.Totals;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * Something that is added up over a partition: its rows, or a numeric column.
 *
 * @param column absent for the row count
 */
record Measure(@Nullable String column) {
  static final Measure ROWS = new Measure(null);

  String name() {
    return requireNonNullElse(column, "rows");
  }

  Movement in(Impact impact) {
    return new Movement(in(impact.before()), in(impact.after()));
  }

  private @Nullable BigDecimal in(Totals totals) {
    return column == null || totals.rows() == 0
        ? BigDecimal.valueOf(totals.rows())
        : totals.sums().get(column);
  }
}
