package dev.backfill.command;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.execute.Completion;
import dev.backfill.execute.Pacer;
import dev.backfill.history.BackfillDetails;
import dev.backfill.history.Overview;
import dev.backfill.history.Preview;
import dev.backfill.io.Errors;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Lifecycle;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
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
  private final Function<List<String>, Pipeline> load;
  private final SetFlags given;
  private final Pipeline pipeline;
  private final Function<Pipeline, SparkSession> spark;
  private final Clock clock;

  /**
   * Loads the pipeline, and starts nothing.
   *
   * @param load reads the pipeline file with some {@code --set} flags
   * @param spark asked when a call needs a session that can reach the pipeline's locations
   */
  public BackfillService(
      Function<List<String>, Pipeline> load,
      List<String> overrides,
      Function<Pipeline, SparkSession> spark,
      Clock clock) {
    this.load = load;
    this.given = new SetFlags(List.copyOf(overrides));
    this.pipeline = load.apply(overrides);
    this.spark = spark;
    this.clock = clock;
  }

  public Pipeline pipeline() {
    return pipeline;
  }

  /** The plan that {@link #run} would execute. A trial computes one partition for the estimate. */
  public Preview plan(Caller caller, Request request, boolean trial) {
    return call(
        caller,
        own ->
            own.plan()
                .preview(
                    request,
                    trial,
                    () ->
                        own.queue().waitingFor(request).stream()
                            .map(
                                queued ->
                                    asQueued(
                                        caller, own, queued, its -> its.plan().ofRequest(queued)))
                            .toList()));
  }

  public Completion run(Caller caller, Request request) {
    try {
      return call(
          caller,
          own -> {
            Pacer pacer = own.pacer(request.pace());
            Completion done =
                own.run()
                    .run(
                        request,
                        own.act(Header.Kind.MANUAL.firstAct(request), request.reason()),
                        pacer);
            return own.queue()
                .serveAfter(
                    done,
                    request,
                    pacer,
                    caller.stopRequested(),
                    (queued, itsPacer) ->
                        asQueued(
                            caller,
                            own,
                            queued,
                            its ->
                                its.run()
                                    .resume(
                                        queued,
                                        queued.request(),
                                        its.act(
                                            Header.Kind.SCHEDULED.firstAct(queued.request()), null),
                                        itsPacer)));
          });
    } catch (Exception | LinkageError e) {
      // One that was cut short has told the listener already.
      if (request.selection().isScheduled()
          && !(e instanceof BackfillException known && known.status() == Status.FAILED)) {
        Listener.all(List.of(caller.listener()))
            .on(
                new Event.ScheduleFailed(
                    "The scheduled run did not start.", Errors.describe(e, pipeline)));
      }
      throw e;
    }
  }

  /**
   * Continues a backfill, by default the last unfinished. {@code adjust} adds a pace and waivers.
   */
  public Completion resume(
      Caller caller, @Nullable String id, UnaryOperator<Request> adjust, @Nullable String reason) {
    return call(
        caller,
        own -> {
          Header header =
              id != null
                  ? own.ledger().require(id)
                  : last(own, candidate -> candidate.state() == Header.State.UNFINISHED)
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
          Act act = own.act(Act.Kind.RESUME, reason);
          String undoes = header.undoes();
          return undoes != null
              ? undo(caller, own, own.ledger().require(undoes), request, act, false)
              : withQueries(
                  caller,
                  own,
                  header,
                  its -> its.run().resume(header, request, act, its.pacer(request.pace())));
        });
  }

  public Completion publish(Caller caller, String id, @Nullable String reason, boolean dryRun) {
    return call(
        caller,
        own -> {
          Header header = own.ledger().require(id);
          return Lifecycle.admits(Lifecycle.Command.PUBLISH, header)
              ? withQueries(
                  caller,
                  own,
                  header,
                  its -> its.publish().run(header, its.act(Act.Kind.PUBLISH, reason), dryRun))
              : Completion.idle(
                  header.id(), Action.PUBLISH, header.id() + " is already published.");
        });
  }

  /** {@code force} also puts back partitions that were rewritten since. */
  public Completion undo(
      Caller caller, String id, boolean force, @Nullable String reason, boolean dryRun) {
    return call(
        caller,
        own -> {
          Header original = own.ledger().require(id);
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
          return undo(caller, own, original, request, own.act(Act.Kind.UNDO, reason), dryRun);
        });
  }

  private Completion undo(
      Caller caller, Wiring own, Header original, Request request, Act act, boolean dryRun) {
    return withTables(
        caller,
        own,
        original,
        its -> its.undo(original, request).run(original, request, act, dryRun));
  }

  /** The named tables, or all. */
  public Overview status(Caller caller, List<String> tables) {
    return call(caller, own -> own.status().overview(tables));
  }

  /** One backfill as it is on record, whatever has become of its tables. */
  public BackfillDetails status(Caller caller, String id) {
    return call(caller, own -> own.details(own.ledger().require(id)));
  }

  /** The same, for a page that speaks of the pipeline's tables. */
  public BackfillDetails report(Caller caller, String id) {
    return call(
        caller,
        own -> {
          Header header = own.ledger().require(id);
          return withTables(caller, own, header, its -> its.details(header));
        });
  }

  /** What a run of the selection would change, without writing. */
  public Result diff(Caller caller, Request request) {
    return call(caller, own -> own.diff(request));
  }

  /** What a past or staged backfill changed, by default the last one. */
  public Result diffOf(Caller caller, @Nullable String id) {
    return call(
        caller,
        own -> {
          Header header =
              id != null
                  ? own.ledger().require(id)
                  : last(own, candidate -> !candidate.tables().isEmpty())
                      .orElseThrow(
                          () ->
                              BackfillException.refused(
                                  "Cannot show a diff.",
                                  "no backfill has run yet.",
                                  "select partitions with --start and --end."));
          return withTables(caller, own, header, its -> its.diff(header));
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
    return call(caller, own -> own.verify().run(request, all, tolerance));
  }

  /** Queues a backfill for the next scheduled run, and returns its id. */
  public String request(Caller caller, Request request) {
    return call(
        caller, own -> own.queue().add(request, own.act(Act.Kind.REQUEST, request.reason())));
  }

  /** Returns what was dropped, in a sentence. */
  public String cancel(Caller caller, String id, @Nullable String reason) {
    return call(caller, own -> own.cancel().run(id, own.act(Act.Kind.CANCEL, reason)));
  }

  /** Returns a sentence for each thing removed or spared. */
  public List<String> clean(Caller caller, Duration olderThan) {
    return call(caller, own -> own.clean().run(olderThan));
  }

  private static Optional<Header> last(Wiring own, Predicate<Header> wanted) {
    return own.ledger().headers().stream().filter(wanted).reduce((older, newer) -> newer);
  }

  private <T> T call(Caller caller, Function<Wiring, T> command) {
    return new Wiring(spark.apply(pipeline), pipeline, given, clock, caller).call(command);
  }

  /** With the backfill's recorded flags, and this call's on top. */
  private <T> T withQueries(Caller caller, Wiring own, Header header, Function<Wiring, T> command) {
    given.requireSecretsOf(header, pipeline);
    SetFlags flags = new SetFlags(header.setup().overrides()).under(given.flags());
    return on(caller, own, header, flags, reload(header, flags), command);
  }

  /** A request's flags win over those of the scheduled run that serves it. */
  private <T> T asQueued(Caller caller, Wiring own, Header queued, Function<Wiring, T> command) {
    given.requireSecretsOf(queued, pipeline);
    SetFlags flags = given.under(queued.setup().overrides());
    return on(caller, own, queued, flags, reload(queued, flags), command);
  }

  /** For a command that works even if the backfill's SQL file or source is gone. */
  private <T> T withTables(Caller caller, Wiring own, Header header, Function<Wiring, T> command) {
    SetFlags recorded = new SetFlags(header.setup().overrides());
    SetFlags flags = recorded.under(given.flags());
    Pipeline its;
    try {
      its = reload(header, flags);
    } catch (BackfillException e) {
      flags = recorded.withoutQueries().under(given.flags());
      its = reload(header, flags);
    }
    return on(caller, own, header, flags, its, command);
  }

  private Pipeline reload(Header header, SetFlags flags) {
    try {
      return flags.equals(given) ? pipeline : load.apply(flags.flags());
    } catch (BackfillException e) {
      throw BackfillException.refused(
          "Cannot load the pipeline with the recorded flags of %s: --set %s"
              .formatted(header.id(), String.join(" --set ", header.setup().overrides())),
          e.why(),
          "give --set for the same key to replace one; the value null removes it.",
          e);
    }
  }

  private <T> T on(
      Caller caller,
      Wiring own,
      Header header,
      SetFlags flags,
      Pipeline its,
      Function<Wiring, T> command) {
    return (flags.equals(given) ? own : new Wiring(spark.apply(its), its, flags, clock, caller))
        .call(
            wiring -> {
              wiring.sameTables().require(header);
              return command.apply(wiring);
            });
  }
}
