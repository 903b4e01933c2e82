package dev.backfill.testing;

import static dev.backfill.testing.ShopData.CUSTOMERS;
import static dev.backfill.testing.ShopData.EVENTS;
import static dev.backfill.testing.ShopData.ORDERS;
import static dev.backfill.testing.ShopData.RATES;
import static dev.backfill.testing.ShopData.REFUNDS;
import static dev.backfill.testing.ShopData.ZONE;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.backfill.testing.ShopData.Event;
import dev.backfill.testing.ShopData.Order;
import dev.backfill.testing.ShopData.Rate;
import dev.backfill.testing.ShopData.Refund;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Daily queries over {@link ShopData} as analysts habitually write them, each with its answer in
 * plain Java. The answers see all of the data, and know nothing of windows.
 */
public final class AnalystQueries {
  /**
   * A query whose first column is {@code day}.
   *
   * @param reads the table's {@code reads} block, in HOCON
   * @param answer a day's rows, each as its other columns joined by spaces
   */
  public record Example(
      String name, String reads, String sql, Function<LocalDate, Stream<String>> answer) {

    @Override
    public String toString() {
      return name;
    }
  }

  private static final Comparator<Order> LARGEST_FIRST =
      comparing(Order::total).reversed().thenComparing(Order::id);

  private AnalystQueries() {}

  public static List<Example> all() {
    return Stream.of(totals(), rankings(), behaviour(), overTime(), joins())
        .flatMap(List::stream)
        .toList();
  }

  private static List<Example> totals() {
    return List.of(
        new Example(
            "revenue by country",
            "",
            "SELECT to_date(ordered_at) AS day, country, sum(total) FROM orders WHERE status = 'paid' GROUP BY ALL",
            day ->
                each(
                    only(orders(day), Order::paid),
                    Order::country,
                    some -> row(some.get(0).country(), sum(some)))),
        new Example(
            "a filter on the partition",
            "",
            "SELECT :partition AS day, count(*), sum(amount) FROM refunds WHERE dt = :partition",
            day -> one(refunds(day).size(), refunded(refunds(day)))),
        new Example(
            "between the window's bounds",
            "",
            """
            SELECT :partition AS day, count(DISTINCT customer_id) FROM events
            WHERE ts BETWEEN :window_start AND :window_end AND ts >= '2020-01-01'
            """,
            day -> one(visitors(day).size())),
        new Example(
            "morning and afternoon",
            "",
            """
            SELECT :partition AS day, count_if(hour(ordered_at) < 12),
                   sum(CASE WHEN ordered_at < :window_start + INTERVAL 6 HOURS THEN total ELSE 0 END) AS early
            FROM orders WHERE ordered_at >= :partition AND ordered_at < date_add(:partition, 1)
            """,
            day ->
                one(
                    only(orders(day), order -> order.at().atZone(ZONE).getHour() < 12).size(),
                    sum(
                        only(
                            orders(day), o -> o.at().isBefore(start(day).plusSeconds(6 * 3600)))))),
        new Example(
            "a lookback for late rows, grouped by day",
            "",
            "SELECT dt AS day, sum(amount) FROM refunds WHERE dt >= date_sub(:partition, 3) GROUP BY dt",
            day -> one(refunded(refunds(day)))),
        new Example(
            "subtotals",
            "",
            """
            SELECT to_date(ordered_at) AS day, coalesce(country, 'all') AS place, count(*)
            FROM orders GROUP BY to_date(ordered_at), ROLLUP (country)
            """,
            day ->
                Stream.concat(
                    one("all", orders(day).size()),
                    each(
                        orders(day),
                        Order::country,
                        some -> row(some.get(0).country(), some.size())))),
        new Example(
            "a pivot",
            "",
            """
            SELECT * FROM (SELECT to_date(ts) AS day, type FROM events)
            PIVOT (count(*) FOR type IN ('view', 'buy'))
            """,
            day -> one(ofType(events(day), "view").size(), ofType(events(day), "buy").size())),
        new Example(
            "shares of a total by a window",
            "orders = partition",
            """
            SELECT to_date(ordered_at) AS day, country, 1000 * sum(total) DIV sum(sum(total)) OVER () AS share
            FROM orders GROUP BY 1, 2
            """,
            day ->
                each(
                    orders(day),
                    Order::country,
                    some -> row(some.get(0).country(), 1000 * sum(some) / sum(orders(day))))),
        new Example(
            "above the average",
            "orders = partition",
            "SELECT to_date(ordered_at) AS day, order_id FROM orders WHERE total > (SELECT avg(total) FROM orders)",
            day ->
                orders(day).stream()
                    .filter(order -> (long) order.total() * orders(day).size() > sum(orders(day)))
                    .map(order -> row(order.id()))),
        new Example(
            "a sorted list",
            "",
            """
            SELECT to_date(ordered_at) AS day, customer_id, concat_ws('+', sort_array(collect_set(country))) AS places
            FROM orders GROUP BY 1, 2
            """,
            day ->
                each(
                    orders(day),
                    Order::customer,
                    some ->
                        row(
                            some.get(0).customer(),
                            some.stream()
                                .map(Order::country)
                                .distinct()
                                .sorted()
                                .collect(joining("+"))))));
  }

