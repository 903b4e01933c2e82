package dev.backfill.console.server;

import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.plan.TablePlan;
import dev.backfill.report.model.Progress;
import dev.backfill.report.model.Words;
import java.time.Clock;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One action that was started in the console, and how far it has come. */
public final class Job implements Listener {
  final String backfillId;

  /** Whether it computes or moves rows. */
  final boolean isRun;

  private final String doing;

  /** The page on which to decide anew if it is refused. */
  private final String origin;

  private final Progress progress;
  private boolean hasStarted;
  private @Nullable Ending ending;

  /** A job at one moment. */
  public record State(
      String doing,
      boolean isRun,
      String origin,
      List<Bar> bars,
      String timeLeft,
      @Nullable Ending ending) {}

  /** How a job ended. */
  public record Ending(boolean isGood, boolean isRefused, String text, List<String> notes) {}

  /** One table's progress. */
  public record Bar(String table, int done, int total, String words) {}

  Job(String backfillId, String doing, boolean isRun, String origin, Clock clock) {
    this.backfillId = backfillId;
    this.doing = doing;
    this.isRun = isRun;
    this.origin = origin;
    this.progress = new Progress(clock);
  }

  @Override
  public synchronized void on(Event event) {
    hasStarted |= event instanceof Event.Started;
    progress.on(event);
  }

  synchronized State state() {
    List<Bar> bars = progress.tables().stream().map(this::bar).toList();
    String timeLeft = hasStarted ? progress.timeLeft().orElse("working") : "checking what is to do";
    return new State(doing, isRun, origin, bars, timeLeft, ending);
  }

  private Bar bar(TablePlan table) {
    int done = progress.done(table.table());
    int total = progress.total(table.table());
    return new Bar(table.table(), done, total, Words.share(done, total, table.grain().unit()));
  }

  synchronized void end(Ending how) {
    ending = how;
  }

  synchronized boolean isLive() {
    return ending == null;
  }
}
