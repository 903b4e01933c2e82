package dev.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.backfill.api.BackfillException;
import dev.backfill.api.DiffOptions;
import dev.backfill.api.PipelineStatus;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.TestResults;
import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.diff.DiffRequest;
import dev.backfill.event.Listener;
import dev.backfill.io.FileAccess;
import dev.backfill.launch.S3Access;
import dev.backfill.report.Listeners;
import dev.backfill.report.text.Terminal;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.spark.LazySession;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.time.Clock;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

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
  private final SparkSession spark;
  private final Function<List<String>, Pipeline> load;
  private final List<String> overrides;
  private final @Nullable String environment;
  private final String user;
  private final BackfillService service;

  private Backfill(
      SparkSession spark,
      Function<List<String>, Pipeline> load,
      List<String> overrides,
      @Nullable String environment,
      String user) {
    this.environment = environment;
    this.user = user;
    this.spark = spark;
    this.load = load;
    this.overrides = overrides;
    this.service =
        new BackfillService(
            load.andThen(pipeline -> pipeline.in(environment)),
            overrides,
            pipeline -> LazySession.of(spark),
            Clock.systemUTC());
    S3Access.check(LazySession.of(spark), service.pipeline());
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
    return new Backfill(
        spark,
        flags -> PipelineLoader.load(absolute, storage::readText, flags, System.getenv()),
        List.of(overrides),
        null,
        Caller.userIn(System.getenv()));
  }

  /** The same pipeline in one of its {@code environments}, as with {@code --env}. */
  public Backfill environment(String name) {
    return new Backfill(spark, load, overrides, name, user);
  }

  /** The same, with acts recorded under this user's name, as with {@code BACKFILL_USER}. */
  public Backfill asUser(String name) {
    return new Backfill(spark, load, overrides, environment, name);
  }

  /** What {@link #run} would do, with the work as pending partitions. Nothing is written. */
  public Result plan(Request request) {
    return service.plan(caller(), request, false).plan().asResult();
  }

  /** How the rows would change. Nothing is written to the tables. */
  public Result diff(Request request) {
    return diff(request, DiffOptions.DEFAULT);
  }

  /** The same, split by other columns or with the changed rows written to a file. */
  public Result diff(Request request, DiffOptions options) {
    return service.diff(caller(), request, wanted(options));
  }

  /** How a past or staged backfill changed the rows. */
  public Result diff(String id) {
    return diff(id, DiffOptions.DEFAULT);
  }

  /** The same, split by other columns or with the changed rows written to a file. */
  public Result diff(String id, DiffOptions options) {
    return service.diffOf(caller(), id, wanted(options));
  }

  public Result run(Request request) {
    return service.run(caller(), request).result();
  }

  public Result resume(String id) {
    return service.resume(caller(), id, UnaryOperator.identity(), null).result();
  }

  /** Agrees to a stage that another user has made, and says in a sentence what is left to do. */
  public String approve(String id) {
    return service.approve(caller(), id, null);
  }

  /** The same, with the reason on record. */
  public String approve(String id, String reason) {
    return service.approve(caller(), id, reason);
  }

  /** Moves a staged backfill into its tables. */
  public Result publish(String id) {
    return service.publish(caller(), id, null, false).result();
  }

  /** Puts back what a backfill replaced. It refuses partitions that were rewritten since. */
  public Result undo(String id) {
    return undo(id, false);
  }

  /** The same with {@code --force}, which frozen partitions need too. */
  public Result undo(String id, boolean force) {
    return service.undo(caller(), id, force, null, false).result();
  }

  /** Where each partition stands, and the backfills on record. */
  public PipelineStatus status() {
    return status(List.of());
  }

  /** The same for the named tables alone. */
  public PipelineStatus status(List<String> tables) {
    return service.status(caller(), tables).asStatus();
  }

  /** One backfill as it is on record. */
  public Result status(String id) {
    return service.status(caller(), id).result();
  }

  /**
   * Recomputes the selection's first, middle and last partition, and compares with the stored rows.
   */
  public Result verify(Request request) {
    return verify(request, false, 1e-9);
  }

  /**
   * The same with {@code --all} and {@code --tolerance}.
   *
   * @param tolerance the relative difference allowed in FLOAT and DOUBLE values
   */
  public Result verify(Request request, boolean all, double tolerance) {
    return service.verify(caller(), request, all, tolerance);
  }

  /** Queues a backfill for the next scheduled run, and returns its id. */
  public String request(Request request) {
    return service.request(caller(), request);
  }

  /** Drops a request, a stage or a backfill's open claims, and says which in a sentence. */
  public String cancel(String id) {
    return service.cancel(caller(), id, null);
  }

  /** Checks every query and test without reading rows. Returns a summary, and then the warnings. */
  public List<String> validate() {
    return service.validate(caller());
  }

  /** Runs the named tests of the pipeline file, or all. */
  public TestResults test(String... names) {
    return service.test(caller(), List.of(names), List.of());
  }

  private DiffRequest wanted(DiffOptions options) {
    return new DiffRequest(
        options,
        DiffRequest.Depth.DIFF,
        new FileAccess(spark.sessionState().newHadoopConf())::writer);
  }

  private Caller caller() {
    PrintWriter err = new PrintWriter(new OutputStreamWriter(System.err, UTF_8), true);
    Pipeline pipeline = service.pipeline();
    Listener progress =
        Listeners.progress(Terminal.PLAIN, err, Clock.systemUTC(), pipeline::redact);
    return new Caller(user, Listeners.withWebhook(progress, pipeline), () -> false, null);
  }
}