  private static List<Example> rankings() {
    return List.of(
        new Example(
            "the top ten",
            "orders = partition",
            "SELECT to_date(ordered_at) AS day, order_id FROM orders ORDER BY total DESC, order_id LIMIT 10",
            day ->
                orders(day).stream().sorted(LARGEST_FIRST).limit(10).map(order -> row(order.id()))),
        new Example(
            "the top two of each country",
            "orders = partition",
            """
            SELECT to_date(ordered_at) AS day, order_id FROM (
              SELECT *, row_number() OVER (PARTITION BY country ORDER BY total DESC, ordered_at) AS n FROM orders)
            WHERE n <= 2
            """,
            day ->
                groups(orders(day), Order::country).stream()
                    .flatMap(some -> some.stream().sorted(LARGEST_FIRST).limit(2))
                    .map(order -> row(order.id()))),
        new Example(
            "each customer's last order of the day",
            "",
            """
            WITH ranked AS (
              SELECT *, row_number() OVER (PARTITION BY customer_id, to_date(ordered_at) ORDER BY ordered_at DESC) AS n
              FROM orders)
            SELECT :partition AS day, order_id FROM ranked WHERE n = 1
            """,
            day -> each(orders(day), Order::customer, some -> row(some.get(some.size() - 1).id()))),
        new Example(
            "a customer's nth order ever",
            "orders = all",
            """
            SELECT to_date(ordered_at) AS day, order_id,
                   row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at) AS nth
            FROM orders
            """,
            day ->
                orders(day).stream()
                    .map(
                        order ->
                            row(
                                order.id(),
                                only(
                                        ORDERS,
                                        o ->
                                            o.customer() == order.customer()
                                                && o.id() <= order.id())
                                    .size()))));
  }

