package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.time.Grain;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LabellingTest {
  /** Its first day is followed by one whose clocks skip an hour. */
  private static final SpanScene BERLIN =
      new SpanScene(Grain.DAY, "Europe/Berlin", "2024-03-30T00:00");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      the unbounded window of refunds | refunds.before = all | SELECT :partition d, sum(amount) s FROM refunds
      the unbounded window of refunds | refunds.after = all | SELECT :partition d, sum(amount) s FROM refunds
      the window of refunds, which is longer than 200 days | refunds.before = 200d | SELECT :partition d, sum(amount) s FROM refunds
      a LIMIT without ORDER BY, which keeps any rows | | SELECT day d FROM refunds LIMIT 3
      a LIMIT or OFFSET without ORDER BY | | SELECT day d FROM refunds OFFSET 3
      a LIMIT or OFFSET without ORDER BY | | SELECT day d FROM refunds SORT BY amount LIMIT 3
      first(), which takes whichever row it meets | | SELECT :partition d, first(amount) a FROM refunds
      a window function that counts rows without an ORDER BY | | SELECT day d, sum(amount) OVER (ROWS 1 PRECEDING) s FROM refunds
      a window function that counts rows without an ORDER BY | | SELECT day d, row_number() OVER (ORDER BY 1) n FROM refunds
      NOT IN with a subquery | | SELECT day d FROM refunds WHERE amount NOT IN (SELECT max(amount) FROM refunds)
      a subquery in a join's condition | | SELECT day d FROM refunds LEFT JOIN countries ON amount > (SELECT avg(amount) FROM refunds)
      an IN, EXISTS or correlated subquery inside an aggregate, a window function or ORDER BY | | SELECT :partition d, count_if(amount IN (SELECT max(amount) FROM refunds)) n FROM refunds
      a correlated subquery that joins, or uses a parameter, after it has matched the outer row | | SELECT day d, (SELECT max(amount) + day(:partition) FROM refunds s WHERE s.order_id = r.order_id) m FROM refunds r
      a recursive CTE | | WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < day(:partition)) SELECT :partition d, i FROM n
      a parameter in a column that has no name | | SELECT day d, day(:partition) FROM refunds
      a parameter in a column that has no name | | SELECT day d, to_json(struct(*)) j FROM (SELECT day, day(:partition) FROM refunds)
      the parameter :partition, which Spark cannot label in this query | | SELECT * FROM VALUES (:partition) t(d)
      the parameter :partition, which Spark cannot label in this query | | SELECT day d FROM refunds ORDER BY amount LIMIT day(:partition)
      """)
  void namesWhatKeepsAQueryPerPartition(String obstacle, String reads, String sql) {
    assertThat(Shop.analyse(sql, reads == null ? "refunds.before = 0d" : reads).obstacle())
        .isEqualTo(obstacle);
  }

  @Test
  void aWindowOfTwoHundredPartitionsIsLabelled() {
    assertThat(
            Shop.analyse("SELECT :partition d, sum(amount) s FROM refunds", "refunds.before = 199d")
                .batching())
        .isEqualTo(new Batching.Labelled(false));
  }

  @Test
  void aParameterIsNotLabelledBesideALocalTimeWhereClocksChange() {
    String sql =
        "SELECT :partition d, order_id FROM parcels WHERE local >= :window_start AND local < :window_end";
    ZoneId berlin = ZoneId.of("Europe/Berlin");
    assertThat(
            Shop.analyse(
                    Shop.query(sql, berlin), new OutputShape("d", null, Grain.DAY, berlin, false))
                .obstacle())
        .isEqualTo("a parameter in a query that casts between TIMESTAMP and TIMESTAMP_NTZ");
    assertThat(Shop.analyse(sql).batching()).isEqualTo(new Batching.Labelled(true));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      true  | SELECT :partition d, count(*) k, sum(v) v FROM widened
      true  | SELECT :partition d, k, avg(v) v FROM ahead WHERE day BETWEEN :partition AND date_add(:partition, 1) AND v > 0 GROUP BY 1, 2
      true  | SELECT to_date(ts) d, count_if(a.v > 3) k, avg(CAST(a.v / 7 AS DECIMAL(12, 2))) v FROM widened a JOIN dim USING (k) GROUP BY 1
      true  | SELECT :partition d, max(k) FILTER (WHERE v > 7) k, sum(CAST(v AS DECIMAL(38, 2))) v FROM ahead WHERE day = :partition
      false | SELECT :partition d, count(*) k, avg(CAST(v / 7 AS DECIMAL(11, 2))) v FROM widened
      false | SELECT :partition d, count(*) k, try_sum(IF(v = 9, 9223372036854775807, v)) v FROM widened
      true  | SELECT :partition d, session_window.start k, count(*) v FROM widened GROUP BY session_window(ts, '9 hours'), k
      false | SELECT :partition d, count(DISTINCT k) k, sum(v) v FROM widened
      false | SELECT :partition d, count(*) k, sum(v) v FROM widened WHERE ts >= :window_start
      """)
  void aWidenedInputIsSummedBeforeItIsRepeatedWhereThatIsExact(boolean summedFirst, String sql) {
    Query query = BERLIN.query(sql);
    assertThat(
            CatalystNode.analysed(BERLIN.labelledFrame(query)).tree().stream()
                .anyMatch(node -> node.is("Alias") && node.text("name").endsWith("partial")))
        .isEqualTo(summedFirst);
    assertThat(BERLIN.labelled(query)).isNotEmpty().isEqualTo(BERLIN.perPartition(query));
  }

  @Test
  void anErrorThatQuotesAParameterIsStillAnError() {
    Query query =
        BERLIN.query(
            "SELECT :partition d, k, IF(v < 0, day, raise_error(concat('Bad: ', :partition))) v FROM dated");
    assertThatThrownBy(() -> BERLIN.labelled(query)).hasMessageContaining("Bad: 2024-0");
  }

  /** Shapes that {@link RandomQueries} does not write. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT :partition d, 3 k, count(*) v FROM dated GROUP BY 2",
        "SELECT :partition d, 3 x, count(*) v FROM dated GROUP BY x, k % 2",
        "SELECT :partition d, ':partition' k, count(*) v /* :window_end */ FROM dated",
        "SELECT : partition d, 1 k, 2 v",
        "FROM dated |> ORDER BY v, k |> LIMIT 2 |> SELECT :partition d, k, v",
        "SELECT :partition d, count(*) k, sum(v) v FROM dated LIMIT 100",
        "WITH t AS (SELECT count(*) n FROM dated) SELECT :partition d, a.n k, b.n v FROM t a, t b LIMIT 1",
        "WITH t AS (SELECT * FROM dated ORDER BY v, k LIMIT 3) SELECT :partition d, k, v FROM t LIMIT 5",
        "FROM dated |> ORDER BY v, k |> LIMIT 4 |> LIMIT 2 OFFSET 3 |> SELECT :partition d, k, v",
        "WITH m AS (SELECT day d, k, v value FROM dated) SELECT * FROM m WHERE value > (SELECT min(value) FROM m) EXCEPT SELECT * FROM m WHERE value > 5 + (SELECT min(value) FROM m)",
        "SELECT :partition d, k, v IN (SELECT v FROM dim) v FROM (SELECT * FROM dated ORDER BY v DESC, k LIMIT 2)",
        "SELECT :partition d, min(v) k, sum(DISTINCT v) + count(DISTINCT k) v FROM dated",
        "SELECT :partition d, median(v) k, nvl(stddev_pop(v) > 0, false) v FROM dated",
        "SELECT :partition d, to_json(sort_array(collect_list(v))) k, bool_and(v > 0) v FROM dated",
        "SELECT :partition d, nullif(k, 1) k, sum(v) BETWEEN 1 AND day(:partition) v FROM dated GROUP BY 2",
        "SELECT :partition d, `0` k, `1` v FROM (SELECT k, v FROM dated) PIVOT (sum(v) FOR k IN (0, 1))",
        "SELECT :partition d, name k, n v FROM dated UNPIVOT (n FOR name IN (k, v))",
        "SELECT :partition d, grouping_id() k, count(*) v FROM dated GROUP BY CUBE (k, v > 4)",
        "SELECT :partition d, window.start k, count(*) v FROM stamped GROUP BY window(ts, '12 hours', '6 hours')",
        "SELECT :partition d, session_window.start k, count(*) v FROM stamped GROUP BY session_window(ts, '3 hours'), k",
        "SELECT :partition d, k, aggregate(array(v, 1), 0, (a, x) -> a + x * day(:partition)) v FROM dated",
        "SELECT :partition d, k, e v FROM dated LATERAL VIEW OUTER explode(filter(array(v), x -> x > day(:partition))) AS e",
        "SELECT /*+ BROADCAST(b), COALESCE(1) */ :partition d, k, a.v * b.v v FROM dated a FULL JOIN stamped b USING (k)",
        "SELECT :partition d, v > (SELECT avg(v) FROM dated) k, count(*) v FROM dated GROUP BY 2",
        "SELECT :partition d, k, v FROM dated ORDER BY abs(v - (SELECT avg(v) FROM dated)), k, v LIMIT 2",
        "SELECT :partition d, k, sum(v) v FROM stamped r GROUP BY k HAVING k IN (SELECT k FROM dated)",
        "WITH RECURSIVE n AS (SELECT 0 k UNION ALL SELECT k + 1 FROM n WHERE k < 2) SELECT :partition d, k, v FROM n LEFT JOIN dated USING (k)",
        "SELECT :partition d, k, (SELECT v FROM widened s WHERE s.k = r.k ORDER BY ts DESC LIMIT 1) v FROM dated r",
        "SELECT :partition d, k, v FROM dim WHERE EXISTS (SELECT count(*) FROM dated)",
        "SELECT :partition d, k, v FROM dated WHERE k IN (SELECT k FROM dim WHERE v > (SELECT min(v) FROM stamped))",
        "WITH t AS (SELECT count(*) n FROM dated) SELECT :partition d, a.n k, (SELECT n FROM t) + b.n v FROM t a, t b"
      })
  void givesWhatEachPartitionGivesAlone(String sql) {
    Query query = BERLIN.query(sql);
    assertThat(BERLIN.batching(query)).containsInstanceOf(Batching.Labelled.class);
    assertThat(BERLIN.labelled(query)).isNotEmpty().isEqualTo(BERLIN.perPartition(query));
  }
}
