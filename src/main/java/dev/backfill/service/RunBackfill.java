package dev.backfill.service;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.bind.Binder;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.ChangeObserver;
import dev.backfill.bind.Outlook;
import dev.backfill.event.Action;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.ledger.PreviewStamp;
import dev.backfill.ledger.Targets;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.Plan;
import dev.backfill.run.Completion;
import dev.backfill.run.Launcher;
import dev.backfill.run.Pacer;
import dev.backfill.run.PlanRunner;
import dev.backfill.state.FingerprintAliases;
import dev.backfill.state.ProgressStore;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@code run} and {@code resume}: plans a backfill, and takes it through its batches. */
final class RunBackfill {
  private final Binder binder;
  private final Launcher launcher;
  private final Function<BoundPlan, PlanRunner> runner;
  private final ProgressStore progress;
  private final FingerprintAliases aliases;
  private final Targets setup;

  RunBackfill(
      Binder binder,
      Launcher launcher,
      Function<BoundPlan, PlanRunner> runner,
      ProgressStore progress,
      FingerprintAliases aliases,
      Targets setup) {
    this.binder = binder;
    this.launcher = launcher;
    this.runner = runner;
    this.progress = progress;
    this.aliases = aliases;
    this.setup = setup;
  }

  Completion run(Request request, Act act, Pacer pacer, @Nullable String seen) {
    Completion done = planAndLaunch(request, act, pacer, seen);
    Transition earlierNights = Transition.finishNightsBefore(done.result().id());
    if (request.selection().isScheduled() && !earlierNights.applyTo(progress.ledger()).isEmpty()) {
      progress.apply(earlierNights);
    }
    return done;
  }

  private Completion planAndLaunch(Request request, Act act, Pacer pacer, @Nullable String seen) {
    Outlook idle =
        binder.recalledOutlook(request).filter(outlook -> isIdle(outlook.plan())).orElse(null);
    if (idle != null) {
      PreviewStamp.require(seen, idle::stamp, "run this plan");
      return launcher.idle(
          Action.of(request), idle.plan(), confirmations(request, idle.observer()), false);
    }
    BoundPlan bound = binder.plan(request);
    PreviewStamp.require(seen, bound::stamp, "run this plan");
    bound.newAliases().forEach(aliases::add);
    if (isIdle(bound.plan())) {
      return launcher.idle(
          Action.of(request),
          bound.plan(),
          confirmations(bound.request(), bound.observer()),
          !bound.tables().unbound().isEmpty());
    }
    BackfillRecord.Kind kind =
        request.selection().isScheduled()
            ? BackfillRecord.Kind.SCHEDULED
            : BackfillRecord.Kind.MANUAL;
    BackfillRecord earlier = progress.ledger().backfill(bound.plan().id()).orElse(null);
    return launch(bound, Lifecycle.Command.RUN, earlier, kind, act, pacer);
  }

  /** Whether there is no work, and no backfill to close. */
  private boolean isIdle(Plan plan) {
    return plan.size() == 0
        && progress
            .ledger()
            .backfill(plan.id())
            .filter(earlier -> earlier.isOpen() || earlier.state() == BackfillRecord.State.QUEUED)
            .isEmpty();
  }

  /** {@code request} is the recorded one, with another pace or more waivers. */
  Completion resume(
      BackfillRecord header, Request request, Act act, Pacer pacer, @Nullable String seen) {
    BoundPlan bound = binder.plan(header, request);
    PreviewStamp.require(seen, bound::stamp, "resume " + header.id());
    if (header.state() == BackfillRecord.State.STAGED
        && bound.plan().size() == 0
        && request.equals(header.request())) {
      // Not recorded: whoever has only looked must still be able to approve.
      Result plan = bound.plan().asResult();
      return new Completion(
          new Result(plan.id(), Status.STAGED, plan.tables(), plan.notes()),
          Action.STAGE,
          Lifecycle.next(header).stream().toList());
    }
    bound.newAliases().forEach(aliases::add);
    return launch(bound, Lifecycle.Command.RESUME, header, header.kind(), act, pacer);
  }

  /** The request keeps its own flags on record, and none of the scheduled run's. */
  Completion serve(BackfillRecord queued, Act act, Pacer pacer) {
    return new RunBackfill(binder, launcher, runner, progress, aliases, queued.setup())
        .resume(queued, queued.request(), act, pacer, null);
  }

  private Completion launch(
      BoundPlan bound,
      Lifecycle.Command command,
      @Nullable BackfillRecord earlier,
      BackfillRecord.Kind kind,
      Act act,
      Pacer pacer) {
    bound.plan().requireNoApproval();
    // A request to stage that finds nothing to do leaves nothing to publish.
    boolean isEmpty = bound.plan().size() == 0 && (earlier == null || !earlier.isOpen());
    return launcher.launch(
        new Launcher.Launch(
            isEmpty ? Action.RUN : Action.of(bound.request()),
            bound.plan(),
            Transition.run(command, earlier, bound.draft(kind, act, setup), act),
            bound.request().reason(),
            confirmations(bound.request(), bound.observer())),
        attempt -> runner.apply(bound).run(bound.plan(), bound.request(), attempt, pacer));
  }

  /** What a staged run finds true holds only with its staged rows in place. */
  private static Map<Entry, Entry> confirmations(Request request, ChangeObserver observer) {
    return request.stage() ? Map.of() : observer.confirmations();
  }
}
