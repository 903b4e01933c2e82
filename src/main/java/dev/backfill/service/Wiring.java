package dev.backfill.service;

import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.bind.Binder;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.DeclaredBinder;
import dev.backfill.bind.Memory;
import dev.backfill.compute.BatchComputer;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.event.Listener;
import dev.backfill.history.BackfillDetails;
import dev.backfill.history.BackfillHistory;
import dev.backfill.history.DiffRequest;
import dev.backfill.history.Explainer;
import dev.backfill.history.RecordReader;
import dev.backfill.history.StatusReader;
import dev.backfill.io.Errors;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import dev.backfill.run.Completion;
import dev.backfill.run.Launcher;
import dev.backfill.run.Pacer;
import dev.backfill.run.PlanRunner;
import dev.backfill.run.Publish;
import dev.backfill.run.RunTables;
import dev.backfill.run.SparkTables;
import dev.backfill.run.StoredUndoTables;
import dev.backfill.run.Undo;
import dev.backfill.spark.Engine;
import dev.backfill.spark.PinnedSession;
import dev.backfill.state.ProgressTable;
import dev.backfill.state.StateFolders;
import dev.backfill.table.Replacement;
import dev.backfill.time.Dates;
import dev.backfill.time.RunClock;
import java.time.Clock;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Builds one call's commands from their parts. Nothing but {@link BackfillService} sees it. */
final class Wiring {
  private final Pipeline pipeline;
  private final SetFlags flags;
  private final Caller caller;
  private final Listener listener;
  private final RunClock clock;
  private final Engine base;
  private final Engine engine;
  private final Formats format;
  private final StateFolders folders;
  private final ProgressTable progress;
  private final Binder binder;
  private final Explainer explainer;
  private final Launcher launcher;

  private boolean mayWrite;
  private boolean beganAsleep;

  Wiring(
      Engine base,
      Pipeline pipeline,
      SetFlags flags,
      Set<String> relocated,
      Clock time,
      Caller caller) {
    this.base = base;
    this.pipeline = pipeline;
    this.flags = flags;
    this.caller = caller;
    String asOf = caller.asOf();
    listener = Listener.all(List.of(caller.listener()));
    clock =
        new RunClock(
            time.withZone(pipeline.zone()),
            asOf == null ? time.instant() : Dates.parse(asOf, pipeline.zone(), "--as-of").start());
    engine = base.derived(this::pinned);
    FileAccess files = new FileAccess(engine::fileSystemOf);
    format = new Formats(engine, base, files, pipeline);
    folders = new StateFolders(engine, files, pipeline.state());
    progress =
        new ProgressTable(
            engine.derived(own -> PinnedSession.forFewRows(base.session(), ZoneOffset.UTC)),
            files,
            pipeline.state(),
            locations(table -> true),
            locations(relocated::contains));
    binder =
        new Binder(
            engine,
            new Memory(engine, pipeline, files, format.logs(), folders),
            pipeline,
            files,
            format,
            folders,
            progress,
            clock,
            listener);
    explainer = new Explainer(pipeline, format, folders, progress);
    launcher =
        new Launcher(
            progress,
            time,
            listener,
            caller.stopRequested(),
            error -> Errors.describe(error, pipeline),
            explainer::afterCommand);
  }

  private SparkSession pinned(SparkSession callers) {
    SparkSession own = PinnedSession.from(callers, pipeline.zone());
    if (beganAsleep) {
      SparkSession.setActiveSession(own);
    }
    return own;
  }

  private BatchComputer computer() {
    return new BatchComputer(engine.session(), pipeline, progress, clock, listener);
  }

  private RunTables tables(BoundPlan bound) {
    return new SparkTables(bound, pipeline, computer(), folders, progress, clock);
  }

  private Map<String, String> locations(Predicate<String> wanted) {
    return pipeline.tables().values().stream()
        .filter(table -> wanted.test(table.name()))
        .collect(Collectors.toMap(TableSpec::name, table -> table.location().canonical()));
  }

  /** Lets the call renew the state's caches, even if it appends nothing. */
  Wiring mayWrite() {
    mayWrite = true;
    return this;
  }

  void startSpark() {
    engine.session();
  }

