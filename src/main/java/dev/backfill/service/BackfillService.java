package dev.backfill.service;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TestResults;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.history.BackfillDetails;
import dev.backfill.history.DiffRequest;
import dev.backfill.history.Overview;
import dev.backfill.history.Preview;
import dev.backfill.history.RecordReader;
import dev.backfill.history.Records;
import dev.backfill.io.Errors;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.ledger.PreviewStamp;
import dev.backfill.plan.Plan;
import dev.backfill.run.Completion;
import dev.backfill.run.Pacer;
import dev.backfill.run.ShownRows;
import dev.backfill.spark.Engine;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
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
  private final Function<Pipeline, Engine> engine;
  private final Clock clock;

  /**
   * Loads the pipeline, and starts nothing.
   *
   * @param load reads the pipeline file with some {@code --set} flags
   * @param engine asked at each call for a Spark that can reach the pipeline's locations
   */
  public BackfillService(
      Function<List<String>, Pipeline> load,
      List<String> overrides,
      Function<Pipeline, Engine> engine,
      Clock clock) {
    this(new Pipelines(load, overrides), engine, clock);
  }

  private BackfillService(Pipelines pipelines, Function<Pipeline, Engine> engine, Clock clock) {
    this.pipelines = pipelines;
    this.engine = engine;
    this.clock = clock;
  }

  /** For a caller that serves many backfills: the flags that each recorded win over its own. */
  public BackfillService withFlagsAsDefaults() {
    return new BackfillService(pipelines.asDefaults(), engine, clock);
  }

  /** The {@code --set} flags that a command needs, lest this service's override the backfill's. */
  public String flagsToRepeat(BackfillRecord backfill) {
    return pipelines.given().flags().contradictedBy(backfill.setup().overrides());
  }

  public Pipeline pipeline() {
    return pipelines.given().pipeline();
  }

  /** The plan that {@link #run} would execute. A trial computes one partition for the estimate. */
  public Preview plan(Caller caller, Request request, boolean trial) {
    return call(
        caller,
        wiring -> {
          Function<BackfillRecord, Plan> ofRequest =
              queued ->
                  actOn(
                      queued,
                      pipelines.toServe(queued),
                      wiring,
                      recorded -> recorded.plan().ofRequest(queued));
          return wiring
              .plan()
              .preview(
                  request,
                  trial,
                  () -> wiring.queue().waitingFor(request).stream().map(ofRequest).toList());
        });
  }

  public Completion run(Caller caller, Request request) {
    try {
      return write(
          caller,
          wiring -> {
            Pacer pacer = wiring.pacer(request.pace());
            Completion done =
                wiring
                    .run()
                    .run(
                        request,
                        wiring.act(BackfillRecord.Kind.MANUAL.firstAct(request), request.reason()),
                        pacer,
                        caller.seen());
            return wiring.guided(
                wiring
                    .queue()
                    .serveAfter(
                        done,
                        request,
                        pacer,
                        caller.stopRequested(),
                        (queued, its) -> serve(wiring, queued, its)));
          });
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

  private Completion serve(Wiring wiring, BackfillRecord queued, Pacer pacer) {
    Act act = wiring.act(BackfillRecord.Kind.SCHEDULED.firstAct(queued.request()), null);
    Completion served =
        actOn(
            queued,
            pipelines.toServe(queued),
            wiring,
            recorded -> recorded.run().serve(queued, act, pacer));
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
    return write(
        caller,
        wiring -> {
          BackfillRecord header =
              id != null
                  ? wiring.ledger().require(id)
                  : last(wiring, candidate -> candidate.state() == BackfillRecord.State.UNFINISHED)
                      .orElseThrow(
                          () ->
                              BackfillException.refused(
                                  "Cannot resume.",
                                  "no backfill is unfinished.",
                                  "start one with run, or name one: resume ID."));
          if (!Lifecycle.admits(Lifecycle.Command.RESUME, header)) {
            return Completion.idle(header.id(), Action.RUN, header.id() + " is already finished.");
          }
          Request request = adjust.apply(header.request());
          Act act = wiring.act(Act.Kind.RESUME, reason);
          String undoes = header.undoes();
          return undoes != null
              ? undo(wiring, wiring.ledger().require(undoes), request, act, false)
              : actOn(
                  header,
                  pipelines.toContinue(header),
                  wiring,
                  recorded ->
                      recorded.guided(
                          recorded
                              .run()
                              .resume(
                                  header,
                                  request,
                                  act,
                                  recorded.pacer(request.pace()),
                                  caller.seen())));
        });
  }

  /** The plan that {@link #resume} would execute for a backfill that is no undo. */
  public Preview planRest(Caller caller, String id) {
    return call(
        caller,
        wiring -> {
          BackfillRecord header = wiring.ledger().require(id);
          Lifecycle.admits(Lifecycle.Command.RESUME, header);
          return actOn(
              header,
              pipelines.toContinue(header),
              wiring,
              recorded -> recorded.plan().ofRest(header));
        });
  }

  public Completion publish(Caller caller, String id, @Nullable String reason, boolean dryRun) {
    return call(
        caller,
        wiring -> {
          BackfillRecord header = wiring.ledger().require(id);
          Act act = wiring.act(Act.Kind.PUBLISH, reason);
          return Lifecycle.admits(Lifecycle.Command.PUBLISH, header)
              ? actOn(
                  header,
                  pipelines.toContinue(header),
                  wiring,
                  recorded ->
                      previewed(
                          caller,
                          "publish " + id,
                          dryRun,
                          only -> recorded.explained(recorded.publish(header, act, only), header)))
              : Completion.idle(
                  header.id(), Action.PUBLISH, header.id() + " is already published.");
        });
  }

  /** {@code force} also puts back partitions that were rewritten since. */
  public Completion undo(
      Caller caller, String id, boolean force, @Nullable String reason, boolean dryRun) {
    return call(
        caller,
        wiring -> {
          BackfillRecord original = wiring.ledger().require(id);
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
          return undo(wiring, original, request, wiring.act(Act.Kind.UNDO, reason), dryRun);
        });
  }

  private Completion undo(
      Wiring wiring, BackfillRecord original, Request request, Act act, boolean dryRun) {
    return actOn(
        original,
        pipelines.toFindTables(original, wiring.ledger().takesBack(original)),
        wiring,
        recorded ->
            previewed(
                wiring.caller(),
                "undo " + original.id(),
                dryRun,
                only ->
                    recorded.explained(
                        recorded.undo(original, request).run(original, request, act, only),
                        original)));
  }

  /** Runs a command that takes {@code dryRun}, if its dry run still shows what the caller saw. */
  private static Completion previewed(
      Caller caller, String what, boolean dryRun, Function<Boolean, Completion> command) {
    PreviewStamp.require(
        caller.seen(), () -> PreviewStamp.stampOfDryRun(command.apply(true).result()), what);
    return command.apply(dryRun);
  }

  /** Records that the caller agrees to a stage as it is now, and returns what is left to do. */
  public String approve(Caller caller, String id, @Nullable String reason) {
    return call(
        caller,
        wiring -> {
          BackfillRecord header = wiring.ledger().require(id);
          return actOn(
              header,
              pipelines.toFindTables(header, true),
              wiring,
              recorded ->
                  recorded
                      .approve()
                      .run(header.id(), recorded.act(Act.Kind.APPROVE, reason), caller.seen()));
        });
  }

  /**
   * What is on record, each time that it is asked, at the cost of one listing while nothing has
   * changed.
   */
  public Supplier<Records> watch(Caller caller) {
    Wiring wiring = wire(pipelines.given(), caller);
    // Its reads come from any thread, so Spark starts on this one.
    wiring.startSpark();
    RecordReader reader = wiring.records();
    return () -> wiring.call(same -> reader.read());
  }

  /** The named tables, or all. */
  public Overview status(Caller caller, List<String> tables) {
    return call(caller, wiring -> wiring.status().overview(tables));
  }

  /** One backfill as it is on record, whatever has become of its tables. */
  public BackfillDetails status(Caller caller, String id) {
    return call(
        caller, wiring -> wiring.details(wiring.ledger().require(id), DiffRequest.Depth.TOTALS));
  }

  /** The same, for a page that speaks of the pipeline's tables. */
  public BackfillDetails report(Caller caller, String id) {
    return call(
        caller,
        wiring -> {
          BackfillRecord header = wiring.ledger().require(id);
          return actOn(
              header,
              pipelines.toFindTables(header, true),
              wiring,
              recorded -> recorded.details(header, DiffRequest.Depth.REPORT));
        });
  }

  /** What a run of the selection would change, without writing. */
  public Result diff(Caller caller, Request request, DiffRequest wanted) {
    return call(caller, wiring -> wiring.diff().diff(request, wanted));
  }

  /** What a past or staged backfill changed, by default the last one. */
  public Result diffOf(Caller caller, @Nullable String id, DiffRequest wanted) {
    return call(
        caller,
        wiring -> {
          BackfillRecord header =
              id != null
                  ? wiring.ledger().require(id)
                  : last(wiring, candidate -> !candidate.tables().isEmpty())
                      .orElseThrow(
                          () ->
                              BackfillException.refused(
                                  "Cannot show a diff.",
                                  "no backfill has run yet.",
                                  "select partitions with --start and --end."));
          return actOn(
              header,
              pipelines.toFindTables(header, true),
              wiring,
              recorded -> recorded.diff(header, wanted));
        });
  }

  /**
   * Recomputes partitions one at a time: those that match are unchanged, the others failed.
   *
   * @param all every selected partition, not only the first, middle and last; no selection means
   *     the finished ones
   * @param tolerance the relative difference allowed in FLOAT and DOUBLE values
   */
  public Result verify(Caller caller, Request request, boolean all, double tolerance) {
    return call(caller, wiring -> wiring.verify().run(request, all, tolerance));
  }

  /** The first rows that the selected tables' queries give. No table is written. */
  public ShownRows show(Caller caller, Request request, int limit) {
    return call(caller, wiring -> wiring.diff().show(request, limit));
  }

  /** Checks every query and test without reading rows, and returns a summary and the warnings. */
  public List<String> validate(Caller caller) {
    return call(caller, wiring -> wiring.checkProject(CheckProject::validate));
  }

  /** Runs the named tests, or all, of the named tables, or of all. */
  public TestResults test(Caller caller, List<String> names, List<String> tables) {
    return call(caller, wiring -> wiring.checkProject(project -> project.test(names, tables)));
  }

  /** Queues a backfill for the next scheduled run, and returns its id. */
  public String request(Caller caller, Request request) {
    return write(
        caller,
        wiring ->
            wiring
                .queue()
                .add(request, wiring.act(Act.Kind.REQUEST, request.reason()), caller.seen()));
  }

  /** Returns what was dropped, in a sentence. */
  public String cancel(Caller caller, String id, @Nullable String reason) {
    return call(caller, wiring -> wiring.cancel().run(id, wiring.act(Act.Kind.CANCEL, reason)));
  }

  /** Returns a sentence for each thing removed or spared. */
  public List<String> clean(Caller caller, Duration olderThan) {
    return call(caller, wiring -> wiring.clean().run(olderThan));
  }

  private static Optional<BackfillRecord> last(Wiring wiring, Predicate<BackfillRecord> wanted) {
    return wiring.ledger().backfills().stream().filter(wanted).reduce((older, newer) -> newer);
  }

  private <T> T call(Caller caller, Function<Wiring, T> command) {
    return wire(pipelines.given(), caller).call(command);
  }

  /** For a command that may write state even when it finds nothing to do. */
  private <T> T write(Caller caller, Function<Wiring, T> command) {
    return wire(pipelines.given(), caller).mayWrite().call(command);
  }

  /** Runs a command on the pipeline that a backfill recorded, if its tables are still the same. */
  private <T> T actOn(
      BackfillRecord header,
      Pipelines.Loaded recorded,
      Wiring current,
      Function<Wiring, T> command) {
    return (recorded.equals(pipelines.given()) ? current : wire(recorded, current.caller()))
        .call(
            wiring -> {
              wiring.sameTables().require(header);
              return command.apply(wiring);
            });
  }

  private Wiring wire(Pipelines.Loaded loaded, Caller caller) {
    return new Wiring(
        engine.apply(loaded.pipeline()),
        loaded.pipeline(),
        loaded.flags(),
        pipelines.relocated(loaded),
        clock,
        caller);
  }
}
