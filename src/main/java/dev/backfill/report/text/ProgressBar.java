package dev.backfill.report.text;

import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.plan.Plan;
import dev.backfill.report.model.ControlCharacters;
import dev.backfill.report.model.Headline;
import dev.backfill.report.model.Progress;
import dev.backfill.report.model.Words;
import dev.backfill.spark.Background;
import dev.backfill.time.Grain;
import java.io.PrintWriter;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Progress for a terminal: one line, redrawn in place, that is gone when the result is printed. */
public final class ProgressBar implements Listener {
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

  private final Progress progress;
  private @Nullable ScheduledExecutorService ticker;
  private Instant startedAt = Instant.EPOCH;
  private String table = "";
  private String unit = "partition";
  private int inBatch;
  private String drawn = "";

  public ProgressBar(
      Terminal terminal, PrintWriter out, Clock clock, UnaryOperator<String> redact) {
    this.terminal = terminal;
    this.out = out;
    this.clock = clock;
    this.progress = new Progress(clock);
    this.redact = redact;
  }

  @Override
  public synchronized void on(Event event) {
    progress.on(event);
    if (event instanceof Event.Started started) {
      start(started.plan(), started.action());
    } else if (event instanceof Event.BatchStarted batch && !batch.partitions().isEmpty()) {
      enter(batch.table(), batch.partitions().get(0).grain(), batch.partitions().size());
    } else if (event instanceof Event.BatchEnded batch) {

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

    // A batch may take minutes, and a line that stands still looks like a hang.
    ticker = Background.timer();
    var unused =
        ticker.scheduleWithFixedDelay(
            this::draw, REDRAW_MILLIS, REDRAW_MILLIS, TimeUnit.MILLISECONDS);
    progress.tables().stream()
        .findFirst()
        .ifPresent(first -> enter(first.table(), first.grain(), 0));
  }

  private void note(String text) {
    show("");
    out.print(new TextReport(terminal, redact).sentences(List.of(text)));
    out.flush();
    draw();
  }

  private void enter(String name, Grain grain, int batchSize) {
    progress.enter(name);
    table = name;
    unit = grain.unit();
    inBatch = batchSize;
    draw();
  }

  private void stop() {
    if (ticker != null) {
      ticker.shutdown();
    }
    ticker = null;
    show("");
  }

  private synchronized void draw() {
    if (ticker == null) {
      return;
    }
    Instant now = clock.instant();
    int done = progress.done(table);
    int total = Math.max(1, Math.max(done, progress.total(table)));
    String time =
        progress.timeLeft().orElse(Words.duration(Duration.between(startedAt, now)) + " so far");
    String figures =
        Words.share(done, total, unit)
            + ", "
            + Words.count(progress.rows(table), "row")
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
