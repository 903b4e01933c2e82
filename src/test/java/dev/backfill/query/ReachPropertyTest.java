package dev.backfill.query;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.BackfillException;
import dev.backfill.spark.Background;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Skipping is a claim that the rows would be the same. Each case rewrites a random query and edits
 * its inputs, keeps only what the analysis says cannot matter, and computes both sides.
 */
class ReachPropertyTest {
  private static final List<SpanScene> SCENES = SpanScene.all(false);

  /** Patterns with their replacements. These only reword. */
  private static final List<List<String>> REWORDINGS =
      List.of(
          List.of("\\bsum\\(", "SUM ("),
          List.of("\\ba\\b", "lhs"),
          List.of("\\bb\\b", "Other"),
          List.of("cte(\\d)", "step_$1"),
          List.of("\\bk\\b", "K"),
          List.of(" FROM ", " -- why\n  from "),
          List.of("\\br\\b", "outer_rows"),
          List.of(" v\\b", " `v`"));

  /** Each of these is made in one place, where it may or may not matter. */
  private static final List<List<String>> EDITS =
      List.of(
          List.of("\\b[1-7]\\b", "2"),
          List.of("\\ba\\.", "b."),
          List.of("\\bb\\.", "a."),
          List.of("\\br\\.", "s."),
          List.of("\\bs\\.", "r."),
          List.of("\\bk\\b", "v"),
          List.of("\\bv\\b", "k"),
          List.of("\\bv\\b", "v + 1 v"),
          List.of("max\\(", "min("),
          List.of("sum\\(", "max("),
          List.of("LEFT|RIGHT|FULL|SEMI", "INNER"),
          List.of("INNER|ANTI", "LEFT"),
          List.of(" = ", " <=> "),
          List.of(" > ", " >= "),
          List.of(" < ", " <= "),
          List.of("DISTINCT | ALL| DESC|NOT | NULLS LAST| FILTER \\(WHERE k > 0\\)", " "),
          List.of(":window_start", ":window_end"),
          List.of(" AND ", " OR "),
          List.of("UNION", "EXCEPT"),
          List.of("ROLLUP", "CUBE"),
          List.of("explode", "explode_outer"),
          List.of("PARTITION BY k", "PARTITION BY v"),
          List.of("FROM stamped|FROM dim", "$0 WHERE v > 1"));

  private static final List<String> WITH_DIMENSION =
      List.of(
          "SELECT a.d, a.k, b.v FROM (%s) a LEFT JOIN dim b USING (k)",
          "SELECT a.d, b.k, b.v FROM (%s) a, (SELECT k id, v + 1 v, k FROM dim WHERE v > 0) b WHERE CAST(a.v AS BIGINT) = b.id",
          "SELECT a.d, b.k, a.v FROM (%s) a JOIN dim b ON a.k = b.k AND a.v = b.v",
          "SELECT a.d, a.k, b.v FROM (%s) a JOIN (SELECT k, count(*) OVER () v FROM dim) b ON a.k = b.k",
          "SELECT a.d, a.k, b.v FROM (%s) a JOIN (SELECT * FROM dim ORDER BY v, k, d LIMIT 5) b ON a.k = b.k",
          "SELECT a.d, a.k, b.v FROM (%s) a JOIN dim b ON a.k + 5 = b.k OR a.v = b.v",
          "SELECT a.d, a.k, b.v FROM (SELECT d, k + 5 k FROM (%s)) a JOIN dim b ON a.k = b.k",
          "SELECT a.d, a.k, b.v FROM (%s) a JOIN dim b ON a.k = b.k WHERE b.v < (SELECT count(*) / 5 FROM dim)",
          "SELECT * FROM (%s) a ANTI JOIN dim b ON a.v = b.v",
          "SELECT * FROM (%s) r WHERE NOT EXISTS (SELECT 1 FROM dim s WHERE s.k = r.v)",
          "SELECT b.* FROM dim b ANTI JOIN (%s) a ON a.k = b.k");

