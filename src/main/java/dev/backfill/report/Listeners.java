package dev.backfill.report;

import dev.backfill.config.Pipeline;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.report.notify.Webhook;
import dev.backfill.report.text.ProgressBar;
import dev.backfill.report.text.ProgressLog;
import dev.backfill.report.text.Terminal;
import java.io.PrintWriter;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** The ways to follow a backfill while it runs. */
public final class Listeners {
  private static final Duration WEBHOOK_TIMEOUT = Duration.ofSeconds(5);

  private Listeners() {}

  /** A live bar on a terminal, and otherwise one plain line a batch. */
  public static Listener progress(
      Terminal terminal, PrintWriter out, Clock clock, UnaryOperator<String> redact) {
    return terminal.interactive()
        ? new ProgressBar(terminal, out, clock, redact)
        : new ProgressLog(out, clock, redact);
  }

  /**
   * Adds the pipeline's webhook, which hears only of production. A post that fails is a note to the
   * first.
   */
  public static Listener withWebhook(Listener progress, Pipeline pipeline) {
    String address = pipeline.webhook();
    if (address == null || pipeline.environment() != null) {
      return progress;
    }
    Consumer<String> warn = text -> progress.on(new Event.Note(text));
    return Listener.all(
        List.of(progress, new Webhook(address, pipeline::redact, warn, WEBHOOK_TIMEOUT)));
  }
}
