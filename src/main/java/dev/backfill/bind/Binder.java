package dev.backfill.bind;

import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.bind.TablesBinder.Tolerance;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Listener;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.BackfillIds;
import dev.backfill.plan.Plan;
import dev.backfill.plan.Planner;
import dev.backfill.session.Background;
import dev.backfill.source.Sources;
import dev.backfill.state.ProgressStore;
import dev.backfill.state.StateFolders;
import dev.backfill.table.TableFormat;
import dev.backfill.time.RunClock;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;

/** Ties a pipeline to its data, and has the planner plan a request against that. Writes nothing. */
public final class Binder {
  private final SparkSession spark;
  private final Pipeline pipeline;
  private final FileAccess files;
  private final TableFormat format;
  private final StateFolders folders;
  private final ProgressStore progress;
  private final RunClock clock;
  private final Listener listener;

  public Binder(
      SparkSession spark,
      Pipeline pipeline,
      FileAccess files,
      TableFormat format,
      StateFolders folders,
      ProgressStore progress,
      RunClock clock,
      Listener listener) {
    this.spark = spark;
    this.pipeline = pipeline;
    this.files = files;
    this.format = format;
    this.folders = folders;
    this.progress = progress;
    this.clock = clock;
    this.listener = listener;
  }

  /** Analyses the tables that a selection involves, and pins their sources. */
  public BoundTables tables(Selection selection) {
    return tables(selection, Tolerance.NONE, storage());
  }

  private Storage storage() {
    return Storage.of(new Sources(spark, files, format, pipeline.zone()), format);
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
    // The ledger is needed next, and is slow to load too.
    CompletableFuture<Ledger> first = Background.start(progress::ledger);
    Supplier<Ledger> ledger =
        () -> {
          Background.await(first);
          return progress.ledger();
        };
    try {
      return new TablesBinder(
              spark,
              pipeline,
              storage,
              clock.now(),
              new LogicNames(folders.fingerprintAliases().all(), () -> Background.await(first)),
              ledger,
              tolerance)
          .bind(new ParsedPipeline(spark, pipeline), selection);
    } finally {
      Background.await(first);
    }
  }

  /** A broken source must not cost the scheduled run its other tables. */
  private BoundTables tablesToRun(Request request) {
    return tables(
        request.selection(),
        request.selection().isScheduled() ? Tolerance.BROKEN_SOURCES : Tolerance.NONE,
        storage());
  }

  public ChangeObserver observer(BoundTables tables) {
    return new ChangeObserver(pipeline, progress, clock.clock(), listener, this::stage, tables);
  }

  public Stage stage(String id) {
    return new Stage(spark, format, folders, progress, id);
  }

  /**
   * Without an id, a request continues its unfinished backfill if logic and tables are the same.
   */
  public BoundPlan plan(Request request) {
    BoundTables tables = tablesToRun(request);
    String id =
        Optional.ofNullable(request.id())
            .or(
                () ->
                    BackfillIds.unfinished(
                        progress.ledger(), request, header -> fits(header, tables)))
            .orElseGet(
                () ->
                    BackfillIds.fresh(
                        request.selection().isScheduled() ? "scheduled" : "run",
                        clock.time().atZone(pipeline.zone())));
    return planned(bound(request, tables, id), Planner::plan);
  }

  /** A backfill on record, over the partitions that it was given when it began. */
  public BoundPlan plan(Header header, Request request) {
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
    return new Planner(
        bound.tables().models(),
        progress.ledger(),
        bound.observer(),
        clock.now(),
        bound.request(),
        bound.plan().id());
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
    PlanChecks.requireKnownWaivers(pipeline, bound.request());
    Plan plan = PlanChecks.checked(planning.apply(planner(bound)), bound.tables(), bound.request());
    return new BoundPlan(bound.request(), bound.tables(), bound.observer(), bound.stage(), plan);
  }

  private static boolean fits(Header header, BoundTables tables) {
    return tables.all().stream()
            .allMatch(
                table ->
                    header
                        .tables()
                        .getOrDefault(table.name(), table.logic())
                        .fingerprint()
                        .equals(table.model().logic()))
        && header.setup().admits(tables.identities(header.tables().keySet()));
  }
}