  @Test
  @Tag("slow")
  void whatIsSkippedEqualsItsRecomputation() {
    Map<String, Long> claims = check(0, 30);
    assertThat(claims).containsKeys("reworded", "another query", "unread columns", "other keys");
  }

  /** {@code -Dqueries=10000} searches further, and {@code -DfirstSeed} elsewhere. */
  @Test
  @Tag("long")
  void soItDoesInManyMore() {
    int count = Integer.getInteger("queries", 300);
    Map<String, Long> claims = check(Integer.getInteger("firstSeed", 30), count);
    System.out.println(claims);
    assertThat(
            Stream.of(
                "reworded",
                "another query",
                "edited without effect",
                "some columns kept",
                "unread columns",
                "other keys"))
        .allSatisfy(
            claim ->
                assertThat(claims.get(claim))
                    .as("%s in %s", claim, claims)
                    .isGreaterThan(count / 100));
  }

  @Test
  @Tag("long")
  void theSameEditsOfInputsShowWhenTheyAreNotHeldBack() {
    assertThat(
            IntStream.range(0, 40)
                .filter(
                    seed -> {
                      try {
                        new Case(seed, false).check();
                        return false;
                      } catch (AssertionError e) {
                        return true;
                      }
                    })
                .count())
        .isGreaterThan(10);
  }

  private static Map<String, Long> check(int firstSeed, int count) {
    Map<String, Long> claims = new ConcurrentSkipListMap<>();
    Background.forEach(
        IntStream.range(firstSeed, firstSeed + count).boxed().toList(),
        2,
        seed -> {
          try {
            new Case(seed, true).check().forEach(claim -> claims.merge(claim, 1L, Long::sum));
          } catch (RuntimeException | AssertionError e) {
            // A long run goes on, and shows each failure as it comes.
            System.out.println("Seed " + seed + ": " + e);
            throw new AssertionError("Seed " + seed, e);
          }
          if (seed % 500 == 0) {
            System.out.println("At seed " + seed + ": " + claims);
          }
        });
    return claims;
  }

  private static final class Case {
    private final Random random;
    private final SpanScene scene;
    private final Partition partition;
    private final String sql;
    private final boolean heedsAnalysis;
    private final Set<String> claims = new TreeSet<>();

    Case(int seed, boolean heedsAnalysis) {
      this.heedsAnalysis = heedsAnalysis;
      this.random = new Random(new SplittableRandom(seed).nextLong());
      this.scene = SCENES.get(seed % SCENES.size());
      this.partition = scene.partition(random.nextInt(2));
      String generated = RandomQueries.generate(seed, scene.grain());
      this.sql =
          "SELECT %s FROM (%s)"
              .formatted(
                  any(List.of("d, k, v", "d, k, v", "d, k", "d, v")),
                  random.nextInt(3) == 0 ? any(WITH_DIMENSION).formatted(generated) : generated);
    }

    Set<String> check() {
      Query query = scene.query(sql);
      Map<String, InputUse> uses = scene.uses(query);
      Map<String, Dataset<Row>> inputs =
          query.reads().stream().collect(toMap(name -> name, name -> scene.cut(name, partition)));
      Map<String, Dataset<Row>> edited = new TreeMap<>(inputs);
      edited.replaceAll((name, rows) -> edit(rows, uses.get(name), inputs));

      String reworded = sql;
      for (int i = 0; i < 3; i++) {
        List<String> rule = any(REWORDINGS);
        reworded = reworded.replaceAll(rule.get(0), rule.get(1));
      }
      boolean isEdited = random.nextInt(3) > 0;
      String other = isEdited ? editOnce(sql) : reworded;
      QueryChange change = changeTo(query, other);
      assertThat(isEdited || (change != null && change.isNone()))
          .as("a rewording is recognised:%n%s%n%s", sql, other)
          .isTrue();
      boolean hasClaim = change != null && !change.formerNames().isEmpty();
      claims.add(
          !hasClaim
              ? "another query"
              : !isEdited
                  ? "reworded"
                  : change.isNone() ? "edited without effect" : "some columns kept");

      Dataset<Row> original = query.evaluate(inputs, partition);
      List<Row> before;
      try {
        before = original.collectAsList();
      } catch (NoSuchElementException e) {
        // Spark's optimiser trips over a correlated subquery that it moves into a UNION.
        assertThat(e).hasMessageContaining("key not found");
        return Set.of("failed in Spark");
      }
      List<String> names =
          hasClaim
              ? List.copyOf(new TreeSet<>(change.formerNames().keySet()))
              : List.of(original.columns());
      Dataset<Row> after = (hasClaim ? scene.query(other) : query).evaluate(edited, partition);
      assertThat(
              cells(
                  after
                      .selectExpr(
                          names.stream()
                              .map(name -> Sql.name(name) + " AS " + Sql.name(name))
                              .toArray(String[]::new))
                      .collectAsList(),
                  names))
          .as("%s in %s:%n%s%n%s%n%s", partition, scene, sql, other, uses)
          .isEqualTo(
              cells(
                  before,
                  names.stream()
                      .map(name -> hasClaim ? change.formerNames().get(name) : name)
                      .toList()));
      return claims;
    }

