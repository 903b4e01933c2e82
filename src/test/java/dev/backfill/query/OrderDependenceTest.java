package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.time.Grain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OrderDependenceTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      percentile_approx() | percentile_approx(amount, 0.5)
      collect_list()      | collect_list(amount)
      collect_set()       | sort_array(slice(collect_set(amount), 1, 2))
      first()             | first(amount)
      max_by()            | max_by(order_id, amount)
      aes_encrypt()       | aes_encrypt(string(day), '0123456789abcdef')
      a LIMIT without     | (SELECT since FROM countries LIMIT 1)
      """)
  void whatMayGiveOtherValuesOnTheSameRowsIsNamed(String name, String value) {
    Analysis analysis = Shop.analyse(grouped(value));
    assertThat(analysis.unstable()).singleElement().asString().startsWith(name);
    assertThat(analysis.warnings()).singleElement().asString().contains("a rerun", name);
  }

  @Test
  void theirRepeatableFormsAreNot() {
    assertThat(
            Shop.analyse(
                    grouped(
                        """
                        struct(percentile(amount, 0.5), sort_array(collect_list(amount)), size(collect_set(amount)),
                          first_value(sum(amount)) OVER (PARTITION BY day ORDER BY count(*)),
                          aes_encrypt(string(day), '0123456789abcdef', 'ECB'),
                          aes_encrypt(string(day), '0123456789abcdef', 'GCM', 'DEFAULT', unhex('000000000000000000000000')),
                          (SELECT since FROM countries ORDER BY country LIMIT 1))
                        """))
                .unstable())
        .isEmpty();
  }

  @Test
  void allowingThemEndsTheWarningButTheyAreStillKnown() {
    Analysis analysis =
        Shop.analyse(
            Shop.query(grouped("first(amount) + rand()")),
            new OutputShape("d", null, Grain.DAY, Shop.UTC, true));
    assertThat(analysis.warnings()).isEmpty();
    assertThat(String.join(" ", analysis.unstable())).contains("first()", "rand()");
  }

  private static String grouped(String value) {
    return "SELECT day d, " + value + " x FROM refunds GROUP BY day";
  }
}
