package dev.backfill.command;

import dev.backfill.api.Pace;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.bind.Binder;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Action;
import dev.backfill.execute.BatchRunner;
import dev.backfill.execute.Completion;
import dev.backfill.execute.Launcher;
import dev.backfill.execute.Pacer;
import dev.backfill.execute.PlanRunner;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.state.ProgressStore;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * {@code publish}: moves a stage into its tables, one commit each, once all of it is still true.
 */
final class PublishStage {
  private final Pipeline pipeline;
  private final Binder binder;
  private final Launcher launcher;
  private final PlanRunner runner;
  private final BatchRunner batches;
  private final ProgressStore progress;
  private final Pacer pacer;
  private final ApproveStage approvals;

  PublishStage(
      Pipeline pipeline,
      Binder binder,
      Launcher launcher,
      PlanRunner runner,
      BatchRunner batches,
      ProgressStore progress,
      Pacer pacer,
      ApproveStage approvals) {
    this.pipeline = pipeline;
    this.approvals = approvals;
    this.binder = binder;
    this.launcher = launcher;
    this.runner = runner;
    this.batches = batches;
    this.progress = progress;
    this.pacer = pacer;
  }

  Completion run(Header header, Act act, boolean dryRun) {
    String id = header.id();
    Request staged = header.request();
    Approvals approved = approvals.of(id);
    if (!dryRun) {
      approved.require();
    }
    BoundPlan bound = binder.withoutWork(id, staged);
    Map<String, NavigableSet<Partition>> reloaded =
        StageReview.reloadedRollups(header, bound, progress.ledger());
    if (reloaded.isEmpty()) {
      StageReview.requireChecksPass(pipeline, header, bound);
    }
    List<String> notes = new ArrayList<>(StageReview.gaps(header, bound, progress.ledger()));
    reloaded.forEach(
        (table, partitions) ->
            notes.add(
                "%s: %s took in loads after it was staged, so it is recomputed and checked first."
                    .formatted(table, Partition.fold(partitions))));
    if (dryRun && !reloaded.isEmpty()) {
      notes.add("The figures of what is recomputed are known only then, and are left out here.");
    }
    if (dryRun && !approved.waiting().isEmpty()) {
      notes.add("It must first be approved by " + approved.wanted() + ".");
    }
    if (dryRun) {
      // Other rows can have the same totals.
      notes.add("The stage's fingerprint is " + approved.stamp().substring(0, 12) + ".");
      List<TableResult> tables = new ArrayList<>();
      for (TablePlan table : work(bound, table -> bound.stage().unpublished(table).keySet())) {
        Map<Partition, Evidence> known = bound.stage().evidence(bound.tables().get(table.table()));
        known.keySet().removeAll(reloaded.getOrDefault(table.table(), new TreeSet<>()));
        tables.add(table.preview(known));
      }
      return new Completion(
          new Result(id, Status.PLANNED, tables, notes), Action.PUBLISH, List.of());
    }
    if (!reloaded.isEmpty()) {
      // Into the stage, so that a failed check still leaves every table as it is.
      BoundPlan again =
          bound.with(
              new Request(
                  staged.selection(),
                  Pace.DEFAULT,
                  id,
                  staged.reason(),
                  false,
                  true,
                  staged.allowEmpty(),
                  staged.acceptedChecks()),
              work(bound, table -> reloaded.getOrDefault(table.name(), new TreeSet<>())));
      Completion restaged =
          launcher.launch(
              new Launcher.Launch(
                  Action.STAGE,
                  again.plan(),
                  Transition.publish(header, List.of()),
                  null,
                  Map.of()),
              attempt -> runner.run(again, attempt, pacer));
      if (restaged.result().status() != Status.STAGED) {
        return restaged.noting(
            restaged.result().status(), String.join(" ", notes) + " Nothing was published.");
      }
      // A table that was selected, and not only followed, has other rows than were approved.
      approvals.of(id).require();
      StageReview.requireChecksPass(pipeline, header, bound);
    }
    Plan plan =
        new Plan(id, work(bound, table -> bound.stage().unpublished(table).keySet()), notes);
    Map<String, Map<Partition, Evidence>> evidence = new LinkedHashMap<>();
    plan.tables()
        .forEach(
            table ->
                evidence.put(
                    table.table(), bound.stage().evidence(bound.tables().get(table.table()))));
    return launcher.launch(
        new Launcher.Launch(
            Action.PUBLISH,
            plan,
            Transition.publish(header, List.of(act)),
            act.reason() != null ? act.reason() : staged.reason(),
            Map.of()),
        attempt ->
            evidence.forEach(
                (table, partitions) -> {
                  if (!attempt.mustStop()) {
                    batches.publish(bound, bound.tables().get(table), partitions, attempt);
                  }
                }));
  }

  private static List<TablePlan> work(
      BoundPlan bound, Function<BoundTable, Set<Partition>> wanted) {
    List<TablePlan> plans = new ArrayList<>();
    for (BoundTable table : bound.tables().all()) {
      Map<Partition, Entry> entries = bound.stage().unpublished(table);
      Set<Partition> partitions = wanted.apply(table);
      if (!partitions.isEmpty()) {
        plans.add(
            TablePlan.of(
                table.name(),
                table.model().grain(),
                table.model().obstacle(),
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
