package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.time.Grain;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueryChangeTest {
  private static final String DAYS = "SELECT to_date(ts) d, ";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      sum(total) t FROM orders GROUP BY 1 | SUM(o.Total) AS T from Orders o GROUP BY to_date(ts) |
      id FROM (SELECT *, total * 2 x FROM orders) | id FROM (SELECT *, total * 3 y FROM orders) |
      transform(tags, x -> upper(x)) t FROM orders | transform(tags, tag -> UPPER(tag)) t FROM orders |
      nullif(total, 0) t FROM orders WHERE id BETWEEN 1 AND 5 | NULLIF(total, 0) t FROM orders o WHERE o.id between 1 and 5 |
      id, total FROM orders | total, id FROM orders |
      id, total * 2 t FROM orders | id, total * 3 t FROM orders | the formula of t changed
      id, total * 2.0 t FROM orders | id, total * 2.00 t FROM orders | the formula of t changed
      id, 'de' c FROM orders | id, 'DE' c FROM orders | the formula of c changed
      to_json(struct(id AS a)) j FROM orders | to_json(struct(id AS A)) j FROM orders | the formula of j changed
      id a, total b FROM orders | id b, total a FROM orders | the formula of b, a changed
      :partition p FROM orders | DATE '2024-01-15' p FROM orders | the formula of p changed
      zip_with(tags, tags, (x, y) -> x) t FROM orders | zip_with(tags, tags, (y, x) -> x) t FROM orders | the formula of t changed
      n FROM (SELECT *, count(*) OVER () n FROM orders) WHERE id > 1 | count(*) OVER () n FROM orders WHERE id > 1 | the formula of n changed
      id, total t FROM orders | id, total revenue, 1 one FROM orders | t is now called revenue; the column one is new
      id FROM orders WHERE total > 1 | id FROM orders WHERE total >= 1 | the query picks, joins or groups its rows in another way
      a FROM orders, VALUES ('x,y', 'z') t(a, b) | a FROM orders, VALUES ('x', 'y,z') t(a, b) | the query picks, joins or groups its rows in another way
      """)
  void aChangeIsToldFromARewording(String earlier, String later, String words) {
    QueryChange change = between(DAYS + earlier, DAYS + later).orElseThrow();
    assertThat(change.isNone()).isEqualTo(words == null);
    assertThat(change.inWords()).isEqualTo(words == null ? "" : words);
  }

  @Test
  void theSidesOfASelfJoinAreNotMixedUp() {
    String sql =
        "WITH o AS (SELECT * FROM orders) SELECT to_date(a.ts) d, %s.total FROM o a JOIN o b ON a.id < b.id";
    assertThat(between(sql.formatted("a"), sql.formatted("b")).orElseThrow().inWords())
        .isEqualTo("the formula of total changed");
  }

  @Test
  void nothingIsClaimedOfRandomValuesOrOfOtherInputs() {
    assertThat(between(DAYS + "rand(1) r FROM orders", DAYS + "RAND(1) r FROM orders")).isEmpty();
    assertThat(between(DAYS + "id FROM orders", DAYS + "id FROM orders, countries")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      orders JOIN countries USING (country) | true
      orders o LEFT JOIN (SELECT country code, region FROM countries) c ON o.country = c.code | true
      orders o, countries c WHERE c.country = o.country | true
      orders o RIGHT JOIN countries c ON o.country = c.country | false
      orders o JOIN countries c ON o.country <=> c.country | false
      orders o JOIN countries c ON upper(o.country) = c.country | false
      orders o JOIN countries c ON o.country COLLATE UTF8_LCASE = c.country | false
      orders JOIN (SELECT country, max(region) OVER () region FROM countries) USING (country) | false
      orders JOIN countries USING (country) WHERE total > (SELECT count(*) FROM countries) | false
      """)
  void aDimensionIsKeyedOnlyWhereItsOtherRowsCanHaveNoEffect(String from, boolean isKeyed) {
    InputUse use =
        Shop.analyse(DAYS + "region FROM " + from, "orders = partition").uses().get("countries");
    assertThat(use.columns()).containsExactlyInAnyOrder("country", "region");
    assertThat(use.join() != null).isEqualTo(isKeyed);
  }

  private static Optional<QueryChange> between(String earlier, String later) {
    return QueryChange.between(
        Shop.session(Shop.UTC), Shop.query(earlier), Shop.query(later), Shop.INPUTS, Grain.DAY);
  }
}
