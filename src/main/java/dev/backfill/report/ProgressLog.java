package dev.backfill.report;

import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import java.io.PrintWriter;
import java.time.Clock;
import java.time.Instant;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Progress for a log: one plain line a batch. */
final class ProgressLog implements Listener {
  private final PrintWriter out;
  private final Clock clock;
  private final UnaryOperator<String> redact;
  private @Nullable ProgressEstimate estimate;

  ProgressLog(PrintWriter out, Clock clock, UnaryOperator<String> redact) {
    this.out = out;
    this.clock = clock;
    this.redact = redact;
  }

  @Override
  public void on(Event event) {
    if (event instanceof Event.Started started) {
      estimate = new ProgressEstimate(started.plan(), clock.instant());
      print(redact.apply(Headline.starting(started.plan(), started.action())));
    } else if (event instanceof Event.BatchEnded batch) {
      String timeLeft = "";
      if (estimate != null) {
        Instant now = clock.instant();
        estimate.advance(batch.table(), batch.done(), batch.total(), batch.rows(), now);
        timeLeft = estimate.timeLeft(now).map(left -> ", " + left).orElse("");
      }
      print(
          "%s %s: %s, %s%s"
              .formatted(
                  batch.table(),
                  batch.last().id(),
                  Words.share(batch.done(), batch.total(), batch.last().grain().unit()),
                  Words.count(batch.rows(), "row"),
                  timeLeft));
    } else if (event instanceof Event.Note note) {
      print(redact.apply(note.text()));
    }
  }

  private void print(String text) {
    ControlCharacters.lines(text).forEach(line -> out.print(line + "\n"));
    out.flush();
  }
}
