package dev.backfill.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Impact;
import dev.backfill.api.Totals;
import java.math.BigDecimal;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MaxChangeTest {
  @ParameterizedTest
  @CsvSource({
    "100, 120, false",
    "100, 120.01, true",
    "100, 79, true",
    "-100, -85, false",
    "0, 0, false",
    "0, 0.01, true",
    ", 500, false",
    "100, , true"
  })
  void aFifthIsTheLimitFromAnyOldSumAndAnAbsentOneSetsNone(
      BigDecimal before, BigDecimal after, boolean breached) {
    assertThat(
            MaxChange.breach(
                    "total", new BigDecimal("0.2"), new Impact(totals(before), totals(after)))
                .isPresent())
        .isEqualTo(breached);
  }

  private static Totals totals(BigDecimal sum) {
    return sum == null ? Totals.NONE : new Totals(1, Map.of("total", sum));
  }

  @Test
  void aNaNIsTooFarHoweverLittleItTakesFromTheSum() {
    Totals old = new Totals(2, Map.of("total", BigDecimal.TEN));

    assertThat(
            MaxChange.breach(
                "total",
                BigDecimal.ONE,
                new Impact(old, new Totals(2, old.sums(), Map.of("total", 1L)))))
        .isPresent();
  }
}
