package dev.backfill.sample;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Evaluation;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.config.PipelineLoader;
import dev.backfill.event.Listener;
import dev.backfill.sample.SampleData.Event;
import dev.backfill.sample.SampleData.Order;
import dev.backfill.sample.SampleData.Session;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.spark.LazySession;
import dev.backfill.testing.Operator;
import dev.backfill.testing.SharedSpark;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the pipelines in conf/ on the sample's first days, and compares with sums made in plain
 * Java.
 */
@Tag("long")
class RecipesTest {
  private static final SampleData SAMPLE = new SampleData();
  private static final LocalDate TODAY = LocalDate.of(2024, 1, 10);
  private static final List<Order> PLACED =
      SAMPLE.orders().stream().filter(order -> order.day().isBefore(TODAY)).toList();
  private static final List<Order> SOLD =
      PLACED.stream().filter(order -> !order.isCancelled()).toList();

  @TempDir Path warehouse;
  private final SparkSession spark = SharedSpark.session().newSession();

  @Test
  void revenueFallsByTheRefundsInEveryRollup() {
    run("revenue", days(9), "tables.revenue.sql-file=sql/revenue-ignoring-refunds.sql");
    assertThat(rows("quarterly_revenue"))
        .containsExactly(line("2024-01-01", sum(SOLD, Order::total), SOLD.size()));

    assertThat(run("revenue", days(9)).table("revenue").evaluation()).isEqualTo(Evaluation.SPAN);
    assertThat(rows("revenue"))
        .hasSameElementsAs(
            grouped(
                SOLD,
                order -> line(order.day(), order.country()),
                orders ->
                    line(
                        net(orders),
                        orders.size(),
                        net(orders)
                            .divide(BigDecimal.valueOf(orders.size()), RoundingMode.HALF_UP))));
    assertThat(rows("quarterly_revenue"))
        .containsExactly(line("2024-01-01", net(SOLD), SOLD.size()));
  }

  @Test
  void theTieOutCatchesCancelledOrdersThatAreCounted() throws IOException {
    Path sql =
        Files.writeString(
            warehouse.resolve("with-cancelled.sql"),
            text("conf/sql/revenue.sql").replaceFirst("WHERE .*", ""));
    String day =
        PLACED.stream().filter(Order::isCancelled).findFirst().orElseThrow().day().toString();
    Result result =
        engine("revenue", "tables.revenue.sql-file=" + sql)
            .run(Request.builder().dates(day).noDownstream().tables("revenue").build());
    assertThat(result.status()).isEqualTo(Status.CHECK_FAILED);
    assertThat(result.table("revenue").partitions().get(0).error()).contains("orders-tie-out");
  }

  @Test
  void mobileCountsDoubleUntilItsEventsAreDeduplicated() {
    List<Session> sessions =
        SAMPLE.sessions().stream()
            .filter(session -> session.startedAt().getDayOfYear() <= 2)
            .toList();
    assertThat(eventsOf(sessions))
        .as("events after the last midnight")
        .anyMatch(event -> event.occurredAt().getDayOfYear() == 3);

    run("sessions", days(2), "tables.traffic.sql-file=sql/traffic-double-counting.sql");
    List<String> doubled = rows("traffic");
    assertThat(doubled).hasSameElementsAs(traffic(sessions, RecipesTest::eventsOf));

    run("sessions", days(2));
    assertThat(rows("traffic"))
        .hasSameElementsAs(traffic(sessions, group -> Set.copyOf(eventsOf(group))))
        .isNotEmpty()
        .allMatch(row -> doubled.contains(row) == row.contains("desktop"));
  }

