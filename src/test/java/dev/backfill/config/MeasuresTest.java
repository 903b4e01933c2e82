package dev.backfill.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Measure;
import dev.backfill.api.Totals;
import dev.backfill.testing.Models;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MeasuresTest {
  private static final Totals SUMS =
      new Totals(
          4,
          Map.of(
              "revenue",
              new BigDecimal("100.10"),
              "cost",
              new BigDecimal("40.05"),
              "none",
              BigDecimal.ZERO,
              "odd name",
              BigDecimal.TEN));

  private static List<Measure> measures(String block) {
    return Models.pipeline(
            "tables.t { path = t, partition-column = d, sql = x, measures { " + block + " } }")
        .tables()
        .get("t")
        .figures()
        .measures();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      revenue - cost                   | 60.05
      revenue - cost * 2               | 20.00
      (Revenue - cost) * -2            | -120.10
      sum(revenue) / count(*)          | 25.025
      100 * margin / revenue           | 59.99000999001
      revenue / `odd name` / .5        | 20.02
      revenue / none                   |
      revenue + added_later            |
      """)
  void aFormulaIsWorkedOutFromSums(String formula, BigDecimal value) {
    Measure measure = measures("margin = \"revenue - cost\", m = \"" + formula + "\"").get(1);

    assertThat(measure.valueIn(SUMS).map(BigDecimal::stripTrailingZeros))
        .isEqualTo(Optional.ofNullable(value).map(BigDecimal::stripTrailingZeros));
  }

  @Test
  void measuresKeepTheirOrderOnOneLine() {
    assertThat(measures("total = sum, orders = SUM, average = \"total / orders\""))
        .map(Measure::name)
        .containsExactly("total", "orders", "average");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      avg          | avg cannot be worked out from sums
      max(revenue) | max() cannot be worked out from sums
      revenue /    | it ends too soon
      (a + b       | it ends too soon
      a; DROP      | ; is out of place
      """)
  void whatIsNoArithmeticOverSumsIsRefused(String formula, String cause) {
    assertThatThrownBy(() -> measures("m = \"" + formula + "\""))
        .hasMessageContaining("tables.t.measures.m must be sum")
        .hasMessageContaining(cause);
  }
}
