package dev.backfill.service;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Selection;
import dev.backfill.api.Status;
import dev.backfill.api.TestResults;
import dev.backfill.bind.BoundTables;
import dev.backfill.config.Pipeline;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.DiffRequest;
import dev.backfill.diff.PastBackfill;
import dev.backfill.diff.Proposal;
import dev.backfill.diff.ShownRows;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.io.Errors;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.plan.Plan;
import dev.backfill.run.Completion;
import dev.backfill.run.Pacer;
import dev.backfill.spark.EarlySettings;
import dev.backfill.spark.LazySession;
import dev.backfill.spark.PinnedSession;
import dev.backfill.state.StateFolders;
import dev.backfill.status.Overview;
import dev.backfill.status.Preview;
import dev.backfill.status.RecordReader;
import dev.backfill.status.Records;
import dev.backfill.status.StatusReader;
import dev.backfill.status.Survey;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Everything that can be done with a pipeline. It keeps nothing between calls, and each brings its
 * own {@link Caller}, so several can run at once.
 *
 * <p>A call that is refused before any write throws {@link BackfillException}; other endings are in
 * its result's status.
 */
public final class BackfillService {
  private final Pipelines pipelines;
  private final Function<Pipeline, LazySession> session;
  private final Clock clock;

  /**
   * Loads the pipeline, and starts nothing.
   *
   * @param load reads the pipeline file with some {@code --set} flags
   * @param session asked at each call for a Spark that can reach the pipeline's locations
   */
  public BackfillService(
      Function<List<String>, Pipeline> load,
      List<String> overrides,
      Function<Pipeline, LazySession> session,
      Clock clock) {
    this(new Pipelines(load, overrides), session, clock);
  }

  private BackfillService(
      Pipelines pipelines, Function<Pipeline, LazySession> session, Clock clock) {
    this.pipelines = pipelines;
    this.session = session;
    this.clock = clock;
  }

  /** For a caller that serves many backfills: the flags that each recorded win over its own. */
  public BackfillService withFlagsAsDefaults() {
    return new BackfillService(pipelines.asDefaults(), session, clock);
  }

  /** The {@code --set} flags that a command needs, lest this service's override the backfill's. */
  public String flagsToRepeat(BackfillRecord backfill) {
    return pipelines.given().flags().contradictedBy(backfill.setup().overrides());
  }

  public Pipeline pipeline() {
    return pipelines.given().pipeline();
  }

  /** With the flags that the backfill recorded. */
  public Pipeline pipelineOf(BackfillRecord backfill) {
    return pipelines.toContinue(backfill).pipeline();
  }

  /** The plan that {@link #run} would execute. A trial computes one partition for the estimate. */
  public Preview plan(Caller caller, Request request, boolean trial) {
    requireSafeCommits(pipeline());
    return named(caller, request)
        .map(named -> planNamed(caller, named, trial))
        .orElseGet(
            () -> new Preview(new Plan("plan", List.of(), List.of(ChangedTables.NONE)), null, ""));
  }

  private Preview planNamed(Caller caller, Request request, boolean trial) {
    return call(
        caller,
        at ->
            new PlanBackfill(at)
                .preview(
                    request,
                    trial,
                    queued ->
                        actOn(
                            queued,
                            pipelines.toServe(queued),
                            at,
                            its -> new PlanBackfill(its).ofRequest(queued))));
  }

  public Completion run(Caller caller, Request request) {
    return named(caller, request)
        .map(named -> runNamed(caller, named))
        .orElseGet(() -> Completion.idle("run", Action.RUN, ChangedTables.NONE));
  }

  private Completion runNamed(Caller caller, Request request) {
    try {
      return quickly(caller, answers -> answers.idleRun(request))
          .orElseGet(
              () ->
                  write(
                      caller,
                      at -> {
                        Pacer pacer = at.pacer(request.pace());
                        Completion own = new RunBackfill(at).run(request, pacer);
                        return new ApproveStage(at)
                            .guided(
                                new RequestQueue(at)
                                    .serveAfter(
                                        own,
                                        request,
                                        pacer,
                                        (queued, its) -> serve(at, queued, its)));
                      }));
    } catch (Exception | LinkageError e) {
      // One that was cut short has told the listener already.
      if (request.selection().isScheduled()
          && !(e instanceof BackfillException known && known.status() == Status.FAILED)) {
        Listener.all(List.of(caller.listener()))
            .on(
                new Event.ScheduleFailed(
                    "The scheduled run did not start.", Errors.describe(e, pipeline())));
      }
      throw e;
    }
  }

