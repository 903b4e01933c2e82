package dev.backfill.report;

import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.plan.Plan;
import dev.backfill.time.Grain;
import java.io.PrintWriter;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Progress for a terminal: one line, redrawn in place, that is gone when the result is printed. */
final class ProgressBar implements Listener {
  private static final String ERASE_LINE = "\r\033[K";
  private static final long REDRAW_MILLIS = 250;
  private static final int WIDEST_BAR = 30;
  private static final int NARROWEST_BAR = 5;
  // Room kept for the figures, so that the bar does not change its length as they do.
  private static final int USUAL_FIGURES = 48;

  private final Terminal terminal;
  private final PrintWriter out;
  private final Clock clock;
  private final UnaryOperator<String> redact;

  private @Nullable ProgressEstimate estimate;
  private @Nullable Timer ticker;
  private Instant startedAt = Instant.EPOCH;
  private String table = "";
  private String unit = "partition";
  private int inBatch;
  private String drawn = "";

  ProgressBar(Terminal terminal, PrintWriter out, Clock clock, UnaryOperator<String> redact) {
    this.terminal = terminal;
    this.out = out;
    this.clock = clock;
    this.redact = redact;
  }

  @Override
  public synchronized void on(Event event) {
    if (event instanceof Event.Started started) {
      start(started.plan(), started.action());
    } else if (event instanceof Event.BatchStarted batch && !batch.partitions().isEmpty()) {
      enter(batch.table(), batch.partitions().get(0).grain(), batch.partitions().size());
    } else if (event instanceof Event.BatchEnded batch) {
      if (estimate != null) {
        estimate.advance(batch.table(), batch.done(), batch.total(), batch.rows(), clock.instant());
      }
      enter(batch.table(), batch.last().grain(), 0);
    } else if (event instanceof Event.Note note) {
      note(note.text());
    } else if (event instanceof Event.Ended || event instanceof Event.Aborted) {
      stop();
    }
  }

  private void start(Plan plan, Action action) {
    stop();
    note(Headline.starting(plan, action));
    startedAt = clock.instant();
    estimate = new ProgressEstimate(plan, startedAt);
    plan.tables().stream()
        .filter(planned -> !planned.work().isEmpty())
        .findFirst()
        .ifPresent(first -> enter(first.table(), first.grain(), 0));
    // A batch may take minutes, and a line that stands still looks like a hang.
    ticker = new Timer("backfill-progress", true);
    ticker.schedule(
        new TimerTask() {
          @Override
          public void run() {
            draw();
          }
        },
        REDRAW_MILLIS,
        REDRAW_MILLIS);
  }

  private void note(String text) {
    show("");
    out.print(new TextReport(terminal, redact).sentences(List.of(text)));
    out.flush();
    draw();
  }

  private void enter(String name, Grain grain, int batchSize) {
    if (estimate != null) {
      estimate.enter(name);
    }
    table = name;
    unit = grain.unit();
    inBatch = batchSize;
    draw();
  }

  private void stop() {
    if (ticker != null) {
      ticker.cancel();
    }
    estimate = null;
    show("");
  }

  private synchronized void draw() {
    if (estimate == null) {
      return;
    }
    Instant now = clock.instant();
    int done = estimate.done(table);
    int total = Math.max(1, Math.max(done, estimate.total(table)));
    String time =
        estimate.timeLeft(now).orElse(Words.duration(Duration.between(startedAt, now)) + " so far");
    String figures =
        Words.share(done, total, unit)
            + ", "
            + Words.count(estimate.rows(table), "row")
            + ", "
            + time;
    String name =
        StringUtils.abbreviate(ControlCharacters.line(table), Math.max(4, terminal.width() / 4));
    // A line that reaches the last column wraps, and then cannot be redrawn.
    int room = terminal.width() - 1;
    int size =
        Math.min(
            WIDEST_BAR,
            room - (name + " [] ").length() - Math.max(figures.length(), USUAL_FIGURES));
    if (size < NARROWEST_BAR) {
      show(StringUtils.left(name + ": " + figures, room));
      return;
    }
    int full = (int) ((long) size * done / total);
    int reached = (int) Math.min(size, (long) size * (done + inBatch) / total);
    show(
        name
            + " ["
            + terminal.paint(AnsiColor.GOOD, "#".repeat(full))
            + terminal.paint(AnsiColor.WAITING, ">".repeat(reached - full))
            + ".".repeat(size - reached)
            + "] "
            + figures);
  }

  private void show(String line) {
    if (!line.equals(drawn)) {
      drawn = line;
      out.print(ERASE_LINE + line);
      out.flush();
    }
  }
}
