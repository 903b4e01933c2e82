package dev.backfill.run;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.config.Pipeline;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Everything that can be done with a pipeline. Each call looks at the tables anew.
 *
 * <p>A call that is refused before any write throws {@link BackfillException}; other endings are in its result's status.
 */
public final class Engine {
  public Engine(SparkSession spark, Pipeline pipeline, Surroundings surroundings) {}

  /** The plan that {@link #run} would execute. A trial computes one partition, without writing, for the estimate. */
  public Preview plan(Request request, boolean trial) { throw new UnsupportedOperationException(); }

  public Result run(Request request) { throw new UnsupportedOperationException(); }

  /** Continues a backfill, by default the last unfinished one. {@code adjust} may change its pace and waivers. */
  public Result resume(@Nullable String id, UnaryOperator<Request> adjust) { throw new UnsupportedOperationException(); }

  /** The named tables, or all. */
  public Overview status(List<String> tables) { throw new UnsupportedOperationException(); }

  public Dossier describe(String id) { throw new UnsupportedOperationException(); }

  /** What a run of the selection would change, without writing. */
  public Result diff(Request request) { throw new UnsupportedOperationException(); }

  /** What a past or staged backfill changed, by default the last one. */
  public Result diffOf(@Nullable String id) { throw new UnsupportedOperationException(); }

  public Result publish(String id) { throw new UnsupportedOperationException(); }

  public Result undo(String id, boolean force, @Nullable String reason) { throw new UnsupportedOperationException(); }

  /**
   * Recomputes partitions one at a time and compares: those that match are unchanged, the others failed.
   *
   * @param all every selected partition, not only the first, middle and last; no selection means the finished ones
   * @param tolerance the relative difference allowed in FLOAT and DOUBLE values
   */
  public Result verify(Request request, boolean all, double tolerance) { throw new UnsupportedOperationException(); }

  /** Queues a backfill for the next scheduled run, and returns its id. */
  public String request(Request request) { throw new UnsupportedOperationException(); }

  /** Returns what was dropped, in a sentence. */
  public String cancel(String id) { throw new UnsupportedOperationException(); }

  /** Returns a sentence for each thing removed or spared. */
  public List<String> clean(Duration olderThan) { throw new UnsupportedOperationException(); }
}