  private Completion serve(Workspace at, BackfillRecord queued, Pacer pacer) {
    Completion served =
        writeOn(
            queued,
            pipelines.toServe(queued),
            at,
            its -> new RunBackfill(its).serve(queued, pacer));
    return new Completion(
        served.result(),
        served.action(),
        served.next().stream().map(next -> next + flagsToRepeat(queued)).toList());
  }

  /**
   * Continues a backfill, by default the last unfinished. {@code adjust} adds a pace and waivers.
   */
  public Completion resume(
      Caller caller, @Nullable String id, UnaryOperator<Request> adjust, @Nullable String reason) {
    return call(
        pipelines.given(),
        caller,
        true,
        at -> {
          BackfillRecord backfill =
              id != null
                  ? at.ledger().require(id)
                  : last(at, one -> one.state() == BackfillRecord.State.UNFINISHED)
                      .orElseThrow(
                          () ->
                              BackfillException.refused(
                                  "Cannot resume.",
                                  "no backfill is unfinished.",
                                  "start one with run, or name one: resume ID."));
          if (!Lifecycle.admits(Lifecycle.Command.RESUME, backfill)) {
            return Completion.idle(
                backfill.id(), Action.RUN, backfill.id() + " is already finished.");
          }
          Request request = adjust.apply(backfill.request());
          Act act = at.act(Act.Kind.RESUME, reason);
          String undoes = backfill.undoes();
          return undoes != null
              ? undo(at, at.ledger().require(undoes), request, act, false)
              : writeOn(
                  backfill,
                  pipelines.toContinue(backfill),
                  at,
                  its ->
                      new ApproveStage(its)
                          .guided(new RunBackfill(its).resume(backfill, request, act)));
        });
  }

  /** The plan that {@link #resume} would execute for a backfill that is no undo. */
  public Preview planRest(Caller caller, String id) {
    return call(
        caller,
        at -> {
          BackfillRecord backfill = at.ledger().require(id);
          Lifecycle.admits(Lifecycle.Command.RESUME, backfill);
          return actOn(
              backfill,
              pipelines.toContinue(backfill),
              at,
              its -> new PlanBackfill(its).ofRest(backfill));
        });
  }

  public Completion publish(Caller caller, String id, @Nullable String reason, boolean dryRun) {
    return call(
        caller,
        at -> {
          BackfillRecord stage = at.ledger().require(id);
          return Lifecycle.admits(Lifecycle.Command.PUBLISH, stage)
              ? writeOn(
                  stage,
                  pipelines.toContinue(stage),
                  at,
                  its -> new MoveRows(its).publish(stage, reason, dryRun))
              : Completion.idle(stage.id(), Action.PUBLISH, stage.id() + " is already published.");
        });
  }

  /** {@code force} also puts back partitions that were rewritten since. */
  public Completion undo(
      Caller caller, String id, boolean force, @Nullable String reason, boolean dryRun) {
    return call(
        caller,
        at -> {
          BackfillRecord original = at.ledger().require(id);
          Request request =
              new Request(
                  original.request().selection(),
                  Pace.DEFAULT,
                  null,
                  reason,
                  force,
                  false,
                  false,
                  List.of());
          return undo(at, original, request, at.act(Act.Kind.UNDO, reason), dryRun);
        });
  }

  private Completion undo(
      Workspace at, BackfillRecord original, Request request, Act act, boolean dryRun) {
    return writeOn(
        original,
        pipelines.toFindTables(original, at.ledger().takesBack(original)),
        at,
        its -> new MoveRows(its).undo(original, request, act, dryRun));
  }

  /** Records that the caller agrees to a stage as it is now, and returns what is left to do. */
  public String approve(Caller caller, String id, @Nullable String reason) {
    return lookAt(
        caller,
        at -> at.ledger().require(id),
        (at, stage) -> {
          requireSafeCommits(at.pipeline());
          return new ApproveStage(at).run(stage.id(), reason);
        });
  }

  /**
   * What is on record, each time that it is asked, at the cost of one listing while nothing has
   * changed.
   */
  public Supplier<Records> watch(Caller caller) {
    Workspace at = open(pipelines.given(), caller);
    RecordReader reader = new RecordReader(at.pipeline(), at.progress(), clock);
    return () -> at.call(same -> reader.read());
  }

