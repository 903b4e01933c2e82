package dev.backfill.sample;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Generates sample-data/. Run its main method from the project's root to write the files again. */
public final class SampleData {
  public static final LocalDate FIRST_DAY = LocalDate.of(2024, 1, 1);
  public static final LocalDate LAST_DAY = LocalDate.of(2024, 3, 31);

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.ROOT);
  private static final List<String> COUNTRIES =
      List.of("US", "US", "US", "GB", "GB", "DE", "DE", "FR");
  private static final List<String> TIERS = List.of("basic", "plus", "premium");
  private static final int CUSTOMERS = 400;
  private static final int SECONDS_A_DAY = 86_400;

  public record Order(
      String id,
      LocalDateTime orderedAt,
      String customer,
      String country,
      String status,
      BigDecimal total,
      BigDecimal refund) {
    public LocalDate day() {
      return orderedAt.toLocalDate();
    }

    public boolean isCancelled() {
      return status.equals("cancelled");
    }
  }

  /** The current tier has a null {@code validTo}. */
  public record Tier(
      String customer, String name, LocalDateTime validFrom, LocalDateTime validTo) {}

  public record Session(String id, LocalDateTime startedAt, String device) {}

  public record Event(String id, String session, LocalDateTime occurredAt, String type) {}

  private final Random random = new Random(20240101);
  private final List<Order> orders = new ArrayList<>();
  private final List<Tier> tiers = new ArrayList<>();
  private final List<Session> sessions = new ArrayList<>();
  private final List<Event> events = new ArrayList<>();

  public SampleData() {
    days().forEach(this::addOrders);
    IntStream.range(0, CUSTOMERS).forEach(this::addTiers);
    days().forEach(this::addSessions);
  }

  public static void main(String[] args) throws IOException {
    for (Map.Entry<String, String> file : new SampleData().files().entrySet()) {
      Files.writeString(Path.of("sample-data", file.getKey()), file.getValue());
    }
  }

  public List<Order> orders() {
    return orders;
  }

  public List<Tier> tiers() {
    return tiers;
  }

  public List<Session> sessions() {
    return sessions;
  }

  /** As delivered, so with the mobile app's repeats. */
  public List<Event> events() {
    return events;
  }

  /** Each file's text, by name. */
  public Map<String, String> files() {
    return Map.of(
        "orders.csv",
            csv(
                "order_id,ordered_at,customer_id,country,status,total,refund",
                orders.stream()
                    .map(
                        order ->
                            List.of(
                                order.id(),
                                TIME.format(order.orderedAt()),
                                order.customer(),
                                order.country(),
                                order.status(),
                                order.total().toString(),
                                order.refund().toString()))),
        "customer-tiers.csv",
            csv(
                "customer_id,tier,valid_from,valid_to",
                tiers.stream()
                    .map(
                        tier ->
                            List.of(
                                tier.customer(),
                                tier.name(),
                                TIME.format(tier.validFrom()),
                                tier.validTo() == null ? "" : TIME.format(tier.validTo())))),
        "sessions.csv",
            csv(
                "session_id,started_at,device",
                sessions.stream()
                    .map(
                        session ->
                            List.of(
                                session.id(), TIME.format(session.startedAt()), session.device()))),
        "events.jsonl",
            events.stream()
                .map(
                    event ->
                        "{\"event_id\":\"%s\",\"session_id\":\"%s\",\"occurred_at\":\"%s\",\"type\":\"%s\"}\n"
                            .formatted(
                                event.id(),
                                event.session(),
                                event.occurredAt().toInstant(ZoneOffset.UTC),
                                event.type()))
                .collect(joining()));
  }

  private void addOrders(LocalDate day) {
    boolean weekend = day.getDayOfWeek().compareTo(DayOfWeek.SATURDAY) >= 0;
    for (LocalDateTime time :
        times(day, (weekend ? 20 : 28) + day.getDayOfYear() / 15 + random.nextInt(8))) {
      int customer = random.nextInt(CUSTOMERS);
      int cents = 1500 + random.nextInt(6000) + random.nextInt(3) * random.nextInt(6000);
      int fate = random.nextInt(100);
      int refund = fate < 6 ? cents : fate < 14 ? cents * (10 + random.nextInt(40)) / 100 : 0;
      String status = refund > 0 ? "refunded" : fate >= 95 ? "cancelled" : "completed";
      orders.add(
          new Order(
              "O" + (10_001 + orders.size()),
              time,
              customerId(customer),
              COUNTRIES.get(customer % COUNTRIES.size()),
              status,
              BigDecimal.valueOf(cents, 2),
              BigDecimal.valueOf(refund, 2)));
    }
  }

  private void addTiers(int customer) {
    LocalDateTime from = FIRST_DAY.minusYears(1).atStartOfDay();
    int last = random.nextInt(TIERS.size());
    for (int tier = 0; tier <= last; tier++) {
      LocalDateTime to =
          tier == last
              ? null
              : FIRST_DAY
                  .plusDays(45L * tier)
                  .atStartOfDay()
                  .plusSeconds(random.nextInt(45 * SECONDS_A_DAY));
      tiers.add(new Tier(customerId(customer), TIERS.get(tier), from, to));
      from = to;
    }
  }

  private void addSessions(LocalDate day) {
    List<LocalDateTime> starts = new ArrayList<>(times(day, 4 + random.nextInt(3)));
    if (day.getDayOfMonth() % 5 == 2 && day.isBefore(LAST_DAY)) {
      // Its events run past midnight.
      starts.add(day.atTime(23, 59, 50));
    }
    for (LocalDateTime start : starts) {
      Session session =
          new Session(
              "S" + (1001 + sessions.size()), start, random.nextBoolean() ? "mobile" : "desktop");
      sessions.add(session);
      LocalDateTime time = start;
      for (int view = random.nextInt(2); view >= 0; view--) {
        time = time.plusSeconds(15 + random.nextInt(240));
        addEvent(session, time, "page_view");
      }
      if (random.nextInt(4) == 0) {
        addEvent(session, time.plusSeconds(30 + random.nextInt(240)), "purchase");
      }
    }
  }

  private void addEvent(Session session, LocalDateTime time, String type) {
    Event event = new Event("E" + (1001 + events.size()), session.id(), time, type);
    events.addAll(Collections.nCopies(session.device().equals("mobile") ? 2 : 1, event));
  }

  private List<LocalDateTime> times(LocalDate day, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> day.atStartOfDay().plusSeconds(random.nextInt(SECONDS_A_DAY)))
        .sorted()
        .toList();
  }

  private static Stream<LocalDate> days() {
    return FIRST_DAY.datesUntil(LAST_DAY.plusDays(1));
  }

  private static String customerId(int customer) {
    return "C" + (100 + customer);
  }

  private static String csv(String header, Stream<List<String>> rows) {
    return rows.map(row -> String.join(",", row) + "\n").collect(joining("", header + "\n", ""));
  }
}