  private static List<Example> behaviour() {
    return List.of(
        new Example(
            "a funnel by first times",
            "events = partition",
            """
            WITH steps AS (
              SELECT customer_id, min(CASE WHEN type = 'view' THEN ts END) AS viewed,
                     min(CASE WHEN type = 'buy' THEN ts END) AS bought
              FROM events GROUP BY 1)
            SELECT :partition AS day, count(viewed), count_if(bought > viewed) FROM steps
            """,
            day -> {
              Collection<List<Event>> viewers =
                  only(
                      groups(events(day), Event::customer),
                      some -> first(some, "view").isPresent());
              return one(
                  viewers.size(),
                  only(
                          viewers,
                          some ->
                              first(some, "buy")
                                  .filter(first(some, "view").orElseThrow()::isBefore)
                                  .isPresent())
                      .size());
            }),
        new Example(
            "a funnel by a self-join",
            "events = partition",
            """
            SELECT to_date(v.ts) AS day, count(DISTINCT v.customer_id) AS viewers, count(DISTINCT b.customer_id) AS buyers
            FROM events v LEFT JOIN events b ON b.customer_id = v.customer_id AND b.type = 'buy' AND b.ts > v.ts
            WHERE v.type = 'view' GROUP BY 1
            """,
            day -> funnel(day, view -> start(day.plusDays(1)))),
        new Example(
            "a funnel with six hours to buy",
            "events.after = 6h",
            """
            SELECT to_date(v.ts) AS day, count(DISTINCT v.customer_id) AS viewers, count(DISTINCT b.customer_id) AS buyers
            FROM events v LEFT JOIN events b ON b.customer_id = v.customer_id AND b.type = 'buy'
              AND b.ts > v.ts AND b.ts < v.ts + INTERVAL 6 HOURS
            WHERE v.type = 'view' GROUP BY 1
            """,
            day -> funnel(day, view -> view.at().plus(Duration.ofHours(6)))),
        new Example(
            "sessions that start after three idle hours",
            "events.before = 3h",
            """
            WITH gaps AS (
              SELECT ts, unix_timestamp(ts) - unix_timestamp(lag(ts) OVER (PARTITION BY customer_id ORDER BY ts)) AS idle
              FROM events)
            SELECT to_date(ts) AS day, count_if(idle IS NULL OR idle > 10800) AS sessions FROM gaps GROUP BY 1
            """,
            day ->
                one(
                    only(
                            events(day),
                            event ->
                                EVENTS.stream()
                                    .noneMatch(
                                        other ->
                                            other.customer() == event.customer()
                                                && other.at().isBefore(event.at())
                                                && !other
                                                    .at()
                                                    .isBefore(event.at().minusSeconds(10800))))
                        .size())),
        new Example(
            "cohorts by month of signing up",
            "",
            """
            SELECT to_date(ordered_at) AS day, trunc(signed_up, 'MM') AS cohort, count(DISTINCT customer_id) AS buyers
            FROM orders JOIN customers USING (customer_id) WHERE signed_up <= :partition GROUP BY 1, 2
            """,
            day ->
                each(
                    orders(day).stream()
                        .map(order -> CUSTOMERS.get(order.customer()))
                        .distinct()
                        .toList(),
                    customer -> customer.signedUp().getMonth(),
                    some -> row(some.get(0).signedUp().withDayOfMonth(1), some.size()))),
        new Example(
            "next-day retention",
            "events.after = 1d",
            """
            WITH active AS (SELECT DISTINCT to_date(ts) AS day, customer_id FROM events WHERE type = 'buy')
            SELECT a.day, count(*) AS buyers, count(b.customer_id) AS back
            FROM active a LEFT JOIN active b ON b.customer_id = a.customer_id AND datediff(b.day, a.day) = 1
            GROUP BY 1
            """,
            day ->
                one(
                    buyers(day).size(),
                    only(buyers(day), buyers(day.plusDays(1))::contains).size())),
        new Example(
            "new and returning customers",
            "orders = all",
            """
            WITH firsts AS (SELECT customer_id, to_date(min(ordered_at)) AS since FROM orders GROUP BY 1)
            SELECT to_date(ordered_at) AS day, count_if(since = to_date(ordered_at)) AS fresh,
                   count_if(since < to_date(ordered_at)) AS known
            FROM orders JOIN firsts USING (customer_id) GROUP BY 1
            """,
            day -> {
              int known =
                  only(
                          orders(day),
                          order ->
                              ORDERS.stream()
                                  .anyMatch(
                                      o ->
                                          o.customer() == order.customer()
                                              && o.day().isBefore(day)))
                      .size();
              return one(orders(day).size() - known, known);
            }));
  }

