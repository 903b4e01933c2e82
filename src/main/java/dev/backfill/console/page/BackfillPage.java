package dev.backfill.console.page;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.console.server.Gatekeeper;
import dev.backfill.console.server.Jobs;
import dev.backfill.console.server.QueryCache.Answer;
import dev.backfill.console.server.QueryCache.Renewal;
import dev.backfill.console.server.Rejection;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.PreviewStamp;
import dev.backfill.report.html.HtmlReport;
import dev.backfill.report.model.ImpactSummary;
import dev.backfill.report.model.Words;
import dev.backfill.run.Completion;
import dev.backfill.status.Preview;
import dev.backfill.status.Records;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** One backfill: where it stands, what can be done with it, and its figures. */
final class BackfillPage {
  private final PageContext context;
  private final String id;

  /** {@code posts} is whether it acts at once; the others lead to a page that asks. */
  record Control(
      String action, String words, String href, boolean posts, boolean approves, boolean isMain) {}

  record ActLine(String act, String words) {}

  /**
   * The report's sections. They are rendered off the page's thread, since years of hours take a
   * while. The edition names one rendering, which a page that polls leaves in place.
   */
  record Figures(
      String edition, String summary, String html, List<String> notes, boolean isUndoable) {}

  BackfillPage(PageContext context, String id) {
    this.context = context;
    this.id = id;
  }

  /** Changes with anything that someone does to it. */
  static String stampOf(BackfillRecord record) {
    return record.state().label() + record.acts().size();
  }

  View overview(List<Jobs.State> jobs) {
    Records.Backfill backfill = context.records().backfills().get(id);
    if (backfill == null && jobs.isEmpty()) {
      throw Rejection.notFound("backfill " + id);
    }
    Optional<BackfillRecord> record = Optional.ofNullable(backfill).map(Records.Backfill::record);
    Jobs.State going = jobs.stream().filter(job -> job.ending() == null).findFirst().orElse(null);
    View view =
        new View("backfill", id, "status " + id)
            .put("id", id)
            .put("going", going)
            .live(going == null ? 3 : 1);
    if (going == null) {
      // How someone's act ended concerns that user, and only until something else has happened.
      jobs.stream()
          .filter(job -> job.user().equals(context.visit().user()))
          .reduce((older, newer) -> newer)
          .filter(job -> requireNonNull(job.ending()).record().equals(record))
          .ifPresent(
              job ->
                  view.put("ended", job)
                      .put(
                          "cameTooLate",
                          job.isStopping() && requireNonNull(job.ending()).isGood()));
    }
    Figures figures = backfill == null || going != null ? null : figures(view, backfill);
    if (backfill != null) {
      view.put("line", BackfillLine.of(backfill))
          .put(
              "acts",
              backfill.record().acts().stream()
                  .map(act -> new ActLine(Words.label(act), Words.whoAndWhy(act)))
                  .toList())
          .put("seen", backfill.approvals() == null ? null : backfill.approvals().stamp());
    }
    BackfillState state =
        going != null
            ? BackfillState.going(going, context.user())
            : backfill == null
                ? null
                : BackfillState.of(backfill, context.user(), figures != null && figures.isUndoable);
    return state == null
        ? view
        : view.put("state", state)
            .put(
                "controls",
                state.buttons().stream()
                    // Nobody signs for figures that are not on the screen.
                    .filter(
                        button -> figures != null || !button.action().matches("approve|publish"))
                    .map(button -> control(button, record))
                    .toList());
  }

  private Control control(BackfillState.Button button, Optional<BackfillRecord> record) {
    String action = button.action();
    String href =
        record
            .map(BackfillRecord::undoes)
            .filter(undone -> action.equals("resume"))
            .map(undone -> undone + "/undo")
            .orElse(id + "/" + action);
    return new Control(
        action,
        button.words(),
        "/backfills/" + href,
        action.matches("stop|approve"),
        action.equals("approve"),
        action.matches("approve|publish"));
  }

  private @Nullable Figures figures(View view, Records.Backfill backfill) {
    if (backfill.record().tables().isEmpty()) {
      return null;
    }
    Approvals approvals = backfill.approvals();
    Answer<Figures> answer =
        context.ask(
            List.of("report", id),
            List.of(
                backfill.record(),
                backfill.done(),
                backfill.written(),
                approvals == null ? "" : approvals.stamp()),
            Renewal.NEVER,
            Figures.class,
            (service, caller) -> {
              BackfillDetails details = service.report(caller, id);
              return new Figures(
                  Gatekeeper.randomText(),
                  ImpactSummary.of(details),
                  new HtmlReport(context.pipeline()::redact).sections(details),
                  details.result().notes(),
                  details.undoCommand() != null);
            });
    Figures figures = answer.current().orElse(null);
    view.await(answer, "Working out the figures.").put("figures", figures);
    return figures;
  }

