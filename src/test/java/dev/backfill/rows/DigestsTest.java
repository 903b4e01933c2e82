package dev.backfill.rows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.ledger.Digest;
import dev.backfill.testing.SharedSpark;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DigestsTest {
  @TempDir Path folder;

  @Test
  void valuesThatAQueryCanTellApartHaveDifferentDigests() {
    String text = "CAST('2024-01-01' AS VARIANT)";
    String date = "CAST(DATE '2024-01-01' AS VARIANT)";
    for (List<String> values :
        List.of(
            List.of(
                text,
                date,
                "CAST(1.5 AS VARIANT)",
                "CAST(1.5D AS VARIANT)",
                "parse_json('null')",
                "NULL",
                "to_variant_object(array(%s, %s))".formatted(text, date),
                "to_variant_object(array(%s, %s))".formatted(date, text)),
            Stream.of(text, date, "parse_json('null')", "NULL")
                .map(value -> "named_struct('a', map('k', array(" + value + ")))")
                .toList(),
            List.of("0D", "double('-0.0')", "NULL"),
            List.of(
                "map(named_struct('a', 1, 'b', int(NULL)), 1)",
                "map(named_struct('a', int(NULL), 'b', 1), 1)",
                "map(named_struct('a', 1, 'b', int(NULL)), 2)",
                "map()",
                "NULL"))) {
      assertThat(digestsOf(rows(values)))
          .as("%s", values)
          .hasSameSizeAs(values)
          .doesNotHaveDuplicates();
    }
  }

  @Test
  void everyKindOfMapKeyKeepsItsDigestThroughAFile() {
    Dataset<Row> rows =
        rows(
            List.of(
                "named_struct('s', map(named_struct('a', 1), 'x'), 'a', array(map(array(1), 2)), 'b', map(X'01', parse_json('[1]')))"));
    rows.write().parquet(folder + "/rows");
    assertThat(digestsOf(SharedSpark.session().read().parquet(folder + "/rows")))
        .isEqualTo(digestsOf(rows));
  }

  @Test
  void aDigestThatTheFirstReleaseStoredStillMatches() {
    Dataset<Row> rows =
        rows(List.of("named_struct('v', CAST(DATE '2024-01-01' AS VARIANT), 'm', map('k', 1.5D))"));
    long released =
        rows.selectExpr(
                "xxhash64('v', to_json(v, map('timeZone', 'UTC', 'ignoreNullFields', 'true')))")
            .first()
            .getLong(0);
    assertThat(digestsOf(rows).get(0))
        .matches(new Digest(1, released)::matches)
        .matches(digest -> !digest.matches(new Digest(1, released + 1)));
  }

  @Test
  void equalityIsATrueOneThoughAnOlderRecordMatchesAnyDetail() {
    List<Digest> digests = List.of(new Digest(1, 1, 5L), new Digest(1, 1), new Digest(1, 1, 6L));

    assertThat(new HashSet<>(digests)).hasSize(3);
    assertThat(digests).allMatch(new Digest(1, 1)::matches);
    assertThat(digests.get(0).matches(digests.get(2))).isFalse();
  }

  private static Dataset<Row> rows(List<String> values) {
    return SharedSpark.session()
        .sql("SELECT posexplode(array(%s)) AS (id, v)".formatted(String.join(", ", values)));
  }

  private static List<Digest> digestsOf(Dataset<Row> rows) {
    return rows
        .groupBy("id")
        .agg(Digests.ofGroup(rows.drop("id").schema()))
        .collectAsList()
        .stream()
        .map(row -> Digests.read(row.getStruct(1)))
        .toList();
  }
}
