package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Status;
import dev.backfill.testing.Queries;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SqlQueryTest {
  private static final SparkSession SPARK = Shop.session(Shop.UTC);
  private static final Partition DAY =
      Partition.containing(Instant.parse("2024-03-05T10:00:00Z"), Grain.DAY, Shop.UTC);
  private static final OutputShape ALLOWING = new OutputShape("d", null, Grain.DAY, Shop.UTC, true);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "now()",
        "current_date",
        "CURRENT_TIMESTAMP",
        "curdate()",
        "localtimestamp()",
        "unix_timestamp()",
        "DATE 'today'",
        "timestamp'now'",
        "CAST('yesterday' AS DATE)",
        "to_date('today')",
        "date('Tomorrow')",
        "day < 'today'",
        "TIMESTAMP '10:30:00'",
        "(SELECT max(t) FROM VALUES (now()) v(t))",
        "(SELECT max(t) FROM VALUES (current_date) v(t))",
        "(SELECT max(since) FROM countries WHERE since < current_date)"
      })
  void refusesTheClockAndNamesTheParameters(String expression) {
    String sql = "SELECT day d,\n" + expression + " AS x FROM refunds";
    assertRefused(sql, "a different answer each time", ":partition", "allow-nondeterministic");
    assertThat(Shop.analyse(Shop.query(sql), ALLOWING).obstacle()).isNotNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rand()",
        "1 + randn(7)",
        "uuid()",
        "shuffle(array(1, 2))",
        "monotonically_increasing_id()",
        "(SELECT count(*) FROM countries TABLESAMPLE (10 PERCENT))"
      })
  void refusesRandomnessAndNamesAHash(String expression) {
    assertRefused(
        "SELECT day d,\n" + expression + " AS x FROM refunds",
        "a different answer each time",
        "xxhash64",
        "sql/revenue.sql");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'now()' /* rand() */",
        "unix_timestamp(day)",
        "CAST(amount AS STRING) = 'today'",
        "DATE '2024-01-01'",
        "aggregate(array(1), 0, (a, b) -> a + b)",
        "CAST(concat(day, ' 10:30:00') AS TIMESTAMP)",
        "CASE WHEN amount > 0 THEN day ELSE DATE '2024-01-01' END",
        "(SELECT max(current_date) FROM (SELECT 1 `current_date`))"
      })
  void acceptsWhatOnlyLooksLikeTheClock(String expression) {
    assertThat(Shop.analyse("SELECT day d, " + expression + " AS x FROM refunds").obstacle())
        .isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "-- nothing yet",
        "DROP TABLE orders",
        "SET spark.sql.ansi.enabled = false",
        "EXPLAIN SELECT 1",
        "SELECT 1; SELECT 2",
        "WITH x AS (SELECT 1) INSERT INTO orders SELECT * FROM x",
        "WITH x AS (SELECT 1) DELETE FROM orders",
        "FROM orders INSERT INTO a SELECT * INSERT INTO b SELECT *",
        "SELECT TRANSFORM (id) USING 'cat' FROM orders"
      })
  void refusesAnythingButOneQuery(String sql) {
    assertRefused(sql, "is not a single query");
  }

  @Test
  void aRefusedWriteDoesNotRun(@TempDir Path folder) {
    Path out = folder.resolve("out");
    assertRefused(
        "WITH x AS (SELECT 1 n) INSERT OVERWRITE DIRECTORY "
            + Sql.text(out.toString())
            + " USING parquet SELECT * FROM x",
        "writes to a table or a folder");
    assertThat(out).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "payments",
        "default.orders",
        "parquet.`orders`",
        "IDENTIFIER(:country)",
        "refunds WHERE amount IN (SELECT n FROM payments)"
      })
  void refusesARelationThatIsNotDeclared(String from) {
    assertRefused("SELECT :partition d\nFROM " + from, "does not declare", "sql/revenue.sql:2");
  }

  @Test
  void readsNamesInputsButNotCtes() {
    assertThat(
            Shop.query(
                    """
        WITH orders AS (SELECT * FROM Orders), later AS (SELECT * FROM orders)
        SELECT * FROM later JOIN `refunds` WHERE EXISTS (WITH c AS (SELECT * FROM countries) SELECT 1 FROM c)
        """)
                .reads())
        .containsExactlyInAnyOrder("orders", "refunds", "countries");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      SELECT day d, :vta x FROM refunds                                 | :vta is not defined
      WITH x AS (SELECT (SELECT :vta) x) SELECT day d FROM refunds      | :vat, :window_end
      SELECT day d, ? x FROM refunds                                    | ? is not defined
      SELECT day d, '${vat}' x FROM refunds                             | write it as :name
      SELECT day d, ${vat} x FROM refunds                               | write it as :name
      SELECT day, amount FROM refunds                                   | does not return its partition column d
      SELECT day d, amount a, order_id A FROM refunds                   | appears more than once
      SELECT day d, array(NULL) x FROM refunds                          | CAST(NULL AS STRING)
      SELECT amount d FROM refunds                                      | set partition-format
      """)
  void saysWhatIsWrongWithParametersAndColumns(String sql, String message) {
    assertRefused(sql, message);
  }

  @Test
  void refusesAVarThatHidesABuiltInParameter() {
    assertThatThrownBy(
            () ->
                Queries.ofSql(
                    SPARK, "revenue", "SELECT :partition d", "a.sql", 1, Map.of("partition", "x")))
        .hasMessageContaining("Rename the var");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"amuont", "amount +* 2", "summ(amount)", "amount + array(1)", ":vat * amuont"})
  void anErrorPointsAtTheLineInTheUsersFile(String mistake) {
    String sql =
        "\uFEFF-- daily refunds\r\nSELECT day d,\r\n  " + mistake + " AS x\r\nFROM refunds";
    assertThatThrownBy(
            () ->
                Shop.analyse(
                    Queries.ofSql(SPARK, "revenue", sql, "pipeline.conf", 40, Shop.VARS),
                    Shop.daily()))
        .isInstanceOf(BackfillException.class)
        .hasMessageContainingAll(
            "The query of revenue is not valid", "at pipeline.conf:42: " + mistake + " AS x")
        .hasMessageNotContaining("LocalRelation");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT 'a;b' x, 1 n;",
        "\uFEFFSELECT 'a;b' x, 1 n",
        "select 'a;b' x,\r\n\t1 n ;\r\n;\r\n",
        "-- it's here; really\nSELECT 'a;b' x, /* a /* nested */ note */ 1 n; -- done",
        "SELECT\u00a0'a;b' x,\u00a01 n"
      })
  void aFileAsPeopleSaveItGivesTheSameRowsAndFingerprint(String sql) {
    Query query = Shop.query(sql);
    assertThat(query.evaluate(Map.of(), DAY).collectAsList())
        .containsExactly(RowFactory.create("a;b", 1));
    assertThat(query.fingerprint()).isEqualTo(Shop.query("SELECT 'a;b' x, 1 n").fingerprint());
  }

  @Test
  void aNoBreakSpaceInsideAStringStays() {
    assertThat(Shop.query("SELECT 'a\u00a0b'").evaluate(Map.of(), DAY).first().getString(0))
        .isEqualTo("a\u00a0b");
  }

  @Test
  void theFingerprintSeesEveryLiteralAndName() {
    assertThat(
            Stream.of(
                    "'a b' x",
                    "'a  b' x",
                    "'A b' x",
                    "'a b' X",
                    "'a b -- c' x",
                    "'a b /* c */' x",
                    "'a\\' -- b' x",
                    "'a\\' -- c' x",
                    "1.0 x",
                    "1.00 x",
                    "1 d",
                    "1d",
                    "1 `a b`",
                    "1 `a  b`")
                .map(column -> Shop.query("SELECT " + column).fingerprint()))
        .doesNotHaveDuplicates();
  }

  @Test
  void theFingerprintSeesOnlyTheVarsThatTheQueryUses() {
    Function<Map<String, Object>, String> with =
        vars -> Queries.ofSql(SPARK, "revenue", "SELECT :a -- :b", "a.sql", 1, vars).fingerprint();
    assertThat(with.apply(Map.of("a", 1, "b", 1)))
        .isEqualTo(with.apply(Map.of("a", 1, "b", 2)))
        .isNotEqualTo(with.apply(Map.of("a", 2, "b", 1)))
        .isNotEqualTo(with.apply(Map.of("a", "1", "b", 1)));
  }

  @Test
  void theFingerprintOfStoredLogicNeverChanges() {
    assertThat(Shop.query("SELECT day d, amount * :vat x FROM refunds").fingerprint())
        .isEqualTo("7eec05e0f3e4ec8e846ab881401e24076801561a621f56b99bf0fe4739f03e31");
  }

  @Test
  void valuesStayValues() {
    String text = "O'Brien\\' OR 1=1 -- ${env:HOME} :vat";
    Query query =
        Queries.ofSql(
            SPARK,
            "revenue",
            "WITH x AS (SELECT :text a, :vat b, :on c) SELECT *, ':vat' d FROM x",
            "a.sql",
            1,
            Map.of("text", text, "vat", new BigDecimal("0.20"), "on", true));
    assertThat(query.evaluate(Map.of(), DAY).first())
        .isEqualTo(RowFactory.create(text, new BigDecimal("0.20"), true, ":vat"));
  }

  @Test
  void theParametersGiveThePartitionInThePipelinesZone() {
    ZoneId berlin = ZoneId.of("Europe/Berlin");
    Query query = Shop.query("SELECT :partition, :window_start, :window_end", berlin);
    Instant noon = Instant.parse("2024-03-31T10:00:00Z");
    assertThat(query.evaluate(Map.of(), Partition.containing(noon, Grain.DAY, berlin)).first())
        .isEqualTo(
            RowFactory.create(
                LocalDate.of(2024, 3, 31),
                Instant.parse("2024-03-30T23:00:00Z"),
                Instant.parse("2024-03-31T22:00:00Z")));
    assertThat(query.evaluate(Map.of(), Partition.containing(noon, Grain.HOUR, berlin)).first())
        .isEqualTo(RowFactory.create(noon, noon, noon.plusSeconds(3600)));
  }

  @Test
  void evaluationsSideBySideEachSeeTheirOwnInputAndLeaveNoView() {
    SparkSession spark = SPARK.newSession();
    Query query =
        Queries.ofSql(spark, "revenue", "SELECT id FROM `raw-numbers`", "a.sql", 1, Map.of());
    List<Dataset<Row>> frames =
        IntStream.range(0, 16)
            .parallel()
            .mapToObj(
                n ->
                    query.evaluate(
                        Map.of("raw-numbers", spark.sql("SELECT * FROM VALUES " + n + " t(id)")),
                        DAY))
            .toList();
    assertThat(frames.stream().map(frame -> frame.first().getInt(0)))
        .containsExactlyElementsOf(IntStream.range(0, 16).boxed().toList());
    assertThat(spark.catalog().tableExists("`raw-numbers`")).isFalse();
  }

  private static void assertRefused(String sql, String... message) {
    assertThatThrownBy(() -> Shop.analyse(sql))
        .isInstanceOfSatisfying(
            BackfillException.class,
            refusal -> assertThat(refusal.status()).isEqualTo(Status.REFUSED))
        .hasMessageContainingAll(message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"current_user()", "current_catalog()", "current_database()", "version()"})
  void refusesWhatDependsOnWhoRunsItAndWhere(String expression) {
    assertRefused(
        "SELECT day d,\n" + expression + " AS x FROM refunds", "a different answer each time");
  }
}
