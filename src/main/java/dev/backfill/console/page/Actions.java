package dev.backfill.console.page;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Request;
import dev.backfill.console.server.Jobs;
import dev.backfill.console.server.Params;
import dev.backfill.console.server.Rejection;
import dev.backfill.console.server.Response;
import dev.backfill.console.server.Visit;
import dev.backfill.console.server.Watcher;

/** What each form does: one call of the service, on the pipeline file as it is at that moment. */
public final class Actions {
  private final Jobs jobs;

  public Actions(Jobs jobs) {
    this.jobs = jobs;
  }

  /** Runs or queues a new backfill. */
  public Response begin(Visit visit, Watcher.Latest latest) {
    Params params = visit.params();
    Params named = params.get("id").isEmpty() ? params.with("id", params.get("made-id")) : params;
    Request request = new BackfillForm(named).request(latest.pipeline());
    String id = requireNonNull(request.id());
    String origin = new BackfillForm(params).fields().on("/new");
    if (latest.records().backfills().containsKey(id) && !jobs.hasTaken(visit)) {
      throw new Rejection(
          409,
          "That name is taken",
          "There is a backfill named %s by now. Go back and choose another name. Nothing was done."
              .formatted(id));
    }
    if (params.get("action").equals("queue")) {
      jobs.update(
          visit,
          id,
          "Queueing",
          origin,
          (service, caller) ->
              "Queued " + service.request(caller, request) + " for the next scheduled run.");
    } else {
      String doing = request.stage() ? "Staging" : "Running";
      jobs.run(visit, id, doing, origin, (service, caller) -> service.run(caller, request));
    }
    return Response.seeOther("/backfills/" + id);
  }

  /** Acts on a backfill that is on record. */
  public Response act(Visit visit, String id, String action) {
    String reason = visit.params().orNull("reason");
    String page = "/backfills/" + id;
    String confirmation = page + "/" + action;
    switch (action) {
      case "approve" ->
          jobs.update(
              visit,
              id,
              "Approving",
              page,
              (service, caller) -> service.approve(caller, id, reason));
      case "cancel" ->
          jobs.update(
              visit,
              id,
              "Cancelling",
              page,
              (service, caller) -> service.cancel(caller, id, reason));
      case "resume" ->
          jobs.run(
              visit,
              id,
              "Resuming",
              confirmation,
              (service, caller) -> service.resume(caller, id, request -> request, reason));
      case "publish" ->
          jobs.run(
              visit,
              id,
              "Publishing",
              confirmation,
              (service, caller) -> service.publish(caller, id, reason, false));
      case "undo" ->
          jobs.run(
              visit,
              id,
              "Undoing",
              confirmation,
              (service, caller) -> service.undo(caller, id, false, reason, false));
      default -> throw Rejection.notFound("such action");
    }
    return Response.seeOther(page);
  }
}