  private static List<Example> overTime() {
    return List.of(
        new Example(
            "seven days by a filter",
            "refunds.before = 6d",
            "SELECT :partition AS day, sum(amount) FROM refunds WHERE dt BETWEEN date_sub(:partition, 6) AND :partition",
            day -> one(refunded(only(REFUNDS, r -> isIn(r.day(), day.minusDays(6), day))))),
        new Example(
            "seven days by a frame",
            "orders.before = 6d",
            """
            WITH daily AS (SELECT to_date(ordered_at) AS day, sum(total) AS total FROM orders GROUP BY 1)
            SELECT day, sum(total) OVER (ORDER BY timestamp(day) RANGE BETWEEN INTERVAL 6 DAYS PRECEDING AND CURRENT ROW) AS week
            FROM daily
            """,
            day -> one(sum(only(ORDERS, order -> isIn(order.day(), day.minusDays(6), day))))),
        new Example(
            "the month to date",
            "orders.before = 1mo",
            "SELECT :partition AS day, sum(total) FROM orders WHERE ordered_at >= date_trunc('month', :partition) AND ordered_at < :window_end",
            day -> one(sum(only(ORDERS, order -> isIn(order.day(), day.withDayOfMonth(1), day))))),
        new Example(
            "against a week ago",
            "orders.before = 7d",
            """
            SELECT :partition AS day, sum(total) FILTER (WHERE to_date(ordered_at) = :partition)
                 - sum(total) FILTER (WHERE to_date(ordered_at) = :partition - INTERVAL 1 WEEK) AS growth
            FROM orders
            """,
            day -> one(sum(orders(day)) - sum(orders(day.minusDays(7))))),
        new Example(
            "an hourly spine",
            "",
            """
            WITH hours AS (SELECT explode(sequence(:window_start, :window_end, INTERVAL 1 HOUR)) AS h)
            SELECT :partition AS day, hour(h) AS hour, count(order_id) AS placed
            FROM hours LEFT JOIN orders ON date_trunc('hour', ordered_at) = h
            WHERE h < :window_end GROUP BY h
            """,
            day ->
                Stream.iterate(
                        day.atStartOfDay(ZONE),
                        hour -> hour.toLocalDate().equals(day),
                        hour -> hour.plusHours(1))
                    .map(
                        hour ->
                            row(
                                hour.getHour(),
                                only(
                                        orders(day),
                                        o -> o.at().atZone(ZONE).getHour() == hour.getHour())
                                    .size()))),
        new Example(
            "a date spine with gaps filled",
            "rates.before = 4d",
            """
            WITH spine AS (SELECT explode(sequence(date_sub(:partition, 4), :partition)) AS dt)
            SELECT :partition AS day, dt, count(rate) AS quotes FROM spine LEFT JOIN rates USING (dt) GROUP BY dt
            """,
            day ->
                IntStream.rangeClosed(0, 4)
                    .mapToObj(day::minusDays)
                    .map(date -> row(date, only(RATES, rate -> rate.day().equals(date)).size()))),
        new Example(
            "days in another zone",
            "orders.before = 1d",
            """
            SELECT to_date(convert_timezone('Europe/Berlin', 'Asia/Tokyo', CAST(ordered_at AS TIMESTAMP_NTZ))) AS day, sum(total)
            FROM orders GROUP BY 1
            """,
            day ->
                one(
                    sum(
                        only(
                            ORDERS,
                            o ->
                                LocalDate.ofInstant(o.at(), ZoneId.of("Asia/Tokyo"))
                                    .equals(day))))));
  }

  private static List<Example> joins() {
    return List.of(
        new Example(
            "an as-of join with a dimension",
            "",
            """
            SELECT to_date(ordered_at) AS day, tier, sum(total) FROM orders o
            JOIN tiers t ON t.customer_id = o.customer_id AND valid_from <= ordered_at
              AND (valid_to IS NULL OR ordered_at < valid_to)
            GROUP BY 1, 2
            """,
            day ->
                each(orders(day), AnalystQueries::tier, some -> row(tier(some.get(0)), sum(some)))),
        new Example(
            "an as-of join with the latest rate",
            "rates = all",
            """
            SELECT day, sum(total * rate) FROM (
              SELECT to_date(ordered_at) AS day, total, rate,
                     row_number() OVER (PARTITION BY order_id, ordered_at ORDER BY dt DESC) AS n
              FROM orders JOIN rates USING (country) WHERE dt <= ordered_at)
            WHERE n = 1 GROUP BY day
            """,
            day -> one(orders(day).stream().mapToLong(o -> (long) o.total() * rate(o)).sum())),
        new Example(
            "refunds on the day of their order",
            "refunds.after = 3d",
            """
            SELECT to_date(ordered_at) AS day, sum(total - coalesce(amount, 0)) AS net
            FROM orders o LEFT JOIN refunds r ON r.order_id = o.order_id
              AND r.dt BETWEEN to_date(ordered_at) AND date_add(ordered_at, 3)
            GROUP BY 1
            """,
            day ->
                one(
                    sum(orders(day))
                        - refunded(only(REFUNDS, r -> ORDERS.get(r.order()).day().equals(day))))),
        new Example(
            "a ledger by UNION ALL",
            "",
            """
            SELECT day, sum(amount) FROM (
              SELECT to_date(ordered_at) AS day, total AS amount FROM orders
              UNION ALL SELECT dt, -amount FROM refunds)
            WHERE day = :partition GROUP BY day
            """,
            day -> one(sum(orders(day)) - refunded(refunds(day)))),
        new Example(
            "sales and visits, each summed by country",
            "orders = partition, events = partition",
            """
            WITH sales AS (SELECT country, sum(total) AS sales FROM orders GROUP BY 1),
                 visits AS (SELECT country, count(*) AS visits FROM events GROUP BY 1)
            SELECT :partition AS day, country, sales, visits FROM sales JOIN visits USING (country)
            """,
            day ->
                each(
                    orders(day),
                    Order::country,
                    some -> {
                      String country = some.get(0).country();
                      return row(
                          country,
                          sum(some),
                          only(events(day), e -> e.country().equals(country)).size());
                    })),
        new Example(
            "visitors who did not order that day",
            "",
            """
            SELECT DISTINCT to_date(ts) AS day, customer_id FROM events e WHERE NOT EXISTS (
              SELECT 1 FROM orders o WHERE o.customer_id = e.customer_id AND to_date(o.ordered_at) = to_date(e.ts))
            """,
            day ->
                visitors(day).stream()
                    .filter(id -> orders(day).stream().noneMatch(order -> order.customer() == id))
                    .map(AnalystQueries::row)));
  }

