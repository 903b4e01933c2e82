package dev.backfill.bind;

import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.bind.TablesBinder.Tolerance;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Listener;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.BackfillIds;
import dev.backfill.plan.Plan;
import dev.backfill.plan.Planner;
import dev.backfill.source.Sources;
import dev.backfill.spark.Background;
import dev.backfill.spark.Engine;
import dev.backfill.spark.SparkNeeded;
import dev.backfill.state.ProgressStore;
import dev.backfill.state.StateFolders;
import dev.backfill.table.TableFormat;
import dev.backfill.time.RunClock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Ties a pipeline to its data, and has the planner plan a request against that. Writes nothing but
 * what {@link #remember} keeps.
 */
public final class Binder {
  private final Engine engine;
  private final Memory memory;
  private final Pipeline pipeline;
  private final FileAccess files;
  private final TableFormat format;
  private final StateFolders folders;
  private final ProgressStore progress;
  private final RunClock clock;
  private final Listener listener;
  private @Nullable Runnable keepLast;

  public Binder(
      Engine engine,
      Memory memory,
      Pipeline pipeline,
      FileAccess files,
      TableFormat format,
      StateFolders folders,
      ProgressStore progress,
      RunClock clock,
      Listener listener) {
    this.engine = engine;
    this.memory = memory;
    this.pipeline = pipeline;
    this.files = files;
    this.format = format;
    this.folders = folders;
    this.progress = progress;
    this.clock = clock;
    this.listener = listener;
  }

  /**
   * Answers a question about the tables that a selection involves: without Spark if that can be
   * done, and else by asking it once more.
   */
  public <T> T ask(Selection selection, Function<KnownTables, T> question) {
    return askRecalled(selection, question).orElseGet(() -> question.apply(tables(selection)));
  }

  private <T> Optional<T> askRecalled(Selection selection, Function<KnownTables, T> question) {
    try {
      return memory
          .recall(
              selection, () -> new LogicNames(folders.fingerprintAliases().all(), progress::ledger))
          .map(question);
    } catch (SparkNeeded e) {
      return Optional.empty();
    }
  }

  /** Lets later commands do without Spark, if this one has bound tables. It never fails. */
  public void remember() {
    if (keepLast != null) {
      keepLast.run();
      keepLast = null;
    }
  }

  /** Analyses the tables that a selection involves, and pins their sources. */
  public BoundTables tables(Selection selection) {
    return tables(selection, Tolerance.NONE, storage());
  }

  private Storage storage() {
    return Storage.of(new Sources(engine.session(), files, format, pipeline.zone()), format);
  }

  /** For a look at the rows of one table, whose columns need not be the stored ones. */
  public BoundPlan planToShow(Request request) {
    Selection selection = request.selection();
    Storage storage =
        selection.tables().size() == 1 && !selection.isPartial()
            ? storage().without(selection.tables().get(0))
            : storage();
    return planned(
        bound(request, tables(selection, Tolerance.NONE, storage), "show"), Planner::plan);
  }

  private BoundTables tables(Selection selection, Tolerance tolerance, Storage storage) {
    SparkSession spark = engine.session();
    // The ledger is needed next, and is slow to load too.
    CompletableFuture<Ledger> first = Background.start(progress::ledger);
    Supplier<Ledger> ledger =
        () -> {
          Background.await(first);
          return progress.ledger();
        };
    try {
      BoundTables tables =
          new TablesBinder(
                  spark,
                  pipeline,
                  storage,
                  clock.now(),
                  new LogicNames(folders.fingerprintAliases().all(), () -> Background.await(first)),
                  ledger,
                  tolerance)
              .bind(new ParsedPipeline(spark, pipeline), selection);
      keepLast = () -> memory.keep(tables, () -> tables(selection, tolerance, storage()));
      return tables;
    } finally {
      Background.await(first);
    }
  }

  /** A broken source or a refused query must not cost the scheduled run its other tables. */
  private BoundTables tablesToRun(Request request) {
    return tables(
        request.selection(),
        request.selection().isScheduled() ? Tolerance.WHILE_ANY_IS_LEFT : Tolerance.NONE,
        storage());
  }

  public ChangeObserver observer(KnownTables tables) {
    return new ChangeObserver(pipeline, progress, clock.clock(), listener, this::stage, tables);
  }

  public Stage stage(String id) {
    return new Stage(engine.session(), format, folders, progress, id);
  }

  /**
   * Without an id, a request continues its unfinished backfill if logic and tables are the same.
   */
  public BoundPlan plan(Request request) {
    BoundTables tables = tablesToRun(request);
    return planned(bound(request, tables, idOf(request, tables)), Planner::plan);
  }

  /** The same plan, without Spark if that can be done. */
  public Outlook outlook(Request request) {
    return recalledOutlook(request).orElseGet(() -> plan(request).outlook());
  }

  /** The same plan, only if it can be made without Spark. */
  public Optional<Outlook> recalledOutlook(Request request) {
    return askRecalled(
        request.selection(),
        tables -> {
          String id = idOf(request, tables);
          // Its staged rows would lie over the tables' own.
          if (request.stage() && progress.ledger().backfill(id).isPresent()) {
            throw new SparkNeeded();
          }
          ChangeObserver observer = observer(tables);
          return new Outlook(
              tables, observer, checked(request, tables, observer, id, Planner::plan));
        });
  }

  private String idOf(Request request, KnownTables tables) {
    return Optional.ofNullable(request.id())
        .or(
            () ->
                BackfillIds.unfinished(progress.ledger(), request, header -> fits(header, tables)))
        .orElseGet(
            () ->
                BackfillIds.fresh(
                    request.selection().isScheduled() ? "scheduled" : "run",
                    clock.time().atZone(pipeline.zone())));
  }

  /** A backfill on record, over the partitions that it was given when it began. */
  public BoundPlan plan(BackfillRecord header, Request request) {
    return planned(
        bound(request, tablesToRun(request), header.id()),
        planner ->
            header.scope().isEmpty() ? planner.plan() : planner.planRecorded(header.scope()));
  }

  /** For a command that chooses its work itself. */
  public BoundPlan withoutWork(String id, Request request) {
    return bound(request, tables(request.selection()), id);
  }

  public Planner planner(BoundPlan bound) {
    return planner(bound.request(), bound.tables(), bound.observer(), bound.plan().id());
  }

  private Planner planner(Request request, KnownTables tables, ChangeObserver observer, String id) {
    return new Planner(
        pipeline, tables.models(), progress.ledger(), observer, clock.now(), request, id);
  }

  private BoundPlan bound(Request request, BoundTables tables, String id) {
    Stage stage = stage(id);
    if (request.stage()) {
      tables.overlayWith(stage::overlay);
    }
    return new BoundPlan(
        request, tables, observer(tables), stage, new Plan(id, List.of(), List.of()));
  }

  private BoundPlan planned(BoundPlan bound, Function<Planner, Plan> planning) {
    Plan plan =
        checked(bound.request(), bound.tables(), bound.observer(), bound.plan().id(), planning);
    return new BoundPlan(bound.request(), bound.tables(), bound.observer(), bound.stage(), plan);
  }

  private Plan checked(
      Request request,
      KnownTables tables,
      ChangeObserver observer,
      String id,
      Function<Planner, Plan> planning) {
    PlanChecks.requireKnownWaivers(pipeline, request);
    return PlanChecks.checked(
        planning.apply(planner(request, tables, observer, id)), tables, request);
  }

  private static boolean fits(BackfillRecord header, KnownTables tables) {
    return tables.models().stream()
            .allMatch(
                table ->
                    Stream.ofNullable(header.tables().get(table.name()))
                        .allMatch(logic -> logic.fingerprint().equals(table.logic())))
        && header.setup().admits(tables.identities(header.tables().keySet()));
  }

  public Instant now() {
    return clock.now();
  }

  /** For the same tables under other logic. Nothing is remembered of them. */
  public Binder with(Pipeline other) {
    return new Binder(engine, memory, other, files, format, folders, progress, clock, listener);
  }
}
