package dev.backfill.testing;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/**
 * A seeded web shop in Berlin, from 2024-03-20 to 2024-04-06, as Java values and as Spark rows.
 * Clocks go forward on 03-31. No two orders, and no two events, share a second.
 */
public final class ShopData {
  public static final ZoneId ZONE = ZoneId.of("Europe/Berlin");
  public static final LocalDate FIRST_DAY = LocalDate.of(2024, 3, 20);
  public static final List<String> COUNTRIES = List.of("DE", "FR", "PL");

  private static final int DAYS = 18;
  private static final Random RANDOM = new Random(11);

  public record Order(int id, int customer, Instant at, String country, boolean paid, int total) {
    public LocalDate day() {
      return LocalDate.ofInstant(at, ZONE);
    }
  }

  public record Event(int customer, Instant at, String country, String type) {
    public LocalDate day() {
      return LocalDate.ofInstant(at, ZONE);
    }
  }

  public record Refund(int order, LocalDate day, int amount) {}

  public record Rate(LocalDate day, String country, int rate) {}

  /** Each is a gold customer from {@code goldFrom} on, and a basic one before. */
  public record Customer(int id, LocalDate signedUp, LocalDate goldFrom) {}

  /** An input of a pipeline. One without a time column is read whole. */
  public record Source(String name, StructType schema, String timeColumn, List<Row> rows) {}

  public static final List<Customer> CUSTOMERS =
      IntStream.range(0, 40)
          .mapToObj(id -> new Customer(id, FIRST_DAY.minusDays(RANDOM.nextInt(60)), anyDay()))
          .toList();
  public static final List<Order> ORDERS = orders();
  public static final List<Event> EVENTS = events();
  public static final List<Refund> REFUNDS =
      ORDERS.stream()
          .filter(order -> RANDOM.nextInt(3) == 0)
          .map(
              order ->
                  new Refund(
                      order.id(), order.day().plusDays(RANDOM.nextInt(4)), order.total() / 2))
          .toList();
  public static final List<Rate> RATES =
      IntStream.range(0, DAYS / 4)
          .boxed()
          .flatMap(
              n ->
                  COUNTRIES.stream()
                      .map(
                          country ->
                              new Rate(
                                  FIRST_DAY.plusDays(4L * n), country, 2 + RANDOM.nextInt(50))))
          .toList();

  public static final List<Source> SOURCES =
      List.of(
          source(
              "orders",
              "order_id INT, customer_id INT, ordered_at TIMESTAMP, country STRING, status STRING, total INT",
              "ordered_at",
              ORDERS,
              o -> List.of(o.id, o.customer, o.at, o.country, o.paid ? "paid" : "void", o.total)),
          source(
              "events",
              "customer_id INT, ts TIMESTAMP, country STRING, type STRING",
              "ts",
              EVENTS,
              e -> List.of(e.customer, e.at, e.country, e.type)),
          source(
              "refunds",
              "order_id INT, dt DATE, amount INT",
              "dt",
              REFUNDS,
              r -> List.of(r.order, r.day, r.amount)),
          source(
              "rates",
              "dt DATE, country STRING, rate INT",
              "dt",
              RATES,
              r -> List.of(r.day, r.country, r.rate)),
          source(
              "customers",
              "customer_id INT, signed_up DATE",
              null,
              CUSTOMERS,
              c -> List.of(c.id, c.signedUp)),
          new Source(
              "tiers",
              StructType.fromDDL("customer_id INT, tier STRING, valid_from DATE, valid_to DATE"),
              null,
              CUSTOMERS.stream()
                  .flatMap(
                      c ->
                          Stream.of(
                              RowFactory.create(c.id, "basic", c.signedUp, c.goldFrom),
                              RowFactory.create(c.id, "gold", c.goldFrom, null)))
                  .toList()));

  private ShopData() {}

  private static List<Order> orders() {
    List<Order> orders = new ArrayList<>();
    for (Instant at : times(2 * 3600)) {
      orders.add(
          new Order(
              orders.size(),
              RANDOM.nextInt(Math.min(40, 3 + orders.size() / 8)),
              at,
              any(COUNTRIES),
              RANDOM.nextInt(5) > 0,
              10 + RANDOM.nextInt(200)));
    }
    return List.copyOf(orders);
  }

  private static List<Event> events() {
    return times(3600).stream()
        .map(
            at ->
                new Event(
                    RANDOM.nextInt(12),
                    at,
                    any(COUNTRIES),
                    any(List.of("view", "view", "cart", "buy"))))
        .toList();
  }

  private static List<Instant> times(int longestGapSeconds) {
    List<Instant> times = new ArrayList<>();
    Instant end = FIRST_DAY.plusDays(DAYS).atStartOfDay(ZONE).toInstant();
    for (Instant at = FIRST_DAY.atStartOfDay(ZONE).toInstant();
        at.isBefore(end);
        at = at.plusSeconds(1L + RANDOM.nextInt(longestGapSeconds))) {
      times.add(at);
    }
    return times;
  }

  private static LocalDate anyDay() {
    return FIRST_DAY.plusDays(RANDOM.nextInt(DAYS));
  }

  private static String any(List<String> choices) {
    return choices.get(RANDOM.nextInt(choices.size()));
  }

  private static <T> Source source(
      String name, String schema, String time, List<T> values, Function<T, List<?>> cells) {
    return new Source(
        name,
        StructType.fromDDL(schema),
        time,
        values.stream().map(value -> RowFactory.create(cells.apply(value).toArray())).toList());
  }
}
