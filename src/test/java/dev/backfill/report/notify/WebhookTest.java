package dev.backfill.report.notify;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.plan.Plan;
import dev.backfill.report.Examples;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WebhookTest {
  private static final String TOKEN = "T0KEN";

  private final Plan plan =
      Examples.plan(Examples.missing("revenue", Examples.days("2024-01-01", 74)));
  private final List<String> texts = new CopyOnWriteArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private HttpServer server;

  @BeforeEach
  void listen() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/slack",
        exchange -> {
          boolean accepted =
              exchange.getRequestMethod().equals("POST")
                  && exchange
                      .getRequestHeaders()
                      .getFirst("Content-Type")
                      .startsWith("application/json");
          texts.add(new ObjectMapper().readTree(exchange.getRequestBody()).path("text").asText());
          exchange.sendResponseHeaders(accepted ? 200 : 400, -1);
          exchange.close();
        });
    server.createContext("/silent", exchange -> {});
    server.createContext("/endless", exchange -> exchange.sendResponseHeaders(200, 0));
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void itIsToldBeforeNumbersMoveAndAfter() {
    Listener webhook = webhook(address("slack"));
    webhook.on(new Event.Started(plan, Action.RUN, "Rückerstattungen"));
    webhook.on(
        new Event.Ended(
            Examples.result(
                Status.SUCCEEDED, Examples.moved("2024-01-01", "10644560.424", "9747747.934")),
            Action.RUN,
            null));

    assertThat(texts)
        .containsExactly(
            """
        Backfill refund-fix is starting, and numbers may move.
        Reason: Rückerstattungen
        revenue: 74 days, 2024-01-01..2024-03-14""",
            """
        Backfill refund-fix succeeded.
        revenue: 1 day written
            total: 10,644,560.424 -&gt; 9,747,747.934 (-896,812.490)""");
    assertThat(warnings).isEmpty();
  }

  @Test
  void itIsToldOfFailuresWithoutTheirSecrets() {
    Listener webhook = webhook(address("slack"));
    webhook.on(
        new Event.Ended(
            Examples.result(
                Status.FAILED, Examples.failed("2024-01-01", "Login with " + Examples.SECRET)),
            Action.RUN,
            null));
    webhook.on(new Event.Aborted("refund-fix", Action.PUBLISH, "Login with " + Examples.SECRET));

    assertThat(texts)
        .hasSize(2)
        .allSatisfy(
            text -> assertThat(text).contains("refund-fix failed").endsWith("Login with ***"));
  }

  @Test
  void aReasonCannotMentionAChannelOrOutgrowAMessage() {
    webhook(address("slack"))
        .on(new Event.Started(plan, Action.PUBLISH, "<!channel> R&D" + "&".repeat(50_000)));

    assertThat(texts)
        .singleElement()
        .asString()
        .contains("&lt;!channel&gt; R&amp;D", "revenue: 74 days")
        .doesNotContain("<")
        .hasSizeLessThan(40_000);
  }

  @Test
  void stagingMovesNoNumbersAndIsNotAnnounced() {
    Listener webhook = webhook(address("slack"));
    webhook.on(new Event.Started(plan, Action.STAGE, null));
    webhook.on(new Event.Ended(plan.asResult(), Action.STAGE, null));
    webhook.on(new Event.Started(plan, Action.PUBLISH, null));

    assertThat(texts).singleElement().asString().startsWith("Publishing refund-fix");
  }

  @Test
  void aRefusalADeadServerAndABadAddressAreOnlyWarningsThatKeepTheAddressSecret() {
    String address = address("revoked");
    webhook(address).on(new Event.Started(plan, Action.RUN, null));
    server.stop(0);
    webhook(address).on(new Event.Started(plan, Action.RUN, null));
    webhook("no address/" + TOKEN).on(new Event.Started(plan, Action.RUN, null));

    assertThat(String.join("\n", warnings))
        .hasLineCount(3)
        .containsSubsequence("HTTP 404", "could not be reached", "not an http or https URL")
        .doesNotContain(TOKEN, "127.0.0.1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"silent", "endless"})
  void aServerThatNeverFinishesItsAnswerIsLeft(String path) {
    new Webhook(address(path), Examples.REDACT, warnings::add, Duration.ofMillis(300))
        .on(new Event.Started(plan, Action.RUN, null));

    assertThat(warnings).singleElement().asString().contains("did not answer in time");
  }

  @ParameterizedTest
  @CsvSource({"1, 0, 0", "1, 86400, 0", "1, tomorrow, 0", "2, 0, 1"})
  void aServerThatAsksForPatienceIsTriedOnceMore(int refusals, String retryAfter, int warned) {
    AtomicInteger posts = new AtomicInteger();
    server.createContext(
        "/busy",
        exchange -> {
          exchange.getRequestBody().readAllBytes();
          exchange.getResponseHeaders().add("Retry-After", retryAfter);
          exchange.sendResponseHeaders(posts.incrementAndGet() <= refusals ? 429 : 200, -1);
          exchange.close();
        });
    new Webhook(address("busy"), Examples.REDACT, warnings::add, Duration.ofSeconds(3))
        .on(new Event.Started(plan, Action.RUN, null));

    assertThat(posts).hasValue(2);
    assertThat(warnings).hasSize(warned).allMatch(warning -> warning.contains("HTTP 429"));
  }

  private String address(String path) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/" + path + "/" + TOKEN;
  }

  @Test
  void aScheduledRunThatCannotStartIsPostedAndAnEndingCarriesItsNotes() throws IOException {
    Listener webhook = webhook(address("slack"));
    webhook.on(new Event.ScheduleFailed("The scheduled run did not start.", "No column amount."));
    webhook.on(
        new Event.Ended(
            new Result("r", Status.SUCCEEDED, List.of(), List.of("1 day left alone.")),
            Action.RUN,
            null));

    assertThat(texts)
        .satisfiesExactly(
            text ->
                assertThat(text).isEqualTo("The scheduled run did not start.\nNo column amount."),
            text -> assertThat(text).endsWith("Note: 1 day left alone."));
  }

  private Listener webhook(String address) {
    return new Webhook(address, Examples.REDACT, warnings::add, Duration.ofMinutes(1));
  }

  @Test
  void itIsToldOfAFrozenMonthsChangeWithItsAmountAndTheStage() {
    Result stage =
        new Result(
            "restatement-1",
            Status.STAGED,
            List.of(Examples.revenue(List.of(Examples.moved("2024-01-01", "10", "25")))),
            List.of("January 2024 would move."));
    webhook(address("slack")).on(new Event.Restated(stage));

    assertThat(texts)
        .singleElement()
        .asString()
        .contains("waits in the stage restatement-1", "January 2024 would move.", "(+15)");
  }
}
