package dev.backfill.service;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Outcome;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.bind.BoundPlan;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.PreviewStamp;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.BackfillIds;
import dev.backfill.plan.TablePlan;
import dev.backfill.run.Completion;
import dev.backfill.run.Pacer;
import java.time.ZonedDateTime;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;

/** {@code request}, and the scheduled run's part in it: one-time backfills that wait their turn. */
record RequestQueue(Workspace at) {
  /** Returns the request's id. */
  String add(Request request) {
    Act act = at.act(Act.Kind.REQUEST, request.reason());
    if (request.selection().isScheduled()) {
      throw BackfillException.refused(
          "Cannot queue a request without a selection.",
          "it would ask for nothing beyond the scheduled run.",
          "pass --start and --end, --dates or --full.");
    }
    // Planned now, so that a mistake is refused now, and not in the night.
    BoundPlan bound = at.binder().plan(request);
    PreviewStamp.require(at.caller().seen(), bound::stamp, "queue this plan");
    bound.plan().requireAllowed(request);
    Map<String, TableIdentity> tables =
        new TreeMap<>(
            bound
                .tables()
                .identities(bound.plan().tables().stream().map(TablePlan::table).toList()));
    tables.replaceAll(
        (name, table) -> new TableIdentity(table.location(), table.fromState(), null));
    String id =
        requireNonNullElse(
            request.id(), BackfillIds.fresh("request", ZonedDateTime.now(at.clock().clock())));
    at.progress()
        .apply(
            Transition.queue(
                BackfillRecord.draft(
                    id,
                    BackfillRecord.Kind.REQUEST,
                    act,
                    request,
                    Map.of(),
                    Map.of(),
                    null,
                    at.loaded().flags().toRecord(at.pipeline()).withTables(tables)),
                act));
    return id;
  }

  /** The requests that a run serves, oldest first: none unless it is a scheduled one. */
  static List<BackfillRecord> waitingFor(Ledger ledger, Request run) {
    List<String> tables = run.selection().tables();
    return ledger.backfills().stream()
        .filter(
            backfill ->
                run.selection().isScheduled() && backfill.kind() == BackfillRecord.Kind.REQUEST)
        .filter(RequestQueue::waits)
        .filter(
            backfill ->
                tables.isEmpty() || isWithin(backfill.request().selection().tables(), tables))
        .sorted(Comparator.comparing(BackfillRecord::startedAt))
        .toList();
  }

  /** Someone may cancel or resume a request while the scheduled run serves an earlier one. */
  private boolean isStillWaiting(BackfillRecord request) {
    return waits(at.ledger().require(request.id()));
  }

  private static boolean waits(BackfillRecord request) {
    return request.state() == BackfillRecord.State.QUEUED
        || request.state() == BackfillRecord.State.UNFINISHED;
  }

  private Completion dropped(BackfillRecord request) {
    return Completion.idle(
        request.id(),
        Action.RUN,
        "The request %s is %s by now, and is skipped."
            .formatted(request.id(), at.progress().ledger().require(request.id()).state().label()));
  }

  private static boolean isWithin(List<String> wanted, List<String> tables) {
    return !wanted.isEmpty()
        && wanted.stream().allMatch(name -> tables.stream().anyMatch(name::equalsIgnoreCase));
  }

  /** Serves the waiting requests after the run's own work, and adds their outcomes to its own. */
  Completion serveAfter(
      Completion own,
      Request run,
      Pacer pacer,
      BiFunction<BackfillRecord, Pacer, Completion> serve) {
    Completion all = own;
    for (BackfillRecord queued : waitingFor(at.ledger(), run)) {
      if (!isStillWaiting(queued)) {
        all = all.and(dropped(queued));
        continue;
      }
      Pacer its = pacer.forRequest(queued.request().pace());
      boolean isHeldUp =
          (hasNewFailure(all.result()) && !run.pace().continueOnFailure())
              || at.caller().stopRequested().getAsBoolean();
      if (isHeldUp || its.exhaustion().isPresent()) {
        all =
            all.noting(
                Status.INCOMPLETE,
                ("The request " + queued.id() + " stays queued. " + its.exhaustion().orElse(""))
                    .strip());
      } else {
        all = all.and(serve(queued, its, serve));
      }
    }
    return all;
  }

  /** An old failure, or what waits behind it, may be just what a request is going to mend. */
  private static boolean hasNewFailure(Result result) {
    return result.tables().stream()
        .flatMap(table -> table.partitions().stream())
        .anyMatch(
            partition ->
                partition.outcome() == Outcome.FAILED && partition.reason() != Reason.FAILED);
  }

  private Completion serve(
      BackfillRecord queued, Pacer pacer, BiFunction<BackfillRecord, Pacer, Completion> serve) {
    String request =
        "The request %s (%s)".formatted(queued.id(), queued.request().selection().asFlags());
    try {
      Completion served = serve.apply(queued, pacer);
      Status status = served.result().status();
      if (at.progress().ledger().require(queued.id()).isCalledOff()) {
        return served.noting(status, request + " was cancelled while it ran.");
      }
      if (status.exitCode() != 0 && served.action() == Action.STAGE) {
        at.listener()
            .on(
                new Event.ScheduleFailed(
                    request + " could not be staged.", "See: status " + queued.id()));
      }
      return served.noting(
          status,
          request
              + (status == Status.SUCCEEDED
                  ? " is done, and cleared."
                  : status == Status.STAGED
                      ? " is staged, and waits to be published."
                      : " stays queued."));
    } catch (BackfillException e) {
      if (!isStillWaiting(queued)) {
        return dropped(queued);
      }
      at.listener().on(new Event.ScheduleFailed(request + " stays queued.", at.describe(e)));
      return new Completion(
          new Result(
              queued.id(),
              Status.FAILED,
              List.of(),
              List.of(request + " stays queued. " + at.describe(e))),
          Action.RUN,
          List.of());
    }
  }
}
