package dev.backfill.check;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.BackfillException;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowDiff;
import dev.backfill.time.Sql;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;

/** Each of these columns holds only its listed values, or NULL. */
record AcceptedValues(Map<String, List<String>> byColumn) implements Check {
  @Override
  public String name() {
    return "accepted-values";
  }

  @Override
  public boolean isSet() {
    return !byColumn.isEmpty();
  }

  @Override
  public void validate(Layout layout) {
    byColumn.forEach((column, values) -> isAccepted(layout, column, values));
  }

  @Override
  public void run(CheckRun run) {
    byColumn.forEach(
        (column, values) -> {
          String listed = StringUtils.abbreviate(String.join(", ", values), 200);
          run.failRows(
              name(),
              "other values of " + column + " than " + listed,
              run.rows()
                  .where(functions.not(isAccepted(run.layout(), column, values)))
                  .select(col(Layout.PARTITION), col(Sql.name(column)))
                  .distinct());
        });
  }

  /** NULL for a NULL, which is for {@code not-null} to judge. Numbers are compared as numbers. */
  private Column isAccepted(Layout layout, String column, List<String> values) {
    DataType type = layout.requireField(column, keyIn(layout)).dataType();
    Column value = col(Sql.name(column));
    if (type instanceof NumericType) {
      return value.isin(
          values.stream()
              .map(text -> number(layout, column, text))
              .map(number -> RowDiff.isFloating(type) ? lit(number).cast(type) : number)
              .toArray());
    }
    return type.equals(DataTypes.BooleanType)
        ? value
            .cast("string")
            .isin(values.stream().map(text -> text.toLowerCase(Locale.ROOT)).toArray())
        : value.cast("string").isin(values.toArray());
  }

  private BigDecimal number(Layout layout, String column, String text) {
    try {
      return new BigDecimal(text);
    } catch (NumberFormatException e) {
      throw BackfillException.refused(
          "Cannot use " + keyIn(layout) + ".",
          "%s is a number, and '%s' is none.".formatted(column, text),
          "list numbers.",
          e);
    }
  }
}
