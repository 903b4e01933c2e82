package dev.backfill.service;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Pace;
import dev.backfill.bind.Binder;
import dev.backfill.bind.BoundPlan;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.diff.Explainer;
import dev.backfill.event.Listener;
import dev.backfill.io.Errors;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.Frozen;
import dev.backfill.plan.TableModel;
import dev.backfill.run.Launcher;
import dev.backfill.run.Pacer;
import dev.backfill.run.SparkTables;
import dev.backfill.spark.PinnedSession;
import dev.backfill.state.StateFolders;
import dev.backfill.state.progress.ProgressTable;
import dev.backfill.table.Snapshot;
import dev.backfill.table.TableFormat;
import dev.backfill.time.RunClock;
import java.time.Clock;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** A pipeline that is open for one call: its own Spark session, its tables and its state. */
record Workspace(
    Pipelines.Loaded loaded,
    Caller caller,
    Listener listener,
    RunClock clock,
    SparkSession spark,
    FileAccess files,
    TableFormat format,
    StateFolders folders,
    ProgressTable progress,
    Binder binder) {
  /** {@code relocated} are the tables that {@code --set} has put elsewhere. */
  static Workspace open(
      SparkSession callers,
      Pipelines.Loaded loaded,
      Set<String> relocated,
      Clock time,
      Caller caller) {
    Pipeline pipeline = loaded.pipeline();
    Listener listener = Listener.all(List.of(caller.listener()));
    RunClock clock = caller.clock(time, pipeline.zone());
    SparkSession spark = PinnedSession.from(callers, pipeline.zone());
    FileAccess files = new FileAccess(spark.sessionState().newHadoopConf());
    TableFormat format = new Formats(spark, callers, files, pipeline);
    StateFolders folders = new StateFolders(spark, files, pipeline.state());
    ProgressTable progress =
        new ProgressTable(
            PinnedSession.forFewRows(callers, ZoneOffset.UTC),
            files,
            pipeline.state(),
            loaded.locations(pipeline.tables().keySet()),
            loaded.locations(relocated));
    ProgressTable production =
        pipeline.environment() == null
            ? progress
            : new ProgressTable(
                PinnedSession.forFewRows(callers, ZoneOffset.UTC),
                files,
                pipeline.productionState(),
                Map.of(),
                Map.of());
    return new Workspace(
        loaded,
        caller,
        listener,
        clock,
        spark,
        files,
        format,
        folders,
        progress,
        new Binder(spark, pipeline, files, format, folders, progress, production, clock, listener));
  }

  /**
   * Spark takes some settings, such as the Java type of a timestamp, from the active session, so
   * ours is that meanwhile. The caller's job label stays as it was.
   */
  <T> T call(Function<Workspace, T> command) {
    String callersLabel = spark.sparkContext().getLocalProperty("spark.job.description");
    try {
      return spark.withActive(() -> command.apply(this));
    } finally {
      progress.saveCheckpoint(false);
      spark.sparkContext().setJobDescription(callersLabel);
    }
  }

  Pipeline pipeline() {
    return loaded.pipeline();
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

  String describe(Throwable error) {
    return Errors.describe(error, pipeline());
  }

  Explainer explainer() {
    return new Explainer(pipeline(), format, folders, progress);
  }

  Launcher launcher() {
    return new Launcher(
        progress,
        clock.clock(),
        listener,
        caller.stopRequested(),
        this::describe,
        explainer()::afterCommand);
  }

  SparkTables toRun(BoundPlan bound) {
    return new SparkTables(bound, listener, folders, progress, clock);
  }

  /**
   * Refuses to act on a backfill through a pipeline whose tables are not the ones that it wrote.
   */
  void requireTablesOf(BackfillRecord backfill) {
    Map<String, TableIdentity> found = new TreeMap<>();
    for (TableSpec spec : pipeline().tables().values()) {
      if (backfill.setup().tables().containsKey(spec.name())) {
        found.put(
            spec.name(),
            TableIdentity.of(
                spec.location(),
                pipeline().state(),
                format.table(spec.location()).latest().map(Snapshot::tableId).orElse(null)));
      } else if (backfill.tables().containsKey(spec.name())
          && namesOtherSnapshots(backfill, spec)) {
        throw BackfillException.refused(
            "Cannot act on the backfill " + backfill.id() + ".",
            "its table %s is not the one at %s, and the release that ran it did not record which."
                .formatted(spec.name(), spec.location()),
            "give the --set flags that it was run with, or start a new backfill under another id.");
      }
    }
    backfill.setup().requireSame(backfill.id(), found);
  }

  /** Where no table is on record, each entry still names a snapshot of it. */
  private boolean namesOtherSnapshots(BackfillRecord backfill, TableSpec spec) {
    return progress.entriesOf(backfill.id()).stream()
        .filter(entry -> entry.table().equals(spec.name()) && entry.evidence() != null)
        .reduce((older, newer) -> newer)
        .filter(
            entry -> format.table(spec.location()).neverHad(entry.requireEvidence().targetStamp()))
        .isPresent();
  }

  Workspace requireFreezeStands() {
    if (caller().asOf() != null) {
      pipeline()
          .tables()
          .values()
          .forEach(
              spec ->
                  Frozen.requireNotReopened(
                      ledger(), TableModel.bare(spec, pipeline().zone()), clock()));
    }
    return this;
  }
}
