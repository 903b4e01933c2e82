package dev.backfill.service;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.SnapshotTable;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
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
import dev.backfill.run.SparkHistory;
import dev.backfill.run.commit.Capture;
import dev.backfill.state.Scratch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@code run} and {@code resume}: plans a backfill, and takes it through its batches. */
record RunBackfill(Workspace at) {
  Completion run(Request request, Pacer pacer) {
    BoundPlan bound = at.binder().plan(request);
    PreviewStamp.require(at.caller().seen(), bound::stamp, "run this plan");
    Completion done = afterCaptures(bound, captured -> run(captured, pacer));
    return request.selection().isScheduled()
        ? new Restate(at).after(done, bound.tables().models(), pacer)
        : done;
  }

  /** At night, a capture that fails stops only the tables that read it. */
  private Completion afterCaptures(BoundPlan bound, Function<BoundPlan, Completion> work) {
    bound.plan().requireAllowed(bound.request());
    List<String> notes = new ArrayList<>();
    List<String> failures = new ArrayList<>();
    for (SnapshotTable snapshot :
        at.pipeline().environment() == null
            ? bound.tables().snapshots().all()
            : List.<SnapshotTable>of()) {
      try (Scratch scratch = at.folders().scratch("capture")) {
        new Capture<>(
                at.progress(),
                at.clock().clock(),
                at.listener(),
                new SparkHistory(snapshot, at.folders(), scratch))
            .run()
            .ifPresent(notes::add);
      } catch (Exception e) {
        BackfillException failure =
            new BackfillException(
                Status.FAILED,
                "Cannot capture the snapshot " + snapshot.spec().name() + ".",
                at.describe(e),
                "remove the cause, and repeat the command.",
                e);
        if (!bound.request().selection().isScheduled()) {
          throw failure;
        }
        snapshot.fail(failure);
        failures.add(at.describe(failure));
        at.listener()
            .on(
                new Event.ScheduleFailed(
                    snapshot.spec().name() + " was not captured.", at.describe(e)));
      }
    }
    Completion done = work.apply(bound.noting(notes));
    return failures.isEmpty() ? done : done.noting(Status.FAILED, String.join(" ", failures));
  }

  private Completion run(BoundPlan bound, Pacer pacer) {
    Request request = bound.request();
    Plan plan = bound.plan();
    boolean isNight = request.selection().isScheduled();
    BackfillRecord earlier = at.ledger().backfill(plan.id()).orElse(null);
    Completion done;
    // New wording goes on record as a backfill without work.
    boolean isReworded =
        earlier == null
            && plan.tables().stream()
                .anyMatch(table -> bound.tables().reworded().contains(table.table()));
    if (plan.size() == 0 && !isReworded && (earlier == null || !earlier.awaitsRun())) {
      bound.tables().newAliases().forEach(at.folders().fingerprintAliases()::add);
      done =
          at.launcher()
              .idle(
                  Action.of(request),
                  plan,
                  confirmations(bound),
                  !bound.tables().unbound().isEmpty());
    } else {
      BackfillRecord.Kind kind =
          isNight ? BackfillRecord.Kind.SCHEDULED : BackfillRecord.Kind.MANUAL;
      done =
          launch(
              bound,
              Lifecycle.Command.RUN,
              earlier,
              kind,
              at.loaded().flags().toRecord(at.pipeline()),
              at.act(kind.firstAct(request), request.reason()),
              pacer);
    }
    Transition earlierNights = Transition.finishNightsBefore(plan.id());
    if (isNight && !earlierNights.applyTo(at.ledger()).isEmpty()) {
      at.progress().apply(earlierNights);
    }
    return done;
  }

  /** {@code request} is the recorded one, with another pace or more waivers. */
  Completion resume(BackfillRecord backfill, Request request, Act act) {
    return goOn(
        backfill,
        request,
        at.loaded().flags().toRecord(at.pipeline()),
        act,
        at.pacer(request.pace()),
        at.caller().seen());
  }

  /** The request keeps its own flags on record, and none of the scheduled run's. */
  Completion serve(BackfillRecord queued, Pacer pacer) {
    return goOn(
        queued,
        queued.request(),
        queued.setup(),
        at.act(BackfillRecord.Kind.SCHEDULED.firstAct(queued.request()), null),
        pacer,
        null);
  }

  private Completion goOn(
      BackfillRecord backfill,
      Request request,
      Targets targets,
      Act act,
      Pacer pacer,
      @Nullable String seen) {
    BoundPlan bound = at.binder().plan(backfill, request);
    PreviewStamp.require(seen, bound::stamp, "resume " + backfill.id());
    if (backfill.state() == BackfillRecord.State.STAGED
        && bound.plan().size() == 0
        && request.equals(backfill.request())) {
      // Not recorded: whoever has only looked must still be able to approve.
      Result plan = bound.plan().asResult();
      return new Completion(
          new Result(plan.id(), Status.STAGED, plan.tables(), plan.notes()),
          Action.STAGE,
          Lifecycle.next(backfill).stream().toList());
    }
    return afterCaptures(
        bound,
        captured ->
            launch(
                captured,
                Lifecycle.Command.RESUME,
                backfill,
                backfill.kind(),
                targets,
                act,
                pacer));
  }

  Completion launch(
      BoundPlan bound,
      Lifecycle.Command command,
      @Nullable BackfillRecord earlier,
      BackfillRecord.Kind kind,
      Targets targets,
      Act act,
      Pacer pacer) {
    Plan plan = bound.plan();

    bound.tables().newAliases().forEach(at.folders().fingerprintAliases()::add);
    // A request to stage that finds nothing to do leaves nothing to publish.
    boolean isEmpty = plan.size() == 0 && (earlier == null || !earlier.isOpen());
    return at.launcher()
        .launch(
            new Launcher.Launch(
                isEmpty ? Action.RUN : Action.of(bound.request()),
                plan,
                Transition.run(command, earlier, bound.draft(kind, act, targets), act),
                bound.request().reason(),
                confirmations(bound)),
            attempt ->
                new PlanRunner(at.pipeline(), at.progress(), at.clock().now(), at.toRun(bound))
                    .run(plan, bound.request(), attempt, pacer));
  }

  /** What a staged run finds true holds only with its staged rows in place. */
  private static Map<Entry, Entry> confirmations(BoundPlan bound) {
    return bound.request().stage() ? Map.of() : bound.observer().confirmationsToStore();
  }
}
