package dev.backfill.service;

import dev.backfill.api.Request;
import dev.backfill.bind.Binder;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.Outlook;
import dev.backfill.compute.BatchComputer;
import dev.backfill.history.Estimates;
import dev.backfill.history.Preview;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.plan.Merged;
import dev.backfill.plan.Plan;
import dev.backfill.state.ProgressStore;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** {@code plan}: what {@code run} would do, and how long that would take. */
final class PlanBackfill {
  /** About what binding takes in a new JVM. A run pays that, even where its plan did not. */
  private static final Duration BINDING = Duration.ofSeconds(5);

  private final Binder binder;
  private final Supplier<BatchComputer> computer;
  private final ProgressStore progress;

  PlanBackfill(Binder binder, Supplier<BatchComputer> computer, ProgressStore progress) {
    this.binder = binder;
    this.computer = computer;
    this.progress = progress;
  }

  /** {@code queued} gives the plan of each request that a scheduled run would serve. */
  Preview preview(Request request, boolean trial, Supplier<List<Plan>> queued) {
    long began = System.nanoTime();
    BoundPlan toTry = trial ? binder.plan(request) : null;
    Outlook outlook = toTry == null ? binder.outlook(request) : toTry.outlook();
    Plan plan = queued.get().stream().reduce(outlook.plan(), Merged::of);
    plan =
        Merged.of(
            plan,
            new Plan(
                plan.id(),
                List.of(),
                plan.unapproved().stream()
                    .map(why -> why + " Only a run with --stage will be accepted.")
                    .toList()));
    Duration startUp =
        Duration.ofNanos(System.nanoTime() - began)
            .plus(outlook.isRecalled() ? BINDING : Duration.ZERO);
    Optional<Preview.Estimate> estimate =
        toTry != null
            ? Estimates.fromTrial(computer.get(), toTry, startUp)
            : Estimates.fromRecord(progress.ledger(), outlook.tables().models(), plan, startUp);
    return new Preview(plan, estimate.orElse(null), outlook.stamp());
  }

  /** What {@code resume} would do. */
  Preview ofRest(BackfillRecord header) {
    BoundPlan bound = binder.plan(header, header.request());
    return new Preview(bound.plan(), null, bound.stamp());
  }

  Plan ofRequest(BackfillRecord queued) {
    String note =
        "The request %s (%s) is queued, and included."
            .formatted(queued.id(), queued.request().selection().asFlags());
    return Merged.of(
        new Plan(queued.id(), List.of(), List.of(note)),
        binder.plan(queued, queued.request()).plan());
  }
}
