package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Transformation;
import dev.backfill.config.Logic;
import dev.backfill.config.Reads;
import dev.backfill.spark.PinnedSession;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ViewsTest {
  private static final String DAILY = "SELECT day, sum(amount) AS total FROM paid GROUP BY day";
  private static final SparkSession SPARK =
      PinnedSession.from(SharedSpark.session(), ZoneOffset.UTC);
  private static final InputShape ORDERS =
      new InputShape(
          "orders",
          StructType.fromDDL("day DATE, amount INT"),
          new TimeShape(List.of("day"), null, Grain.DAY, false, Reads.OWN_WINDOW, false),
          false);

  private static Views views(String... views) {
    Map<String, Logic> logic = new LinkedHashMap<>();
    for (int i = 0; i < views.length; i += 2) {
      logic.put(views[i], new Logic(views[i + 1], views[i] + ".sql", 1, null));
    }
    return new Views(SPARK, logic, Map.of("least", 5L));
  }

  private static Query query(String sql, String... views) {
    return views(views)
        .queryOf(
            "revenue",
            sql == null
                ? new Logic(null, "", 1, OverAView.class.getName())
                : new Logic(sql, "revenue.sql", 1, null));
  }

  private static Analysis analyse(Query query) {
    return query.analyse(
        List.of(ORDERS), new OutputShape("day", null, Grain.DAY, ZoneOffset.UTC, false));
  }

  private static List<String> rows(Query query) {
    return Rows.of(
        query.evaluate(
            Map.of(
                "orders",
                SPARK.sql(
                    "VALUES (DATE '2024-01-01', 3), (DATE '2024-01-01', 7) AS t(day, amount)")),
            Partition.containing(
                Instant.parse("2024-01-01T00:00:00Z"), Grain.DAY, ZoneOffset.UTC)));
  }

  @Test
  void aChainOfViewsIsOneSpanOverTheSource() {
    Query query =
        query(
            DAILY + "; -- done",
            "paid",
            "SELECT * FROM large -- no end of line",
            "large",
            "SELECT * FROM orders WHERE amount > :least;");

    assertThat(query.reads()).containsExactly("orders");
    assertThat(analyse(query).obstacle()).isNull();
    assertThat(rows(query)).containsExactly("01-01=7");
  }

  @Test
  void aQuerysOwnCtesNeitherHideAViewsInputNorClashWithItsName() {
    assertThat(
            rows(
                query(
                    "WITH orders AS (SELECT 1), paid AS (SELECT day, amount * 2 AS amount FROM paid) "
                        + DAILY,
                    "paid",
                    "WITH paid AS (SELECT * FROM orders) SELECT * FROM paid")))
        .containsExactly("01-01=20");
  }

  @Test
  void theFingerprintFollowsTheViewsThatAreReadAndNoOthers() {
    String fingerprint = query(DAILY, "paid", "SELECT * FROM orders").fingerprint();

    assertThat(
            query(DAILY, "other", "SELECT 1", "paid", "select *  from orders -- all").fingerprint())
        .isEqualTo(fingerprint);
    assertThat(query(DAILY, "paid", "SELECT * FROM orders WHERE amount > 0").fingerprint())
        .isNotEqualTo(fingerprint);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      SELECT day, nope AS amount FROM orders                          | nope
      SELECT * FROM orders WHERE day < current_date()                 | different answer
      SELECT a.* FROM orders a JOIN orders b ON b.day = date_sub(a.day, 1) | reads.orders { before = 1d }
      """)
  void aRefusalPointsIntoTheViewsOwnFile(String view, String message) {
    assertThatThrownBy(() -> analyse(query(DAILY, "paid", "-- a comment\n" + view)))
        .hasMessageContaining(message)
        .hasMessageContaining("at paid.sql:2: " + view);
  }

  @Test
  void aRefusalOfTheTablesOwnSqlKeepsItsLine() {
    assertThatThrownBy(
            () -> analyse(query("SELECT day,\n nope FROM paid", "paid", "SELECT *\n\nFROM orders")))
        .hasMessageContaining("at revenue.sql:2: nope");
  }

  @Test
  void aCycleIsRefusedEvenIfNoTableReadsIt() {
    assertThatThrownBy(() -> views("a", "SELECT * FROM b", "b", "SELECT * FROM a").requireAll())
        .hasMessageContaining("a -> b -> a");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      SELECT * FROM {{ ref('stg_orders') }}                  | FROM stg_orders, and declare stg_orders under tables or views
      select * from {{source("shop", "orders")}}             | declare sources.orders
      {{ config(materialized='table') }} SELECT 1            | keys of the pipeline file
      SELECT {{ var('vat', 'x') }}                           | Write :vat
      {% if is_incremental() %} SELECT 1 {% endif %}         | No is_incremental() is needed
      """)
  void dbtsTemplatesAreRecognised(String sql, String advice) {
    assertThatThrownBy(() -> query(sql))
        .hasMessageContaining("is a dbt template")
        .hasMessageContaining(advice);
  }

  @Test
  void bracesInAStringOrACommentStayText() {
    assertThat(query("SELECT '{{ ref(x) }}' -- {{ ref('y') }}").reads()).isEmpty();
  }

  @Test
  void aClassReadsAViewToo() {
    Query query = query(null, "paid", "SELECT * FROM orders WHERE amount > :least");

    assertThat(query.reads()).containsExactly("orders");
    assertThat(rows(query)).containsExactly("01-01=7");
    assertThat(query.fingerprint())
        .isNotEqualTo(query(null, "paid", "SELECT * FROM orders").fingerprint());
  }

  public static final class OverAView implements Transformation {
    @Override
    public Set<String> reads() {
      return Set.of("paid");
    }

    @Override
    public String version() {
      return "1";
    }

    @Override
    public Dataset<Row> apply(Context context) {
      return context.input("paid");
    }
  }
}
