package dev.backfill.api;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * A figure in which a table's change is reported: a column's sum, or arithmetic over such sums. It
 * is worked out from the sums at every level, so a ratio is never added up.
 *
 * @param formula column names, {@code count(*)}, numbers, {@code + - * /} and brackets
 */
public record Measure(String name, String formula) {
  public static final Measure ROWS = new Measure("rows", "count(*)");

  private static final MathContext QUOTIENT = new MathContext(15, RoundingMode.HALF_EVEN);

  /** Throws {@link IllegalArgumentException} if the formula cannot be read. */
  public Measure {
    Formula.parse(formula);
  }

  public static Measure sumOf(String column) {
    return new Measure(column, sumIn(column));
  }

  /** The columns whose sums it needs. */
  public List<String> columns() {
    return Formula.parse(formula)
        .nodes()
        .filter(node -> node.kind() == Formula.Kind.NAME || node.kind() == Formula.Kind.SUM)
        .map(Formula::text)
        .distinct()
        .toList();
  }

  /** Whether it divides, so that its value is rounded to 15 digits. */
  public boolean isRatio() {
    return Formula.parse(formula)
        .nodes()
        .anyMatch(node -> node.kind() == Formula.Kind.OPERATOR && node.text().equals("/"));
  }

  /**
   * Absent where a column has rows but no sum, and where it would divide by zero. So is a ratio
   * whose one side would lack a row that the other has, because of a NaN or an infinity.
   */
  public Optional<BigDecimal> valueIn(Totals totals) {
    if (totals.notFinite().keySet().stream()
        .anyMatch(column -> isRatio() && columns().stream().anyMatch(column::equalsIgnoreCase))) {
      return Optional.empty();
    }
    return Formula.parse(formula)
        .fold(
            leaf ->
                switch (leaf.kind()) {
                  case NUMBER -> Optional.of(new BigDecimal(leaf.text()));
                  case ROWS -> Optional.of(BigDecimal.valueOf(totals.rows()));
                  default ->
                      totals.rows() == 0
                          ? Optional.of(BigDecimal.ZERO)
                          : totals.sums().entrySet().stream()
                              .filter(sum -> sum.getKey().equalsIgnoreCase(leaf.text()))
                              .map(Map.Entry::getValue)
                              .findFirst();
                },
            (operator, left, right) ->
                switch (operator) {
                  case "+" -> Optional.of(left.add(right));
                  case "-" -> Optional.of(left.subtract(right));
                  case "*" -> Optional.of(left.multiply(right));
                  default ->
                      right.signum() == 0
                          ? Optional.empty()
                          : Optional.of(left.divide(right, QUOTIENT));
                });
  }

  /** The same with each bare name of one of these measures replaced by that measure's formula. */
  public Measure after(List<Measure> earlier) {
    return new Measure(
        name,
        written(
            leaf ->
                earlier.stream()
                    .filter(
                        measure ->
                            leaf.kind() == Formula.Kind.NAME
                                && measure.name.equalsIgnoreCase(leaf.text()))
                    .map(Measure::formula)
                    .findFirst()
                    .orElse(sumIn(leaf.text())),
            ROWS.formula,
            "(%s / %s)"));
  }

  /** As Spark SQL, given the SQL of each column's sum and of the row count. */
  public String sql(UnaryOperator<String> sumOfColumn, String rows) {
    return written(leaf -> sumOfColumn.apply(leaf.text()), rows, "try_divide(%s, %s)");
  }

  private String written(Function<Formula, String> ofColumn, String rows, String division) {
    return Formula.parse(formula)
        .<String>fold(
            leaf ->
                Optional.of(
                    leaf.kind() == Formula.Kind.NUMBER
                        ? leaf.text()
                        : leaf.kind() == Formula.Kind.ROWS ? rows : ofColumn.apply(leaf)),
            (operator, left, right) ->
                Optional.of(
                    operator.equals("/")
                        ? String.format(Locale.ROOT, division, left, right)
                        : "(" + left + " " + operator + " " + right + ")"))
        .orElseThrow();
  }

  private static String sumIn(String column) {
    return "sum(`" + column.replace("`", "``") + "`)";
  }
}
