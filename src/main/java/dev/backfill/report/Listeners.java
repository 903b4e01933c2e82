package dev.backfill.report;

import dev.backfill.api.Result;
import dev.backfill.plan.Plan;
import dev.backfill.run.Listener;
import dev.backfill.time.Partition;
import java.io.PrintWriter;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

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

  /** Posts before numbers move and after. A post that fails is only a sentence to {@code warn}. */
  public static Listener webhook(
      String address, UnaryOperator<String> redact, Consumer<String> warn) {
    return new Webhook(address, redact, warn, WEBHOOK_TIMEOUT);
  }

  /** Tells each, in order. */
  public static Listener all(List<Listener> listeners) {
    return new Everyone(List.copyOf(listeners));
  }

  private record Everyone(List<Listener> listeners) implements Listener {
    @Override
    public void starting(Plan plan, Action action, @Nullable String reason) {
      listeners.forEach(listener -> listener.starting(plan, action, reason));
    }

    @Override
    public void batchStarting(String table, List<Partition> batch) {
      listeners.forEach(listener -> listener.batchStarting(table, batch));
    }

    @Override
    public void batchEnded(String table, Partition last, int done, int total, long rows) {
      listeners.forEach(listener -> listener.batchEnded(table, last, done, total, rows));
    }

    @Override
    public void note(String text) {
      listeners.forEach(listener -> listener.note(text));
    }

    @Override
    public void ended(Result result, Action action, @Nullable String reason) {
      listeners.forEach(listener -> listener.ended(result, action, reason));
    }

    @Override
    public void aborted(String id, Action action, String error) {
      listeners.forEach(listener -> listener.aborted(id, action, error));
    }

    @Override
    public void reached(Step step, String table) {
      listeners.forEach(listener -> listener.reached(step, table));
    }
  }
}