  /**
   * Runs a command in this call's own session, and leaves the caller's job label as it was. Spark
   * takes some settings, such as the Java type of a timestamp, from the active session, so ours is
   * that from the moment at which it exists.
   */
  <T> T call(Function<Wiring, T> command) {
    if (beganAsleep) {
      return command.apply(this);
    }
    if (engine.isAsleep()) {
      beganAsleep = true;
      try {
        return leavingCaches(command);
      } finally {
        beganAsleep = false;
        if (!engine.isAsleep()) {
          SparkSession.setActiveSession(base.session());
          base.session().sparkContext().setJobDescription(null);
        }
      }
    }
    SparkSession spark = engine.session();
    String callersLabel = spark.sparkContext().getLocalProperty("spark.job.description");
    try {
      return spark.withActive(() -> leavingCaches(command));
    } finally {
      spark.sparkContext().setJobDescription(callersLabel);
    }
  }

  private <T> T leavingCaches(Function<Wiring, T> command) {
    boolean ended = false;
    try {
      T answer = command.apply(this);
      ended = true;
      if (mayWrite || progress.hasAppended()) {
        binder.remember();
      }
      return answer;
    } finally {
      // A refusal promises that nothing was written.
      progress.saveCache(mayWrite && ended);
    }
  }

  Caller caller() {
    return caller;
  }

  Ledger ledger() {
    return progress.ledger();
  }

  Act act(Act.Kind kind, @Nullable String reason) {
    return new Act(kind, caller.user(), clock.time(), reason, null);
  }

  Pacer pacer(Pace pace) {
    return new Pacer(clock.clock(), listener, pace);
  }

  SameTables sameTables() {
    return new SameTables(pipeline, format, progress);
  }

  PlanBackfill plan() {
    return new PlanBackfill(binder, this::computer, progress);
  }

  RunBackfill run() {
    return new RunBackfill(
        binder,
        launcher,
        bound -> new PlanRunner(pipeline, progress, clock.now(), tables(bound)),
        progress,
        folders.fingerprintAliases(),
        flags.toRecord(pipeline));
  }

  RequestQueue queue() {
    return new RequestQueue(
        binder,
        progress,
        flags.toRecord(pipeline),
        clock.clock(),
        listener,
        error -> Errors.describe(error, pipeline));
  }

  Completion publish(BackfillRecord stage, Act act, boolean dryRun) {
    return new Publish(pipeline, progress, launcher, clock.now(), stage)
        .run(
            () -> tables(binder.withoutWork(stage.id(), stage.request())),
            act,
            pacer(Pace.DEFAULT),
            dryRun);
  }

  ApproveStage approve() {
    return new ApproveStage(pipeline, progress);
  }

  /** With a next step that will be accepted. */
  Completion guided(Completion done) {
    return new Completion(
        done.result(), done.action(), done.next().stream().map(approve()::before).toList());
  }

  Undo<Replacement> undo(BackfillRecord original, Request request) {
    return new Undo<>(
        pipeline,
        progress,
        launcher,
        clock.now(),
        pacer(request.pace()),
        new StoredUndoTables(original, pipeline, format, folders, progress, binder, this::tables));
  }

  DiffSelection diff() {
    return new DiffSelection(pipeline, binder, computer(), folders, progress);
  }

  /** In a session of its own, tuned for a handful of rows. */
  <T> T checkProject(Function<CheckProject, T> command) {
    SparkSession small = PinnedSession.forFewRows(engine.session(), pipeline.zone());
    FileAccess files = new FileAccess(small.sessionState().newHadoopConf());
    return small.withActive(
        () ->
            command.apply(
                new CheckProject(
                    small,
                    pipeline,
                    new DeclaredBinder(
                        small,
                        pipeline,
                        files,
                        new Formats(Engine.of(small), base, files, pipeline),
                        clock.now()))));
  }

  Result diff(BackfillRecord header, DiffRequest wanted) {
    return history(header).diff(wanted);
  }

  BackfillDetails details(BackfillRecord header, DiffRequest.Depth depth) {
    return history(header)
        .details(
            folders.has(StateFolders.Area.BACKUPS, header.id()),
            DiffRequest.to(depth),
            approve()::before);
  }

  /** A dry run never reaches the launcher, which explains all others. */
  Completion explained(Completion done, BackfillRecord header) {
    return done.result().status() == Status.PLANNED
        ? new Completion(explainer.afterCommand(done.result(), header), done.action(), done.next())
        : done;
  }

  private BackfillHistory history(BackfillRecord header) {
    return new BackfillHistory(progress, explainer, pipeline, header);
  }

  RecordReader records() {
    return new RecordReader(pipeline, progress);
  }

  StatusReader status() {
    return new StatusReader(binder, progress, clock.now());
  }

  VerifyRows verify() {
    return new VerifyRows(binder, computer(), folders);
  }

  CancelBackfill cancel() {
    return new CancelBackfill(progress, folders);
  }

  CleanState clean() {
    return new CleanState(progress, folders, clock.dataTime());
  }
}
