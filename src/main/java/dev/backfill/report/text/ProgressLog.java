package dev.backfill.report.text;

import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.report.model.ControlCharacters;
import dev.backfill.report.model.Headline;
import dev.backfill.report.model.Progress;
import dev.backfill.report.model.Words;
import java.io.PrintWriter;
import java.time.Clock;
import java.util.function.UnaryOperator;

/** Progress for a log: one plain line a batch. */
public final class ProgressLog implements Listener {
  private final PrintWriter out;

  private final UnaryOperator<String> redact;
  private final Progress progress;

  public ProgressLog(PrintWriter out, Clock clock, UnaryOperator<String> redact) {
    this.out = out;
    this.progress = new Progress(clock);
    this.redact = redact;
  }

  @Override
  public void on(Event event) {
    progress.on(event);
    if (event instanceof Event.Started started) {
      print(redact.apply(Headline.starting(started.plan(), started.action())));
    } else if (event instanceof Event.BatchEnded batch) {

      print(
          "%s %s: %s, %s%s"
              .formatted(
                  batch.table(),
                  batch.last().id(),
                  Words.share(batch.done(), batch.total(), batch.last().grain().unit()),
                  Words.count(batch.rows(), "row"),
                  progress.timeLeft().map(left -> ", " + left).orElse("")));
    } else if (event instanceof Event.Note note) {
      print(redact.apply(note.text()));
    }
  }

  private void print(String text) {
    ControlCharacters.lines(text).forEach(line -> out.print(line + "\n"));
    out.flush();
  }
}
