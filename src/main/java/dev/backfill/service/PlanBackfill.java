package dev.backfill.service;

import dev.backfill.api.Request;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.SnapshotTable;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.plan.Merged;
import dev.backfill.plan.Plan;
import dev.backfill.status.Estimates;
import dev.backfill.status.Preview;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** {@code plan}: what {@code run} would do, and how long that would take. */
record PlanBackfill(Workspace at) {
  /** {@code queued} gives the plan of each request that a scheduled run would serve. */
  Preview preview(Request request, boolean trial, Function<BackfillRecord, Plan> queued) {
    long began = System.nanoTime();
    BoundPlan bound = at.binder().plan(request);
    Plan all =
        RequestQueue.waitingFor(at.ledger(), request).stream()
            .map(queued)
            .reduce(bound.plan(), Merged::of);
    List<String> notes = new ArrayList<>();
    all.unapproved().forEach(why -> notes.add(why + " Only a run with --stage will be accepted."));
    if (!all.frozen().isEmpty()) {
      notes.add(
          "Frozen periods would be computed again: "
              + all.frozenInWords()
              + "."
              + (bound.plan().needsStage(request)
                  ? " Only a run with --stage will be accepted."
                  : ""));
    }
    for (SnapshotTable snapshot :
        at.pipeline().environment() == null
            ? bound.tables().snapshots().all()
            : List.<SnapshotTable>of()) {
      notes.add(
          "A run first captures %s, whose rows %s."
              .formatted(
                  snapshot.spec().name(),
                  snapshot.past().digests().isEmpty()
                      ? "have no history yet"
                      : snapshot.past().endsWith(snapshot.current())
                          ? "are those of its last capture"
                          : "have changed since its last capture"));
    }
    Plan plan = all.noting(notes);
    Duration startUp = Duration.ofNanos(System.nanoTime() - began);
    Optional<Preview.Estimate> estimate =
        trial
            ? Estimates.fromTrial(bound, startUp)
            : Estimates.fromRecord(at.ledger(), bound.tables().models(), plan, startUp);
    return new Preview(plan, estimate.orElse(null), bound.stamp());
  }

  /** What {@code resume} would do. */
  Preview ofRest(BackfillRecord backfill) {
    BoundPlan bound = at.binder().plan(backfill, backfill.request());
    return new Preview(bound.plan(), null, bound.stamp());
  }

  Plan ofRequest(BackfillRecord queued) {
    String note =
        "The request %s (%s) is queued, and included."
            .formatted(queued.id(), queued.request().selection().asFlags());
    return Merged.of(new Plan(queued.id(), List.of(), List.of(note)), ofRest(queued).plan());
  }
}
