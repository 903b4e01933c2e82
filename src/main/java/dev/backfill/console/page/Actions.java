package dev.backfill.console.page;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Request;
import dev.backfill.console.server.Jobs;
import dev.backfill.console.server.Params;
import dev.backfill.console.server.Rejection;
import dev.backfill.console.server.Response;
import dev.backfill.console.server.Visit;
import dev.backfill.console.server.Watcher;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.status.Records;
import java.util.Optional;
import java.util.function.BiFunction;

/** What each form does: one call of the service, on the pipeline file as it is at that moment. */
public final class Actions {
  private final Jobs jobs;

  public Actions(Jobs jobs) {
    this.jobs = jobs;
  }

  /**
   * Runs or queues the backfill that the form shows, if that is the one whose plan it shows too.
   */
  public Response begin(Visit visit, Watcher.Latest latest) {
    Params params = visit.params();
    BackfillForm form = new BackfillForm(params);
    if (!params.get("previewed").equals(form.stamp())) {
      return Response.seeOther(form.fields().with("edited", "yes").on("/new") + "#plan");
    }
    Request request =
        new BackfillForm(
                params.get("id").isEmpty() ? params.with("id", params.get("made-id")) : params)
            .request(latest.pipeline());
    String id = requireNonNull(request.id());
    boolean queues = params.get("action").equals("queue");
    Optional<String> same =
        jobs.takenBy(visit)
            .or(() -> queues ? form.queuedIn(latest.records(), request) : Optional.empty());
    if (same.isPresent()) {
      return Response.seeOther("/backfills/" + same.get());
    }
    String origin = form.fields().on("/new");
    if (latest.records().backfills().containsKey(id)) {
      // The form's page says that the name is taken.
      return Response.seeOther(origin + "#plan");
    }
    if (queues) {
      record(
          visit,
          id,
          "Queueing",
          origin,
          "You have queued it.",
          (service, caller) -> service.request(caller, request));
    } else {
      jobs.run(
          visit,
          id,
          request.stage() ? BackfillState.STAGING : BackfillState.WRITING,
          origin,
          (service, caller) -> service.run(caller, request));
    }
    return Response.seeOther("/backfills/" + id);
  }

  /** Acts on a backfill that is on record. */
  public Response act(Visit visit, String id, String action, Watcher.Latest latest) {
    String reason = visit.params().orNull("reason");
    String page = "/backfills/" + id;
    String confirmation = page + "/" + action;
    Optional<BackfillRecord> record =
        Optional.ofNullable(latest.records().backfills().get(id)).map(Records.Backfill::record);
    switch (action) {
      case "stop" -> jobs.stop(id);
      case "approve" ->
          record(
              visit,
              id,
              "Approving",
              page,
              "You have approved it.",
              (service, caller) -> service.approve(caller, id, reason));
      case "discard" -> {
        if (reason == null
            || !visit.params().get("seen").equals(record.map(BackfillPage::stampOf).orElse(null))) {
          return Response.seeOther(confirmation);
        }
        record(
            visit,
            id,
            "Calling it off",
            confirmation,
            "You have called it off.",
            (service, caller) -> service.cancel(caller, id, reason));
      }
      case "resume" ->
          jobs.run(
              visit,
              id,
              record.filter(one -> one.request().stage()).isPresent()
                  ? BackfillState.STAGING
                  : BackfillState.WRITING,
              confirmation,
              (service, caller) -> service.resume(caller, id, request -> request, reason));
      case "publish" ->
          jobs.run(
              visit,
              id,
              BackfillState.PUBLISHING,
              confirmation,
              (service, caller) -> service.publish(caller, id, reason, false));
      case "undo" ->
          jobs.run(
              visit,
              id,
              BackfillState.UNDOING,
              confirmation,
              (service, caller) -> service.undo(caller, id, false, reason, false));
      default -> throw Rejection.notFound("such action");
    }
    return Response.seeOther(page);
  }

  /** The service's own sentence names commands, where the page has buttons. */
  private void record(
      Visit visit,
      String id,
      String doing,
      String origin,
      String done,
      BiFunction<BackfillService, Caller, String> action) {
    jobs.update(visit, id, doing, origin, action.andThen(sentence -> done));
  }
}
