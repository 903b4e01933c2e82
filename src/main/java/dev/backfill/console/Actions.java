package dev.backfill.console;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.report.Headline;
import dev.backfill.run.Completion;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import java.time.Clock;
import java.util.List;
import java.util.function.BiFunction;

/**
 * What each form does. Each is one call of the service, on the pipeline file as it is at that
 * moment.
 */
final class Actions {
  private final Jobs jobs;
  private final Clock clock;

  Actions(Jobs jobs, Clock clock) {
    this.jobs = jobs;
    this.clock = clock;
  }

  Response begin(Visit visit, Watcher.Known known) {
    Params params =
        visit.params().get("id").isEmpty()
            ? visit.params().with("id", visit.params().get("made-id"))
            : visit.params();
    Request request = new BackfillForm(params).request(known.pipeline());
    String id = requireNonNull(request.id());
    String origin =
        visit.params().without("form-token", "once", "seen", "made-id", "action").on("/new");
    if (known.records().backfills().containsKey(id) && !jobs.hasTaken(visit)) {
      throw new Rejection(
          409,
          "That name is taken",
          "There is a backfill named "
              + id
              + " by now. Go back and choose another name. Nothing was done.");
    }
    if (params.get("action").equals("queue")) {
      return start(
          new Job(id, "Queueing", false, origin, clock),
          visit,
          (service, caller) ->
              said("Queued " + service.request(caller, request) + " for the next scheduled run."));
    }
    return start(
        new Job(id, request.stage() ? "Staging" : "Running", true, origin, clock),
        visit,
        (service, caller) -> ended(service.run(caller, request)));
  }

  Response act(Visit visit, String id, String action) {
    String reason = visit.params().orNull("reason");
    String page = "/backfills/" + id;
    return switch (action) {
      case "approve" ->
          start(
              new Job(id, "Approving", false, page, clock),
              visit,
              (service, caller) -> said(service.approve(caller, id, reason)));
      case "cancel" ->
          start(
              new Job(id, "Cancelling", false, page, clock),
              visit,
              (service, caller) -> said(service.cancel(caller, id, reason)));
      case "resume" ->
          start(
              new Job(id, "Resuming", true, page + "/resume", clock),
              visit,
              (service, caller) -> ended(service.resume(caller, id, request -> request, reason)));
      case "publish" ->
          start(
              new Job(id, "Publishing", true, page + "/publish", clock),
              visit,
              (service, caller) -> ended(service.publish(caller, id, reason, false)));
      case "undo" ->
          start(
              new Job(id, "Undoing", true, page + "/undo", clock),
              visit,
              (service, caller) -> ended(service.undo(caller, id, false, reason, false)));
      default -> throw Rejection.notFound("such action");
    };
  }

  private Response start(
      Job job, Visit visit, BiFunction<BackfillService, Caller, Job.Ending> action) {
    jobs.start(job, visit, action);
    return Response.seeOther("/backfills/" + job.backfillId);
  }

  private static Job.Ending said(String sentence) {
    return new Job.Ending(true, false, sentence, List.of());
  }

  private static Job.Ending ended(Completion done) {
    Result result = done.result();
    return new Job.Ending(
        result.status().exitCode() == 0, false, Headline.of(result, done.action()), result.notes());
  }
}