  /** Asks before an action, with what it would do. */
  View confirmation(String action) {
    Records.Backfill backfill = context.records().backfills().get(id);
    if (backfill == null
        || !action.matches("publish|undo|resume|discard")
        || (action.equals("resume") && backfill.record().undoes() != null)) {
      throw Rejection.notFound("such page");
    }
    BackfillRecord record = backfill.record();
    String verb = action.equals("discard") ? "cancel" : action;
    View view =
        new View(
                "confirm",
                StringUtils.capitalize(action) + " " + id,
                verb + " " + id + context.latest().service().flagsToRepeat(record))
            .put("id", id)
            .put("action", action);
    return switch (action) {
      case "resume" -> resumption(view, record);
      case "discard" -> discarding(view, backfill);
      default -> moving(view, record, action.equals("publish"));
    };
  }

  private View resumption(View view, BackfillRecord record) {
    Answer<Preview> answer =
        context.ask(
            List.of("resume", id),
            record,
            context.forDecision(),
            Preview.class,
            (service, caller) -> service.planRest(caller, id));
    view.await(answer, "Working out what is left to do.")
        .put(
            "meaning",
            record.request().stage()
                ? "These partitions are staged with the queries as they are now. No table changes."
                : "These partitions are written with the queries as they are now. If it is still running elsewhere, this takes them over.");
    answer
        .current()
        .ifPresent(
            preview ->
                NewBackfillPage.planned(
                        view,
                        preview,
                        record.request(),
                        context.latest().service().pipelineOf(record))
                    .put("seen", preview.stamp()));
    return view;
  }

  private View discarding(View view, Records.Backfill backfill) {
    BackfillRecord record = backfill.record();
    BackfillState.Button button =
        BackfillState.of(backfill, new BackfillState.User("", true, true), false).buttons().stream()
            .filter(one -> one.action().equals("discard"))
            .findFirst()
            .orElse(null);
    if (button == null) {
      return view.put("meaning", "There is nothing left of it to discard.");
    }
    return view.put("title", button.words() + " " + id)
        .put("needsReason", true)
        .put("seen", stampOf(record))
        .put(
            "meaning",
            record.state() == BackfillRecord.State.QUEUED
                ? "The scheduled run will not serve it."
                : !record.request().stage()
                    ? "If it is running elsewhere, it stops after its batch. What it has written stays, and it can be resumed."
                    : "Its %s staged so far will be deleted, and no table changes. %s"
                        .formatted(
                            Words.count(backfill.done(), "partition"),
                            record.kind() == BackfillRecord.Kind.RESTATEMENT
                                ? "The frozen periods keep their rows, and nobody is asked again until the inputs change."
                                : "It cannot be resumed; a new backfill would compute them again."));
  }

  private View moving(View view, BackfillRecord record, boolean publishes) {
    Answer<Completion> answer =
        context.ask(
            List.of(publishes, id),
            record,
            context.forDecision(),
            Completion.class,
            (service, caller) ->
                publishes
                    ? service.publish(caller, id, null, true)
                    : service.undo(caller, id, false, null, true));
    view.await(answer, "Working out what this would change.")
        .put(
            "meaning",
            (publishes
                    ? "The staged rows replace those in the tables, one commit a table"
                    : "The rows that this backfill replaced go back into the tables")
                + ", and readers see them at once.");
    answer
        .current()
        .map(Completion::result)
        .ifPresent(
            dryRun ->
                view.put("totals", new HtmlReport(context.pipeline()::redact).totals(dryRun))
                    .put("notes", dryRun.notes())
                    .put(
                        "backups",
                        BackfillState.aboutBackups(
                            publishes
                                ? context.latest().service().pipelineOf(record)
                                : context.pipeline(),
                            dryRun.tables().stream().map(TableResult::name).toList()))
                    .put(
                        "seen",
                        dryRun.status() == Status.PLANNED
                            ? PreviewStamp.stampOfDryRun(dryRun)
                            : null));
    return view;
  }
}
