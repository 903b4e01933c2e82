package dev.backfill.run;

import dev.backfill.api.Labelled;
import dev.backfill.api.Result;
import dev.backfill.plan.Plan;
import dev.backfill.time.Partition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Told how a backfill advances. Calls come from the thread that runs it. */
public interface Listener {
  Listener SILENT = new Listener() {};

  /** There is work to do, and no table has been written yet. */
  default void starting(Plan plan, Action action, @Nullable String reason) {}

  /** A batch is about to be computed. */
  default void batchStarting(String table, List<Partition> batch) {}

  /**
   * A batch has ended.
   *
   * @param done the table's planned partitions that have been dealt with so far, of {@code total}
   * @param rows the rows that this batch computed
   */
  default void batchEnded(String table, Partition last, int done, int total, long rows) {}

  /** Something to say at once: a wait, a retry. */
  default void note(String text) {}

  /** The end of what {@link #starting} announced. */
  default void ended(Result result, Action action, @Nullable String reason) {}

  /** What {@link #starting} announced was cut short by an error. */
  default void aborted(String id, Action action, String error) {}

  /** A batch has completed a step. */
  default void reached(Step step, String table) {}

  /** What the command does to the tables. */
  enum Action implements Labelled {
    RUN,
    STAGE,
    PUBLISH,
    UNDO
  }

  /** A batch's steps, in order. A crash after any of them is safe. */
  enum Step {
    CLAIMED,
    COMPUTED,
    CHECKED,
    BACKED_UP,
    COMMITTED,
    RECORDED
  }
}