  /** The named tables, or all. */
  public Overview status(Caller caller, List<String> names) {
    Selection selection = StatusReader.everything(names);
    return quickly(caller, answers -> answers.status(names))
        .orElseGet(
            () ->
                call(
                    caller,
                    at -> {
                      BoundTables tables = at.binder().tables(selection);
                      return StatusReader.overview(
                          at.ledger(),
                          at.progress().runStats(),
                          tables.models(),
                          at.binder().observer(tables),
                          StatusReader.snapshots(at.pipeline(), tables.snapshots().ledger(), names),
                          selection,
                          at.clock().now());
                    }));
  }

  public Survey survey(Caller caller) {
    return call(caller, at -> new SurveyProject(at).run());
  }

  /** One backfill as it is on record, whatever has become of its tables. */
  public BackfillDetails status(Caller caller, String id) {
    return call(caller, at -> details(at, at.ledger().require(id), DiffRequest.Depth.TOTALS));
  }

  /** The same, for a page that speaks of the pipeline's tables. */
  public BackfillDetails report(Caller caller, String id) {
    return lookAt(
        caller,
        at -> at.ledger().require(id),
        (at, backfill) -> details(at, backfill, DiffRequest.Depth.REPORT));
  }

  private static BackfillDetails details(
      Workspace at, BackfillRecord backfill, DiffRequest.Depth depth) {
    return past(at, backfill)
        .details(
            at.folders().has(StateFolders.Area.BACKUPS, backfill.id()),
            DiffRequest.to(depth),
            new ApproveStage(at)::before);
  }

  private static PastBackfill past(Workspace at, BackfillRecord backfill) {
    return new PastBackfill(at.progress(), at.explainer(), at.pipeline(), backfill);
  }

  /** What a run of the selection would change, without writing. */
  public Result diff(Caller caller, Request request, DiffRequest wanted) {
    return named(caller, request)
        .map(named -> call(caller, at -> new DiffSelection(at).diff(named, wanted)))
        .orElseGet(() -> ProposeChange.ofNothing(caller).details().result());
  }

  /** The same with its SQL, its checks and what all history would take, for a pull request. */
  public Proposal propose(Caller caller, Request request, DiffRequest wanted) {
    return named(caller, request)
        .map(
            named ->
                call(caller, at -> new ProposeChange(at, production(caller)).of(named, wanted)))
        .orElseGet(() -> ProposeChange.ofNothing(caller));
  }

  /** With {@code --changed} replaced by the tables that it means; empty if it means none. */
  private Optional<Request> named(Caller caller, Request request) {
    return request.selection().changed()
        ? production(caller).call(at -> new ChangedTables(at).named(request))
        : Optional.of(request);
  }

  private Request requireNamed(Caller caller, Request request) {
    return named(caller, request)
        .orElseThrow(
            () ->
                BackfillException.refused(
                    "Cannot select any table.", ChangedTables.NONE, "leave out --changed."));
  }

  private Workspace production(Caller caller) {
    return open(new Pipelines.Loaded(pipeline().inProduction(), pipelines.given().flags()), caller);
  }

  /** What a past or staged backfill changed, by default the last one. */
  public Result diffOf(Caller caller, @Nullable String id, DiffRequest wanted) {
    return lookAt(
        caller,
        at ->
            id != null
                ? at.ledger().require(id)
                : last(at, one -> !one.tables().isEmpty())
                    .orElseThrow(
                        () ->
                            BackfillException.refused(
                                "Cannot show a diff.",
                                "no backfill has run yet.",
                                "select partitions with --start and --end.")),
        (at, backfill) -> past(at, backfill).diff(wanted));
  }

  /**
   * Recomputes partitions one at a time: those that match are unchanged, the others failed.
   *
   * @param all every selected partition, not only the first, middle and last; no selection means
   *     the finished ones
   * @param tolerance the relative difference allowed in FLOAT and DOUBLE values
   */
  public Result verify(Caller caller, Request request, boolean all, double tolerance) {
    return call(
        caller, at -> new VerifyRows(at).run(requireNamed(caller, request), all, tolerance));
  }

  /** The first rows that the selected tables' queries give. No table is written. */
  public ShownRows show(Caller caller, Request request, int limit) {
    return call(caller, at -> new DiffSelection(at).show(requireNamed(caller, request), limit));
  }

  /** Checks every query and test without reading rows, and returns a summary and the warnings. */
  public List<String> validate(Caller caller) {
    return checkProject(caller, CheckProject::validate);
  }

  /** Runs the named tests, or all, of the named tables, or of all. */
  public TestResults test(Caller caller, List<String> names, List<String> tables) {
    return checkProject(caller, project -> project.test(names, tables));
  }

