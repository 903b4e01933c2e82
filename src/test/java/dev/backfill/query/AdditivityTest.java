package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.spark.PinnedSession;
import dev.backfill.testing.Queries;
import dev.backfill.testing.SharedSpark;
import dev.backfill.time.Grain;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdditivityTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      SELECT sum(a) AS s, count(*) AS n, round(avg(a), 2) AS mean, min(a) AS least, max(a) AS most FROM t | least mean most
      SELECT sum(a) / count(*) AS ratio, sum(a) / 100 AS euros, sum(a / b) AS converted, try_divide(sum(a), sum(b)) AS rate FROM t | rate ratio
      SELECT b, sum(a) - sum(b) AS margin, CASE WHEN avg(a) > 0 THEN sum(a) END AS gated FROM t GROUP BY b HAVING count(*) > 0 | b
      WITH x AS (SELECT avg(a) AS mean, sum(a) AS s FROM t) SELECT mean AS one, s AS two FROM x UNION ALL SELECT 0, 0 | one
      SELECT count(DISTINCT a) AS users, sum(DISTINCT a) AS once, count(a) AS n FROM t | once users
      SELECT b, sum(a) AS s FROM t GROUP BY ROLLUP (b) | b s
      SELECT sum(v) AS s FROM t UNPIVOT (v FOR name IN (a, b)) | ~~
      SELECT sum(top) AS s FROM (SELECT max(a) AS top FROM t GROUP BY b) | ~~
      SELECT a, a * b AS worth, rank() OVER (ORDER BY a) AS place, a / sum(a) OVER () AS share FROM t | place share
      """)
  void onlyWhatIsWorthAddingUpIsAMeasureByDefault(String sql, String unsummable) {
    Analysis analysis =
        Queries.ofSql(
                PinnedSession.from(SharedSpark.session(), ZoneOffset.UTC),
                "x",
                sql,
                "x.sql",
                1,
                Map.of())
            .analyse(
                List.of(new InputShape("t", StructType.fromDDL("a INT, b INT"), null, false)),
                new OutputShape("", null, Grain.NONE, ZoneOffset.UTC, false));

    assertThat(String.join(" ", new TreeSet<>(analysis.unsummable()))).isEqualTo(unsummable);
  }

  @Test
  void aSumOverEarlierPartitionsIsNoneEither() {
    String sql = "SELECT :partition d, sum(amount) s FROM refunds";

    assertThat(Shop.analyse(sql, "refunds.before = 1d").unsummable()).contains("s");
    assertThat(Shop.analyse(sql).unsummable()).doesNotContain("s");
  }
}
