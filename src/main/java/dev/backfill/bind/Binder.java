package dev.backfill.bind;

import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.bind.TablesBinder.Tolerance;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.event.Listener;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.BackfillIds;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Plan;
import dev.backfill.plan.Planner;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.plan.WaitingStage;
import dev.backfill.source.Sources;
import dev.backfill.spark.Background;
import dev.backfill.state.StateFolders;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.table.AbsentTable;
import dev.backfill.table.TableFormat;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The steps from a pipeline to a plan: bind its tables, observe what has changed, and plan. Writes
 * nothing.
 */
public final class Binder {
  private final SparkSession spark;
  private final Pipeline pipeline;
  private final FileAccess files;
  private final TableFormat format;
  private final StateFolders folders;
  private final ProgressStore progress;
  private final ProgressStore production;
  private final RunClock clock;
  private final Listener listener;
  private @Nullable BoundTables last;

  /**
   * How a command uses snapshots.
   *
   * @param pinned by table, evidence whose pins count instead of those of the stored rows
   */
  private record Use(
      boolean captures, List<String> latest, Map<String, Map<Partition, Evidence>> pinned) {
    static final Use AS_STORED = new Use(false, List.of(), Map.of());

    static Use ofRun(Request request) {
      return new Use(true, request.selection().latest(), Map.of());
    }
  }

  /** {@code production} is the progress outside any environment. */
  public Binder(
      SparkSession spark,
      Pipeline pipeline,
      FileAccess files,
      TableFormat format,
      StateFolders folders,
      ProgressStore progress,
      ProgressStore production,
      RunClock clock,
      Listener listener) {
    this.production = production;
    this.spark = spark;
    this.pipeline = pipeline;
    this.files = files;
    this.format = format;
    this.folders = folders;
    this.progress = progress;
    this.clock = clock;
    this.listener = listener;
  }

  /** For the same tables under other logic. */
  public Binder with(Pipeline other) {
    return new Binder(spark, other, files, format, folders, progress, production, clock, listener);
  }

  /** Analyses the tables that a selection involves, and pins their sources. */
  public BoundTables tables(Selection selection) {
    return tables(selection, Tolerance.NONE, spec -> false, Use.AS_STORED);
  }

  /** The same, but a table that cannot be bound is only left out. */
  public BoundTables whatever(Selection selection) {
    return tables(selection, Tolerance.ALL, spec -> false, Use.AS_STORED);
  }

  /** The tables that were bound last, without any stage's rows. */
  public Optional<BoundTables> last() {
    return Optional.ofNullable(last);
  }

  /** {@code asIfNew} names tables whose query may give any columns. */
  private BoundTables tables(
      Selection selection, Tolerance tolerance, Predicate<TableSpec> asIfNew, Use use) {
    PlanChecks.requireSnapshots(pipeline, use.latest());
    Instant began = clock.time();
    TablesBinder.Storage storage =
        new TablesBinder.Storage(
            new Sources(spark, files, format, pipeline.zone())::open,
            spec -> asIfNew.test(spec) ? new AbsentTable() : format.table(spec.location()),
            format::table);
    // The ledger is needed next, and is slow to load too.
    CompletableFuture<Ledger> first = Background.start(progress::ledger);
    Supplier<Ledger> ledger =
        () -> {
          Background.await(first);
          return progress.ledger();
        };
    try {
      LogicNames names =
          new LogicNames(folders.fingerprintAliases().all(), () -> Background.await(first));
      // An environment captures nothing, but sees what production's next capture would.
      boolean isProduction = pipeline.environment() == null;
      Snapshots snapshots =
          new Snapshots(
              new Snapshots.Reading(
                  isProduction ? ledger : production::ledger,
                  clock,
                  use.captures() || !isProduction,
                  use.latest(),
                  (table, partition) ->
                      Optional.ofNullable(use.pinned().getOrDefault(table, Map.of()).get(partition))
                          .or(() -> Background.await(first).evidence(table, partition))));
      last =
          new TablesBinder(
                  spark, pipeline, storage, clock.now(), names, ledger, tolerance, snapshots)
              .bind(new ParsedPipeline(spark, pipeline), selection, began);
      return last;
    } finally {
      Background.await(first);
    }
  }

  /** A broken source or a refused query must not cost the scheduled run its other tables. */
  private BoundTables tablesToRun(Request request) {
    return tables(
        request.selection(),
        request.selection().isScheduled() ? Tolerance.WHILE_ANY_IS_LEFT : Tolerance.NONE,
        spec -> false,
        Use.ofRun(request));
  }

