package dev.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.io.FileAccess;
import dev.backfill.report.Listeners;
import dev.backfill.report.Terminal;
import dev.backfill.run.Engine;
import dev.backfill.run.Listener;
import dev.backfill.run.Surroundings;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.time.Clock;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;

/**
 * A pipeline's commands, for a notebook or another Spark job.
 *
 * <pre>{@code
 * Backfill backfill = Backfill.load(spark, "s3a://my-bucket/backfill/revenue.conf");
 * Result result = backfill.run(Request.builder().range("2024-01-01", "2024-03-31").build());
 * }</pre>
 *
 * <p>A call that is refused throws {@link BackfillException}. Any other ending, a failed partition
 * included, is in the result's {@link Result#status() status}. Progress and warnings go to stderr.
 * The session needs Delta's extension; its SQL settings stay as they are, and it is never stopped.
 */
public final class Backfill {
  private final Engine engine;

  private Backfill(Engine engine) {
    this.engine = engine;
  }

  /**
   * Reads and validates a pipeline file.
   *
   * @param location a URI, or a path on the session's default file system
   * @param overrides each as {@code --set} takes it: {@code vars.vat=0.19}
   */
  public static Backfill load(SparkSession spark, String location, String... overrides) {
    S3Access.serveS3Scheme(spark);
    FileAccess storage = new FileAccess(spark.sessionState().newHadoopConf());
    String absolute =
        storage.at(location, (fileSystem, path) -> fileSystem.makeQualified(path).toString());
    Pipeline pipeline =
        PipelineLoader.load(absolute, storage::readText, List.of(overrides), System.getenv());

    Clock clock = Clock.systemUTC();
    Listener listener = listener(pipeline, clock);
    S3Access.check(spark, pipeline).forEach(listener::note);
    return new Backfill(
        new Engine(
            spark,
            pipeline,
            new Surroundings(clock, null, System.getProperty("user.name"), listener, () -> false)));
  }

  /** What {@link #run} would do, with the work as pending partitions. Nothing is written. */
  public Result plan(Request request) {
    return engine.plan(request, false).plan().asResult();
  }

  /** How the rows would change. Nothing is written to the tables. */
  public Result diff(Request request) {
    return engine.diff(request);
  }

  /** How a past or staged backfill changed the rows. */
  public Result diff(String id) {
    return engine.diffOf(id);
  }

  public Result run(Request request) {
    return engine.run(request);
  }

  public Result resume(String id) {
    return engine.resume(id, UnaryOperator.identity());
  }

  /** Moves a staged backfill into its tables. */
  public Result publish(String id) {
    return engine.publish(id);
  }

  /** Puts back what a backfill replaced. It refuses partitions that were rewritten since. */
  public Result undo(String id) {
    return engine.undo(id, false, null);
  }

  private static Listener listener(Pipeline pipeline, Clock clock) {
    PrintWriter err = new PrintWriter(new OutputStreamWriter(System.err, UTF_8), true);
    Listener progress = Listeners.progress(Terminal.PLAIN, err, clock, pipeline::redact);
    String webhook = pipeline.webhook();
    return webhook == null
        ? progress
        : Listeners.all(
            List.of(progress, Listeners.webhook(webhook, pipeline::redact, progress::note)));
  }
}