  private <T> T checkProject(Caller caller, Function<CheckProject, T> command) {
    SparkSession callers = session.apply(pipeline()).get();
    SparkSession small = PinnedSession.forFewRows(callers, pipeline().zone());
    return small.withActive(
        () ->
            command.apply(
                new CheckProject(
                    small, callers, pipeline(), caller.clock(clock, pipeline().zone()).now())));
  }

  /** Queues a backfill for the next scheduled run, and returns its id. */
  public String request(Caller caller, Request request) {
    return write(caller, at -> new RequestQueue(at).add(requireNamed(caller, request)));
  }

  /** Returns what was dropped, in a sentence. */
  public String cancel(Caller caller, String id, @Nullable String reason) {
    requireSafeCommits(pipeline());
    return call(caller, at -> new CancelBackfill(at).run(id, at.act(Act.Kind.CANCEL, reason)));
  }

  /** Returns a sentence for each thing removed or spared. */
  public List<String> clean(Caller caller, Duration olderThan) {
    return call(caller, at -> new CleanState(at).run(olderThan));
  }

  private static Optional<BackfillRecord> last(Workspace at, Predicate<BackfillRecord> wanted) {
    return at.ledger().backfills().stream().filter(wanted).reduce((older, newer) -> newer);
  }

  /** The check in front of the staircase. It is made only while Spark has not started. */
  private <T> Optional<T> quickly(Caller caller, Function<QuickAnswers, Optional<T>> question) {
    LazySession spark = session.apply(pipeline());
    return spark
        .beforeStart()
        .filter(early -> caller.seen() == null)
        .flatMap(
            early ->
                question.apply(
                    new QuickAnswers(
                        pipelines.given(),
                        early.settings(),
                        new FileAccess(spark::fileSystemOf),
                        caller.clock(clock, pipeline().zone()))));
  }

  private <T> T call(Caller caller, Function<Workspace, T> command) {
    return call(pipelines.given(), caller, false, command);
  }

  /** For a command that may write state even when it finds nothing to do. */
  private <T> T write(Caller caller, Function<Workspace, T> command) {
    requireSafeCommits(pipeline());
    return call(pipelines.given(), caller, true, at -> command.apply(at.requireFreezeStands()));
  }

  private void requireSafeCommits(Pipeline pipeline) {
    UnsafeCommits.refuse(session.apply(pipeline), pipeline);
  }

  /** A session that someone else made may have functions of its own, so nothing is kept of it. */
  private <T> T call(
      Pipelines.Loaded loaded, Caller caller, boolean mayWrite, Function<Workspace, T> command) {
    return open(loaded, caller)
        .call(
            at -> {
              T answer = command.apply(at);
              EarlySettings own = session.apply(loaded.pipeline()).earlySettings().orElse(null);
              if (own != null && (mayWrite || at.progress().hasAppended())) {
                at.binder()
                    .last()
                    .ifPresent(
                        tables ->
                            new QuickAnswers(loaded, own.settings(), at.files(), at.clock())
                                .keep(tables, at.binder().observer(tables), at.progress()));
              }
              return answer;
            });
  }

  /** For a command that needs a backfill's tables, but not its queries. */
  private <T> T lookAt(
      Caller caller,
      Function<Workspace, BackfillRecord> find,
      BiFunction<Workspace, BackfillRecord, T> command) {
    return call(
        caller,
        at -> {
          BackfillRecord backfill = find.apply(at);
          return actOn(
              backfill,
              pipelines.toFindTables(backfill, true),
              at,
              its -> command.apply(its, backfill));
        });
  }

  private <T> T writeOn(
      BackfillRecord backfill,
      Pipelines.Loaded recorded,
      Workspace current,
      Function<Workspace, T> command) {
    requireSafeCommits(recorded.pipeline());
    return actOn(backfill, recorded, current, at -> command.apply(at.requireFreezeStands()));
  }

  /** Runs a command on the pipeline that a backfill recorded, if its tables are still the same. */
  private <T> T actOn(
      BackfillRecord backfill,
      Pipelines.Loaded recorded,
      Workspace current,
      Function<Workspace, T> command) {
    Function<Workspace, T> checked =
        at -> {
          at.requireTablesOf(backfill);
          return command.apply(at);
        };
    return recorded.equals(pipelines.given())
        ? checked.apply(current)
        : call(recorded, current.caller(), false, checked);
  }

  private Workspace open(Pipelines.Loaded loaded, Caller caller) {
    return Workspace.open(
        session.apply(loaded.pipeline()).get(), loaded, pipelines.relocated(loaded), clock, caller);
  }
}
