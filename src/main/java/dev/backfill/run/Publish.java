package dev.backfill.run;

import dev.backfill.api.Pace;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Action;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.Plan;
import dev.backfill.plan.StageReview;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * {@code publish}: moves a stage into its tables, one commit each, once all of it is still true.
 */
public final class Publish {
  private final Pipeline pipeline;
  private final ProgressStore progress;
  private final Launcher launcher;
  private final Instant now;
  private final BackfillRecord backfill;

  public Publish(
      Pipeline pipeline,
      ProgressStore progress,
      Launcher launcher,
      Instant now,
      BackfillRecord backfill) {
    this.pipeline = pipeline;
    this.progress = progress;
    this.launcher = launcher;
    this.now = now;
    this.backfill = backfill;
  }

  /** {@code bind} gives the tables with the stage's rows over their own. */
  public Completion run(Supplier<RunTables.Staged> bind, Act act, Pacer pacer, boolean dryRun) {
    Approvals approved = approvals();
    if (!dryRun) {
      approved.require();
    }
    RunTables.Staged tables = bind.get();
    StageReview review =
        new StageReview(
            pipeline, backfill, tables.models(), progress.ledger(), tables.observed(), now);
    Map<String, NavigableSet<Partition>> reloaded = review.reloaded();
    if (reloaded.isEmpty()) {
      tables.requireChecksPass(backfill);
    }
    List<String> notes = new ArrayList<>(review.gaps());
    reloaded.forEach(
        (table, partitions) ->
            notes.add(
                "%s: %s took in loads after it was staged, so it is recomputed and checked first."
                    .formatted(table, Partition.fold(partitions))));
    if (dryRun) {
      return preview(tables, reloaded, approved, notes);
    }
    if (!reloaded.isEmpty()) {
      Completion restaged = restage(tables, reloaded, pacer);
      if (restaged.result().status() != Status.STAGED) {
        return restaged.noting(
            restaged.result().status(), String.join(" ", notes) + " Nothing was published.");
      }
      tables.requireChecksPass(backfill);
    }
    Plan plan = new Plan(backfill.id(), work(tables, table -> staged(table).keySet()), notes);
    Map<String, Map<Partition, Evidence>> evidence = new LinkedHashMap<>();
    plan.tables()
        .forEach(
            table ->
                evidence.put(
                    table.table(), staged(TableModel.named(tables.models(), table.table()))));
    return launcher.launch(
        new Launcher.Launch(
            Action.PUBLISH,
            plan,
            Transition.publish(
                backfill, List.of(act.restaging(approved.stamp(), approvals().stamp()))),
            act.reason() != null ? act.reason() : backfill.request().reason(),
            Map.of()),
        attempt ->
            evidence.forEach(
                (table, partitions) -> {
                  if (!attempt.mustStop()) {
                    tables.publish(table, partitions, attempt);
                  }
                }));
  }

  /** Into the stage, so that a failed check still leaves every table as it is. */
  private Completion restage(
      RunTables.Staged tables, Map<String, NavigableSet<Partition>> reloaded, Pacer pacer) {
    Request staged = backfill.request();
    Request request =
        new Request(
            staged.selection(),
            Pace.DEFAULT,
            backfill.id(),
            staged.reason(),
            false,
            true,
            staged.allowEmpty(),
            staged.acceptedChecks());
    Plan plan =
        new Plan(
            backfill.id(),
            work(tables, table -> reloaded.getOrDefault(table.name(), new TreeSet<>())),
            List.of());
    return launcher.launch(
        new Launcher.Launch(
            Action.STAGE, plan, Transition.publish(backfill, List.of()), null, Map.of()),
        attempt ->
            new PlanRunner(pipeline, progress, now, tables).run(plan, request, attempt, pacer));
  }

  private Completion preview(
      RunTables.Staged tables,
      Map<String, NavigableSet<Partition>> reloaded,
      Approvals approved,
      List<String> notes) {
    if (!reloaded.isEmpty()) {
      notes.add("The figures of what is recomputed are known only then, and are left out here.");
    }
    if (!approved.waiting().isEmpty()) {
      notes.add("It must first be approved by " + approved.wanted() + ".");
    }
    // Other rows can have the same totals.
    notes.add(
        "These are the figures of the stage's version " + approved.stamp().substring(0, 12) + ".");
    List<TableResult> results = new ArrayList<>();
    for (TablePlan table : work(tables, table -> staged(table).keySet())) {
      Map<Partition, Evidence> known = staged(TableModel.named(tables.models(), table.table()));
      known.keySet().removeAll(reloaded.getOrDefault(table.table(), new TreeSet<>()));
      results.add(table.preview(known));
    }
    return new Completion(
        new Result(backfill.id(), Status.PLANNED, results, notes), Action.PUBLISH, List.of());
  }

  private Approvals approvals() {
    Ledger ledger = progress.ledger();
    return new Approvals(pipeline, ledger, ledger.require(backfill.id()));
  }

  /** The staged partitions that the table has not taken yet. */
  private Map<Partition, Evidence> staged(TableModel table) {
    Map<Partition, Evidence> evidence = new TreeMap<>();
    progress
        .ledger()
        .unpublished(table, backfill.id())
        .forEach((partition, entry) -> evidence.put(partition, entry.requireEvidence()));
    return evidence;
  }

  private List<TablePlan> work(
      RunTables.Staged tables, Function<TableModel, Set<Partition>> wanted) {
    List<TablePlan> plans = new ArrayList<>();
    for (TableModel table : tables.models()) {
      Map<Partition, Entry> entries = progress.ledger().unpublished(table, backfill.id());
      Set<Partition> partitions = wanted.apply(table);
      if (!partitions.isEmpty()) {
        plans.add(
            TablePlan.of(
                table.name(),
                table.grain(),
                table.obstacle(),
                partitions,
                partition ->
                    Optional.ofNullable(entries.get(partition))
                        .map(Entry::reason)
                        .orElse(Reason.INPUT_CHANGED)));
      }
    }
    return plans;
  }
}
