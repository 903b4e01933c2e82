package dev.backfill.run;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.config.Pipeline;
import dev.backfill.ledger.Header;
import dev.backfill.plan.Plan;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Everything that can be done with a pipeline. Each call looks at the tables anew.
 *
 * <p>A call that is refused before any write throws {@link BackfillException}; other endings are in
 * its result's status.
 */
public final class Engine {
  private final SparkSession spark;
  private final Pipeline pipeline;
  private final Surroundings surroundings;

  public Engine(SparkSession spark, Pipeline pipeline, Surroundings surroundings) {
    this.spark = spark;
    this.pipeline = pipeline;
    this.surroundings = surroundings;
  }

  /**
   * The plan that {@link #run} would execute. A trial computes one partition, without writing, for
   * the estimate.
   */
  public Preview plan(Request request, boolean trial) {
    long began = System.nanoTime();
    return with(
        workspace -> {
          Planning planning = Planning.of(workspace, request);
          Plan plan = planning.plan();
          for (Header queued : new Runs(workspace).queuedFor(request)) {
            Plan note =
                new Plan(
                    queued.id(),
                    List.of(),
                    List.of(
                        "The request %s (%s) is queued, and included."
                            .formatted(queued.id(), queued.request().selection().asFlags())));
            plan =
                Merged.of(
                    Merged.of(plan, note),
                    Planning.resuming(workspace, queued, queued.request()).plan());
          }
          Duration startUp = Duration.ofNanos(System.nanoTime() - began);
          return new Preview(
              plan,
              (trial
                      ? Estimates.fromTrial(workspace, planning, startUp)
                      : Estimates.fromRecord(workspace.ledger(), planning.tables(), plan, startUp))
                  .orElse(null));
        });
  }

  public Result run(Request request) {
    return with(workspace -> new Runs(workspace).run(request));
  }

  /**
   * Continues a backfill, by default the last unfinished one. {@code adjust} may change its pace
   * and waivers.
   */
  public Result resume(@Nullable String id, UnaryOperator<Request> adjust) {
    return with(workspace -> new Runs(workspace).resume(id, adjust));
  }

  /** The named tables, or all. */
  public Overview status(List<String> tables) {
    return with(workspace -> Standings.of(workspace, tables));
  }

  public BackfillDetails describe(String id) {
    return with(workspace -> new History(workspace, workspace.header(id)).dossier());
  }

  /** What a run of the selection would change, without writing. */
  public Result diff(Request request) {
    return with(workspace -> new Rehearsal(workspace, request).run());
  }

  /** What a past or staged backfill changed, by default the last one. */
  public Result diffOf(@Nullable String id) {
    return with(
        workspace ->
            new History(
                    workspace,
                    id != null
                        ? workspace.header(id)
                        : workspace.ledger().headers().stream()
                            .filter(header -> !header.tables().isEmpty())
                            .reduce((older, newer) -> newer)
                            .orElseThrow(
                                () ->
                                    BackfillException.refused(
                                        "Cannot show a diff.",
                                        "no backfill has run yet.",
                                        "select partitions with --start and --end.")))
                .diff());
  }

  public Result publish(String id) {
    return with(workspace -> new Publish(workspace, workspace.header(id)).run());
  }

  public Result undo(String id, boolean force, @Nullable String reason) {
    return with(workspace -> new Undo(workspace, workspace.header(id), force).run(reason));
  }

  /**
   * Recomputes partitions one at a time and compares: those that match are unchanged, the others
   * failed.
   *
   * @param all every selected partition, not only the first, middle and last; no selection means
   *     the finished ones
   * @param tolerance the relative difference allowed in FLOAT and DOUBLE values
   */
  public Result verify(Request request, boolean all, double tolerance) {
    return with(workspace -> new Verify(workspace, request, tolerance).run(all));
  }

  /** Queues a backfill for the next scheduled run, and returns its id. */
  public String request(Request request) {
    return with(workspace -> new Runs(workspace).queue(request));
  }

  /** Returns what was dropped, in a sentence. */
  public String cancel(String id) {
    return with(workspace -> Housekeeping.cancel(workspace, id));
  }

  /** Returns a sentence for each thing removed or spared. */
  public List<String> clean(Duration olderThan) {
    return with(workspace -> Housekeeping.clean(workspace, olderThan));
  }

  private <T> T with(Function<Workspace, T> command) {
    String callersLabel = spark.sparkContext().getLocalProperty("spark.job.description");
    try {
      Workspace workspace = Workspace.open(spark, pipeline, surroundings);
      // Spark takes some settings, such as the Java type of a timestamp, from the active session.
      return workspace
          .spark()
          .withActive(
              () -> {
                T answer = command.apply(workspace);
                workspace.progress().leaveRecap();
                return answer;
              });
    } finally {
      spark.sparkContext().setJobDescription(callersLabel);
    }
  }
}