    private QueryChange changeTo(Query query, String other) {
      try {
        return QueryChange.between(
                scene.spark(), query, scene.query(other), scene.shapesOf(query), scene.grain())
            .orElse(null);
      } catch (BackfillException e) {
        return null;
      }
    }

    private String editOnce(String text) {
      while (true) {
        List<String> rule = any(EDITS);
        List<MatchResult> places = Pattern.compile(rule.get(0)).matcher(text).results().toList();
        if (!places.isEmpty()) {
          MatchResult place = any(places);
          return text.substring(0, place.start())
              + rule.get(1).replace("$0", place.group())
              + text.substring(place.end());
        }
      }
    }

    /**
     * With other values in the columns that do not count, and other rows under the keys that do
     * not.
     */
    private Dataset<Row> edit(Dataset<Row> frame, InputUse use, Map<String, Dataset<Row>> inputs) {
      if (use == null) {
        return frame;
      }
      List<Row> rows = new ArrayList<>(scene.rowsOf(frame));
      InputUse.Join join = use.join();
      if (join != null) {
        claims.add("other keys");
        Set<List<Object>> held =
            scene.rowsOf(inputs.get(join.facts())).stream()
                .map(row -> keyOf(row, inputs.get(join.facts()), join, InputUse.Key::factsColumn))
                .collect(toSet());
        Predicate<Row> isFree =
            row -> !heedsAnalysis || !held.contains(keyOf(row, frame, join, InputUse.Key::column));
        rows.removeIf(row -> isFree.test(row) && random.nextBoolean());
        Stream.generate(
                () ->
                    RowFactory.create(
                        partition.start().toInstant(), random.nextInt(10), random.nextInt(14)))
            .limit(12)
            .filter(isFree)
            .forEach(rows::add);
      }
      for (String column : List.of("k", "v")) {
        if (!heedsAnalysis || !use.columns().contains(column)) {
          claims.add("unread columns");
          int at = frame.schema().fieldIndex(column);
          rows.replaceAll(
              row ->
                  RowFactory.create(
                      IntStream.range(0, row.size())
                          .mapToObj(
                              i ->
                                  i != at
                                      ? row.get(i)
                                      : random.nextInt(6) == 0 ? null : random.nextInt(10))
                          .toArray()));
        }
      }
      return scene.spark().createDataFrame(rows, frame.schema()).coalesce(1);
    }

    private static List<Object> keyOf(
        Row row, Dataset<Row> frame, InputUse.Join join, Function<InputUse.Key, String> column) {
      return join.keys().stream()
          .map(
              key -> row.get(frame.schema().fieldIndex(column.apply(key).toLowerCase(Locale.ROOT))))
          .toList();
    }

    private static List<String> cells(List<Row> rows, List<String> names) {
      return rows.stream()
          .map(
              row ->
                  names.stream()
                      .map(name -> String.valueOf(row.<Object>getAs(name)))
                      .collect(joining(" ")))
          .sorted()
          .toList();
    }

    private <T> T any(List<T> choices) {
      return choices.get(random.nextInt(choices.size()));
    }
  }
}
