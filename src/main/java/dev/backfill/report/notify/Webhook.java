package dev.backfill.report.notify;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.backfill.api.Outcome;
import dev.backfill.api.Result;
import dev.backfill.api.TableResult;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.report.model.ControlCharacters;
import dev.backfill.report.model.FailureGroup;
import dev.backfill.report.model.Figure;
import dev.backfill.report.model.Headline;
import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.TableImpact;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/**
 * Tells a Slack-style webhook before numbers move, and after. Staging moves none, so only the
 * waiting stage is announced.
 *
 * <p>The address is a secret. Exceptions may quote it, so their messages are never passed on.
 */
public final class Webhook implements Listener {
  private static final ObjectMapper MAPPER = new ObjectMapper();
  // Slack cuts a message at 40,000 characters, and escaping makes one character up to five.
  private static final int LONGEST_MESSAGE = 7_500;
  private static final int TOO_MANY_REQUESTS = 429;
  private static final int LONGEST_QUOTE = 600;
  private static final int MEASURES_SHOWN = 8;
  private static final int SEGMENTS_SHOWN = 5;
  private static final int FAILURES_SHOWN = 3;

  private final String address;
  private final UnaryOperator<String> redact;
  private final Consumer<String> warn;
  private final Duration timeout;

  public Webhook(
      String address, UnaryOperator<String> redact, Consumer<String> warn, Duration timeout) {
    this.address = address.strip();
    this.redact = redact;
    this.warn = warn;
    this.timeout = timeout;
  }

  @Override
  public void on(Event event) {
    if (event instanceof Event.Started started) {
      starting(started.plan(), started.action(), started.reason());
    } else if (event instanceof Event.Ended ended) {
      ended(ended.result(), ended.action(), ended.reason());
    } else if (event instanceof Event.Restated restated) {
      restated(restated.stage());
    } else if (event instanceof Event.Aborted aborted) {
      send(
          aborted.action(),
          List.of(
              Headline.subject(aborted.id(), aborted.action()) + " failed.",
              quote(aborted.error())));
    } else if (event instanceof Event.ScheduleFailed failed) {
      send(Action.RUN, List.of(quote(failed.problem()), quote(failed.detail())));
    }
  }

  private void starting(Plan plan, Action action, @Nullable String reason) {
    List<String> lines =
        opening(
            Headline.subject(plan.id(), action) + " is starting, and numbers may move.", reason);
    for (TablePlan table : plan.tables()) {
      if (!table.work().isEmpty()) {
        String count = table.grain().count(table.work().size());
        lines.add(table.table() + ": " + count + ", " + Ranges.fold(table.partitions()));
      }
    }
    send(action, lines);
  }

  private void ended(Result result, Action action, @Nullable String reason) {
    List<String> lines = opening(Headline.of(result, action), reason);
    for (TableResult table : result.tables()) {
      if (table.count(Outcome.SKIPPED) < table.partitions().size()) {
        lines.add(table.name() + ": " + Headline.outcomes(table));
        details(table).forEach(line -> lines.add("    " + line));
      }
    }
    result.notes().forEach(note -> lines.add("Note: " + quote(note)));
    send(action, lines);
  }

  /** Its notes say which frozen months would move, so they come first. */
  private void restated(Result stage) {
    List<String> lines =
        opening(
            "Frozen periods would move. The change waits in the stage %1$s: review it with diff %1$s, and publish or cancel it."
                .formatted(stage.id()),
            null);
    stage.notes().forEach(note -> lines.add(quote(note)));
    for (TableResult table : stage.tables()) {
      lines.add(table.name() + ":");
      details(table).forEach(line -> lines.add("    " + line));
    }
    send(Action.RUN, lines);
  }

  /** A table's failures, the measures that moved, and its segments. */
  private List<String> details(TableResult table) {
    List<String> lines = new ArrayList<>();
    FailureGroup.in(table).stream()
        .limit(FAILURES_SHOWN)
        .forEach(failure -> lines.add(failure.heading() + " " + quote(failure.error())));
    TableImpact impact = new TableImpact(table);
    impact.moved().stream()
        .limit(MEASURES_SHOWN)
        .map(impact::totalOf)
        .forEach(total -> lines.add(total.label() + ": " + total.beforeAndAfter()));
    impact
        .segments()
        .forEach((column, parts) -> lines.add("By " + column + ": " + segments(parts)));
    return lines;
  }

  private String segments(List<Figure> parts) {
    return parts.stream()
        .limit(SEGMENTS_SHOWN)
        .map(part -> StringUtils.abbreviate(redact.apply(part.label()), 40) + " " + part.change())
        .collect(joining(", ", "", parts.size() > SEGMENTS_SHOWN ? ", and more" : ""));
  }

  private List<String> opening(String headline, @Nullable String reason) {
    return new ArrayList<>(
        reason == null ? List.of(headline) : List.of(headline, "Reason: " + quote(reason)));
  }

  private String quote(String text) {
    return StringUtils.abbreviate(redact.apply(text), LONGEST_QUOTE);
  }

  private void send(Action action, List<String> lines) {
    if (action == Action.STAGE) {
      return;
    }
    String text =
        StringUtils.abbreviate(
            lines.stream().map(ControlCharacters::line).collect(joining("\n")), LONGEST_MESSAGE);
    // In Slack these three make links and mentions such as <!channel>.
    String escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    post(MAPPER.createObjectNode().put("text", escaped).put("mrkdwn", false).toString())
        .ifPresent(
            problem ->
                warn.accept(
                    "The webhook was not told: "
                        + problem
                        + ". The backfill is not affected; check notify.webhook."));
  }

  /** Posts the message, and returns what went wrong, if anything did. */
  private Optional<String> post(String json) {
    try {
      HttpRequest request =
          HttpRequest.newBuilder(URI.create(address))
              .timeout(timeout)
              .header("Content-Type", "application/json; charset=utf-8")
              .POST(HttpRequest.BodyPublishers.ofString(json))
              .build();
      HttpResponse<Void> reply = exchange(request);
      if (reply.statusCode() == TOO_MANY_REQUESTS) {
        Thread.sleep(pauseAfter(reply).toMillis());
        reply = exchange(request);
      }
      int status = reply.statusCode();
      return status / 100 == 2 ? Optional.empty() : Optional.of("it answered HTTP " + status);
    } catch (IllegalArgumentException e) {
      return Optional.of("its address is not an http or https URL");
    } catch (TimeoutException | ExecutionException | UncheckedIOException e) {
      boolean late = e instanceof TimeoutException || e.getCause() instanceof HttpTimeoutException;
      return Optional.of(
          late
              ? "it did not answer in time"
              : "it could not be reached ("
                  + requireNonNullElse(e.getCause(), e).getClass().getSimpleName()
                  + ")");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.of("the run was interrupted");
    }
  }

  private HttpResponse<Void> exchange(HttpRequest request)
      throws InterruptedException, ExecutionException, TimeoutException {
    // The request's own timeout ends with the reply's headers; this one covers its body too.
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .build()
        .sendAsync(request, HttpResponse.BodyHandlers.discarding())
        .get(timeout.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** The seconds that the server asks for, or else one, but no longer than an answer may take. */
  private Duration pauseAfter(HttpResponse<Void> reply) {
    Duration asked =
        Duration.ofSeconds(
            Math.max(
                0, NumberUtils.toLong(reply.headers().firstValue("Retry-After").orElse(""), 1)));
    return ObjectUtils.min(asked, timeout);
  }
}