  private static Stream<String> funnel(LocalDate day, Function<Event, Instant> deadline) {
    List<Event> views = ofType(events(day), "view");
    List<Event> converted =
        only(
            views,
            view ->
                ofType(EVENTS, "buy").stream()
                    .anyMatch(
                        buy ->
                            buy.customer() == view.customer()
                                && buy.at().isAfter(view.at())
                                && buy.at().isBefore(deadline.apply(view))));
    return one(groups(views, Event::customer).size(), groups(converted, Event::customer).size());
  }

  private static String tier(Order order) {
    return order.day().isBefore(CUSTOMERS.get(order.customer()).goldFrom()) ? "basic" : "gold";
  }

  private static int rate(Order order) {
    return RATES.stream()
        .filter(rate -> rate.country().equals(order.country()) && !rate.day().isAfter(order.day()))
        .max(comparing(Rate::day))
        .orElseThrow()
        .rate();
  }

  private static List<Order> orders(LocalDate day) {
    return only(ORDERS, order -> order.day().equals(day));
  }

  private static List<Event> events(LocalDate day) {
    return only(EVENTS, event -> event.day().equals(day));
  }

  private static List<Refund> refunds(LocalDate day) {
    return only(REFUNDS, refund -> refund.day().equals(day));
  }

  private static List<Integer> visitors(LocalDate day) {
    return events(day).stream().map(Event::customer).distinct().toList();
  }

  private static List<Integer> buyers(LocalDate day) {
    return ofType(events(day), "buy").stream().map(Event::customer).distinct().toList();
  }

  private static List<Event> ofType(List<Event> events, String type) {
    return only(events, event -> event.type().equals(type));
  }

  private static Optional<Instant> first(List<Event> events, String type) {
    return ofType(events, type).stream().map(Event::at).findFirst();
  }

  private static long sum(List<Order> orders) {
    return orders.stream().mapToLong(Order::total).sum();
  }

  private static long refunded(List<Refund> refunds) {
    return refunds.stream().mapToLong(Refund::amount).sum();
  }

  private static Instant start(LocalDate day) {
    return day.atStartOfDay(ZONE).toInstant();
  }

  private static boolean isIn(LocalDate day, LocalDate first, LocalDate last) {
    return !day.isBefore(first) && !day.isAfter(last);
  }

  private static <T> List<T> only(Collection<T> values, Predicate<T> test) {
    return values.stream().filter(test).toList();
  }

  private static <T> Collection<List<T>> groups(List<T> values, Function<T, Object> key) {
    return values.stream().collect(groupingBy(key)).values();
  }

  private static <T> Stream<String> each(
      List<T> values, Function<T, Object> key, Function<List<T>, String> row) {
    return groups(values, key).stream().map(row);
  }

  private static Stream<String> one(Object... cells) {
    return Stream.of(row(cells));
  }

  private static String row(Object... cells) {
    return Arrays.stream(cells).map(String::valueOf).collect(joining(" "));
  }
}
