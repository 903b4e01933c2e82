package dev.backfill.report;

import dev.backfill.plan.Plan;
import dev.backfill.run.Listener;
import dev.backfill.time.Partition;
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
  private @Nullable ProgressEstimate headway;

  ProgressLog(PrintWriter out, Clock clock, UnaryOperator<String> redact) {
    this.out = out;
    this.clock = clock;
    this.redact = redact;
  }

  @Override
  public void starting(Plan plan, Action action, @Nullable String reason) {
    headway = new ProgressEstimate(plan, clock.instant());
    note(Headline.starting(plan, action));
  }

  @Override
  public void batchEnded(String table, Partition last, int done, int total, long rows) {
    String timeLeft = "";
    if (headway != null) {
      Instant now = clock.instant();
      headway.advance(table, done, total, rows, now);
      timeLeft = headway.timeLeft(now).map(left -> ", " + left).orElse("");
    }
    print(
        table
            + " "
            + last.id()
            + ": "
            + Words.share(done, total, last.grain().label())
            + ", "
            + Words.count(rows, "row")
            + timeLeft);
  }

  @Override
  public void note(String text) {
    print(redact.apply(text));
  }

  private void print(String text) {
    ControlCharacters.lines(text).forEach(line -> out.print(line + "\n"));
    out.flush();
  }
}
