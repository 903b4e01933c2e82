package dev.backfill.event;

import dev.backfill.api.Result;
import dev.backfill.plan.Plan;
import dev.backfill.time.Partition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something that happened while a backfill ran. */
public sealed interface Event {
  /** There is work to do, and no table has been written yet. */
  record Started(Plan plan, Action action, @Nullable String reason) implements Event {}

  /** A batch is about to be computed or moved. */
  record BatchStarted(String table, List<Partition> partitions) implements Event {}

  /** A batch has completed a step. */
  record StepReached(Step step, String table) implements Event {}

  /**
   * A batch has ended.
   *
   * @param done the table's planned partitions that have been dealt with so far, of {@code total}
   * @param rows the rows that this batch delivered
   */
  record BatchEnded(String table, Partition last, int done, int total, long rows)
      implements Event {}

  /** Something to say at once: a wait, a retry. */
  record Note(String text) implements Event {}

  /** The end of what {@link Started} announced. */
  record Ended(Result result, Action action, @Nullable String reason) implements Event {}

  /** What {@link Started} announced was cut short by an error. */
  record Aborted(String id, Action action, String error) implements Event {}

  /** A night has put other changes into the waiting stage. The result is of the whole stage. */
  record Restated(Result stage) implements Event {}

  /** Nobody watches a scheduled run, so it also tells of failures that move no number. */
  record ScheduleFailed(String problem, String detail) implements Event {}
}