  @Test
  void eachRecipeGivesItsNumbers() {
    run("recipes", days(9));
    assertThat(rows("orders"))
        .containsExactlyInAnyOrderElementsOf(
            PLACED.stream()
                .map(
                    order ->
                        line(
                            order.day(),
                            order.id(),
                            order.orderedAt().toInstant(ZoneOffset.UTC),
                            order.customer(),
                            order.country(),
                            order.status(),
                            order.total(),
                            order.refund()))
                .toList());
    assertThat(SOLD)
        .as("orders made in a later tier")
        .anyMatch(order -> !tierAt(order).equals("basic"));
    assertThat(rows("revenue_by_tier"))
        .hasSameElementsAs(
            grouped(SOLD, order -> line(order.day(), tierAt(order)), RecipesTest::net));
    assertThat(rows("active_customers"))
        .hasSameElementsAs(
            daily(
                day ->
                    PLACED.stream()
                        .filter(
                            order ->
                                order.day().isAfter(day.minusDays(7)) && !order.day().isAfter(day))
                        .map(Order::customer)
                        .distinct()
                        .count()));
    assertThat(rows("revenue_to_date"))
        .hasSameElementsAs(
            daily(day -> net(SOLD.stream().filter(order -> !order.day().isAfter(day)).toList())));
    assertThat(rows("sales"))
        .hasSameElementsAs(
            grouped(
                SOLD,
                order -> line(order.day(), order.country()),
                orders -> sum(orders, Order::total)));

    run(
        "recipes",
        days(5).tables("daily_orders"),
        "tables.daily_orders.sql-file=sql/daily-orders-with-refunds.sql");
    assertThat(rows("daily_orders"))
        .hasSameElementsAs(
            grouped(
                PLACED,
                Order::day,
                orders ->
                    line(
                        orders.size(),
                        orders.get(0).day().getDayOfMonth() > 5
                            ? "null"
                            : orders.stream()
                                .filter(order -> order.refund().signum() > 0)
                                .count())));

    String byRegion = "tables.sales.sql-file=sql/sales-by-region.sql";
    assertThatThrownBy(() -> engine("recipes", byRegion).run(days(5).tables("sales").build()))
        .isInstanceOf(BackfillException.class)
        .hasMessageContaining("--full");
    run("recipes", Request.builder().full().tables("sales"), byRegion);
    assertThat(table("sales").columns()).containsExactly("order_date", "region", "sales_cents");
    assertThat(rows("sales"))
        .hasSameElementsAs(
            grouped(
                SOLD,
                order -> line(order.day(), order.country().equals("US") ? "Americas" : "Europe"),
                orders -> sum(orders, Order::total).movePointRight(2)));
  }

  private Result run(String pipeline, Request.Builder request, String... overrides) {
    Result result = engine(pipeline, overrides).run(request.build());
    assertThat(result.status()).as("%s", result).isEqualTo(Status.SUCCEEDED);
    return result;
  }

  private Operator engine(String pipeline, String... overrides) {
    String file = Path.of("conf", pipeline + ".conf").toAbsolutePath().toString();
    return new Operator(
        new BackfillService(
            flags ->
                PipelineLoader.load(
                    file,
                    RecipesTest::text,
                    flags,
                    Map.of("BACKFILL_WAREHOUSE", warehouse.toString())),
            List.of(overrides),
            loaded -> LazySession.of(spark),
            Clock.fixed(TODAY.atStartOfDay().toInstant(ZoneOffset.UTC), ZoneOffset.UTC)),
        new Caller("test", Listener.SILENT, () -> false, null));
  }

  private static Request.Builder days(int last) {
    return Request.builder().range("2024-01-01", "2024-01-0" + last);
  }

  private Dataset<Row> table(String name) {
    return spark.read().format("delta").load(warehouse.resolve(name).toString());
  }

  private List<String> rows(String name) {
    List<String> rows = table(name).collectAsList().stream().map(row -> row.mkString("|")).toList();
    assertThat(rows).doesNotHaveDuplicates();
    return rows;
  }

  private static List<String> traffic(
      List<Session> sessions, Function<List<Session>, Collection<Event>> events) {
    return grouped(
        sessions,
        session -> line(session.startedAt().toLocalDate(), session.device()),
        group ->
            line(
                group.size(),
                events.apply(group).stream()
                    .filter(event -> event.type().equals("page_view"))
                    .count(),
                events.apply(group).stream()
                    .filter(event -> event.type().equals("purchase"))
                    .count()));
  }

  private static List<Event> eventsOf(List<Session> sessions) {
    return SAMPLE.events().stream()
        .filter(
            event -> sessions.stream().anyMatch(session -> session.id().equals(event.session())))
        .toList();
  }

  private static String tierAt(Order order) {
    return SAMPLE.tiers().stream()
        .filter(
            tier ->
                tier.customer().equals(order.customer())
                    && !tier.validFrom().isAfter(order.orderedAt()))
        .max(Comparator.comparing(SampleData.Tier::validFrom))
        .orElseThrow()
        .name();
  }

  private static <T> List<String> grouped(
      List<T> items, Function<T, Object> key, Function<List<T>, Object> values) {
    return items.stream().collect(Collectors.groupingBy(key)).entrySet().stream()
        .map(group -> line(group.getKey(), values.apply(group.getValue())))
        .toList();
  }

  private static List<String> daily(Function<LocalDate, Object> value) {
    return SampleData.FIRST_DAY.datesUntil(TODAY).map(day -> line(day, value.apply(day))).toList();
  }

  private static BigDecimal net(List<Order> orders) {
    return sum(orders, Order::total).subtract(sum(orders, Order::refund));
  }

  private static BigDecimal sum(List<Order> orders, Function<Order, BigDecimal> amount) {
    return orders.stream().map(amount).reduce(BigDecimal.ZERO, BigDecimal::add);
  }

  private static String line(Object... values) {
    return Arrays.stream(values).map(String::valueOf).collect(joining("|"));
  }

  private static String text(String path) {
    try {
      return Files.readString(Path.of(path));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
