package dev.backfill.console;

import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.plan.Plan;
import dev.backfill.report.ProgressEstimate;
import dev.backfill.report.Words;
import java.time.Clock;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One action that was started here, and how far it has come. */
final class Job implements Listener {
  final String backfillId;
  final String doing;

  /** Whether it computes or moves rows. */
  final boolean isRun;

  /** Where to decide anew if it is refused. */
  final String origin;

  private final Clock clock;
  private @Nullable Plan plan;
  private @Nullable ProgressEstimate estimate;
  private @Nullable Ending ending;

  record Ending(boolean isGood, boolean isRefused, String text, List<String> notes) {}

  record Bar(String table, int done, int total, String words) {}

  Job(String backfillId, String doing, boolean isRun, String origin, Clock clock) {
    this.backfillId = backfillId;
    this.doing = doing;
    this.isRun = isRun;
    this.origin = origin;
    this.clock = clock;
  }

  @Override
  public synchronized void on(Event event) {
    if (event instanceof Event.Started started) {
      plan = started.plan();
      estimate = new ProgressEstimate(started.plan(), clock.instant());
    } else if (event instanceof Event.BatchEnded batch && estimate != null) {
      estimate.advance(batch.table(), batch.done(), batch.total(), batch.rows(), clock.instant());
    }
  }

  /** A job at one moment. */
  record Standing(
      String doing,
      boolean isRun,
      String origin,
      List<Bar> bars,
      String timeLeft,
      @Nullable Ending ending) {}

  synchronized Standing standing() {
    return new Standing(doing, isRun, origin, bars(), timeLeft(), ending);
  }

  private List<Bar> bars() {
    ProgressEstimate now = estimate;
    return plan == null || now == null
        ? List.of()
        : plan.tables().stream()
            .filter(table -> !table.work().isEmpty())
            .map(
                table ->
                    new Bar(
                        table.table(),
                        now.done(table.table()),
                        now.total(table.table()),
                        Words.share(
                            now.done(table.table()),
                            now.total(table.table()),
                            table.grain().unit())))
            .toList();
  }

  private String timeLeft() {
    return estimate == null
        ? "checking what is to do"
        : estimate.timeLeft(clock.instant()).orElse("working");
  }

  synchronized void end(Ending how) {
    ending = how;
  }

  synchronized @Nullable Ending ending() {
    return ending;
  }
}