  public ChangeObserver observer(BoundTables tables) {
    return new ChangeObserver(
        pipeline, progress, clock.clock(), listener, this::stage, folders, tables);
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
                        progress.ledger(), request, earlier -> fits(earlier, tables)))
            .orElseGet(() -> BackfillIds.fresh(request, clock.time().atZone(pipeline.zone())));
    return planned(request, tables, id, Planner::plan);
  }

  /** A backfill on record, over the partitions that it was given when it began. */
  public BoundPlan plan(BackfillRecord backfill, Request request) {
    return planned(
        request,
        tablesToRun(request),
        backfill.id(),
        planner ->
            backfill.scope().isEmpty() ? planner.plan() : planner.planRecorded(backfill.scope()));
  }

  /** After the night's own work, which has made the captures. */
  public BoundPlan plan(WaitingStage stage) {
    return planned(
        stage.request(),
        tables(stage.request().selection()),
        stage.id(),
        planner -> planner.planWaiting(stage));
  }

  /**
   * For a comparison of some dates, also where new columns would take a rebuild of all. What reads
   * such a table is then left out, since it would see none of its other partitions.
   */
  public BoundPlan planToCompare(Request request) {
    Selection asked = request.selection();
    Request.Builder everything =
        Request.builder().full().tables(asked.tables().toArray(String[]::new));
    BoundTables tables =
        tables(
            (asked.downstream() ? everything : everything.noDownstream()).build().selection(),
            Tolerance.NONE,
            spec -> false,
            Use.ofRun(request));
    if (asked.isEverything()
        || asked.isPartial()
        || tables.all().stream().noneMatch(BoundTable::awaitsRebuild)) {
      return plan(request);
    }
    BoundPlan bound = bound(request, tables, "diff");
    Set<String> unseen = new HashSet<>();
    List<String> notes = new ArrayList<>();
    for (BoundTable table : tables.all()) {
      table.model().tableInputs().stream()
          .map(InputModel::name)
          .filter(input -> unseen.contains(input) || tables.get(input).awaitsRebuild())
          .findFirst()
          .ifPresent(
              input -> {
                unseen.add(table.name());
                notes.add(
                    "%s is not compared, since %s must first be rebuilt under new columns."
                        .formatted(table.name(), input));
              });
    }
    List<TablePlan> plans =
        planner(bound).plan().tables().stream()
            .filter(table -> !unseen.contains(table.table()))
            .toList();
    return new BoundPlan(
        request, tables, bound.observer(), bound.stage(), new Plan("diff", plans, notes));
  }

  /** For a look at the rows of one table, whose columns need not be the stored ones. */
  public BoundPlan planToShow(Request request) {
    Selection selection = request.selection();
    Predicate<TableSpec> isShown =
        spec ->
            selection.tables().size() == 1
                && !selection.isPartial()
                && spec.name().equalsIgnoreCase(selection.tables().get(0))
                && !spec.reads().containsKey(spec.name());
    return planned(
        request,
        tables(selection, Tolerance.NONE, isShown, Use.ofRun(request)),
        "show",
        Planner::plan);
  }

  /**
   * For a command that chooses its work itself.
   *
   * @param pinned by table, evidence that says which captures a partition is to see
   */
  public BoundPlan withoutWork(
      String id, Request request, Map<String, Map<Partition, Evidence>> pinned) {
    return bound(
        request,
        tables(
            request.selection(), Tolerance.NONE, spec -> false, new Use(false, List.of(), pinned)),
        id);
  }

  /** For {@code publish}, which keeps to the captures that the stage saw. */
  public BoundPlan ofStage(BackfillRecord stage) {
    Ledger ledger = progress.ledger();
    Map<String, Map<Partition, Evidence>> staged = new HashMap<>();
    pipeline
        .tables()
        .forEach(
            (name, spec) ->
                ledger
                    .unpublished(TableModel.bare(spec, pipeline.zone()), stage.id())
                    .forEach(
                        (partition, entry) ->
                            staged
                                .computeIfAbsent(name, table -> new HashMap<>())
                                .put(partition, entry.requireEvidence())));
    return withoutWork(stage.id(), stage.request(), staged);
  }

  public Planner planner(BoundPlan bound) {
    return new Planner(
        pipeline,
        bound.tables().models(),
        progress.ledger(),
        bound.observer(),
        clock.now(),
        bound.request(),
        bound.plan().id());
  }

  private Stage stage(String id) {
    return new Stage(spark, format, folders, progress, id);
  }

  private BoundPlan bound(Request request, BoundTables tables, String id) {
    Stage stage = stage(id);
    BoundTables seen = request.stage() ? tables.with(stage::overlay, false) : tables;
    return new BoundPlan(request, seen, observer(seen), stage, new Plan(id, List.of(), List.of()));
  }

  private BoundPlan planned(
      Request request, BoundTables tables, String id, Function<Planner, Plan> planning) {
    PlanChecks.requireKnownWaivers(pipeline, request);
    BoundPlan bound = bound(request, tables, id);
    return new BoundPlan(
        request,
        bound.tables(),
        bound.observer(),
        bound.stage(),
        PlanChecks.checked(planning.apply(planner(bound)), bound.tables(), request));
  }

  private static boolean fits(BackfillRecord backfill, BoundTables tables) {
    return tables.models().stream()
            .allMatch(
                table ->
                    Stream.ofNullable(backfill.tables().get(table.name()))
                        .allMatch(logic -> logic.fingerprint().equals(table.logic())))
        && backfill.setup().admits(tables.identities(backfill.tables().keySet()));
  }
}
