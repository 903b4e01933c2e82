package dev.backfill.console.page;

import dev.backfill.api.Status;
import dev.backfill.console.server.Gatekeeper;
import dev.backfill.console.server.Jobs;
import dev.backfill.console.server.QueryCache.Answer;
import dev.backfill.console.server.Rejection;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.ledger.PreviewStamp;
import dev.backfill.report.html.HtmlReport;
import dev.backfill.report.model.ImpactSummary;
import dev.backfill.report.model.Words;
import dev.backfill.run.Completion;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.status.Preview;
import dev.backfill.status.Records;
import java.util.List;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** One backfill: what is going on, what can be done with it, and its figures. */
final class BackfillPage {
  private final PageContext context;
  private final String id;

  record Link(String href, String words) {}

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

  View overview(List<Jobs.State> jobs) {
    Records.Backfill backfill = context.records().backfills().get(id);
    if (backfill == null && jobs.isEmpty()) {
      throw Rejection.notFound("backfill " + id);
    }
    List<Jobs.State> going = jobs.stream().filter(job -> job.ending() == null).toList();
    View view =
        new View("backfill", id, "status " + id)
            .put("id", id)
            .put("going", going)
            .put("ended", going.isEmpty() ? jobs : List.of())
            .put("isLive", !going.isEmpty());
    return backfill == null ? view : onRecord(view, backfill, going);
  }

  private View onRecord(View view, Records.Backfill backfill, List<Jobs.State> going) {
    String user = context.visit().user();
    BackfillRecord record = backfill.record();
    Approvals approvals = backfill.approvals();
    boolean isIdle = going.isEmpty();
    boolean isUnfinished = record.state() == BackfillRecord.State.UNFINISHED;
    view.put("line", BackfillLine.of(backfill))
        .put("isLive", !isIdle || isUnfinished)
        .put(
            "acts",
            record.acts().stream()
                .map(act -> new ActLine(Words.label(act), Words.whoAndWhy(act)))
                .toList())
        .put(
            "resume",
            isIdle
                    && Lifecycle.offers(Lifecycle.Command.RESUME, record)
                    && !isApprover(approvals, user)
                ? resumeOf(record)
                : null)
        .put(
            "canCancel",
            Lifecycle.offers(Lifecycle.Command.CANCEL, record)
                && going.stream().allMatch(Jobs.State::isRun));
    if (!isIdle || record.tables().isEmpty()) {
      return view;
    }
    List<Object> version =
        List.of(
            record,
            isUnfinished ? backfill.done() : 0L,
            approvals == null ? "" : approvals.stamp());
    Answer<Figures> answer =
        context.ask(List.of("report", id), version, Figures.class, this::figures);
    Figures figures = answer.value();
    view.await(answer, "Working out the figures.")
        .put("figures", figures)
        .put(
            "canUndo",
            figures != null
                && figures.isUndoable()
                && Lifecycle.offers(Lifecycle.Command.UNDO, record));
    if (approvals == null || figures == null) {
      return view;
    }
    return approvals.waiting().isEmpty()
        ? view.put("canPublish", true)
        : view.put("objection", approvals.objectionTo(user).orElse(null))
            .put("approvable", isApprover(approvals, user) ? approvals.stamp() : null);
  }

  /** An approver is not offered a resume: whoever stages it again can no longer approve it. */
  private static boolean isApprover(@Nullable Approvals approvals, String user) {
    return approvals != null
        && !approvals.waiting().isEmpty()
        && approvals.objectionTo(user).isEmpty();
  }

  private static Link resumeOf(BackfillRecord record) {
    return new Link(
        record.undoes() == null
            ? "/backfills/" + record.id() + "/resume"
            : "/backfills/" + record.undoes() + "/undo",
        record.state() == BackfillRecord.State.STAGED
            ? "Stage again what has changed"
            : record.state() == BackfillRecord.State.QUEUED ? "Run it now" : "Resume");
  }

  /** Asks before a {@code resume}, with its plan. */
  private View resumption(BackfillRecord record) {
    Answer<Preview> answer =
        context.ask(
            List.of("resume", id),
            record,
            Preview.class,
            (service, caller) -> service.planRest(caller, id));
    View view =
        new View("confirm", "Resume " + id, command("resume", record))
            .await(answer, "Working out what is left to do.")
            .put("id", id)
            .put("action", "resume")
            .put(
                "meaning",
                record.request().stage()
                    ? "These partitions are staged with the queries as they are now. No table changes."
                    : "These partitions are written with the queries as they are now. If it is still running elsewhere, this takes them over.");
    Preview preview = answer.value();
    return preview == null
        ? view
        : NewBackfillPage.planned(view, preview, record.request()).put("seen", preview.stamp());
  }

  private String command(String action, BackfillRecord record) {
    return action + " " + id + context.latest().service().flagsToRepeat(record);
  }

  private Figures figures(BackfillService service, Caller caller) {
    BackfillDetails details = service.report(caller, id);
    return new Figures(
        Gatekeeper.randomText(),
        ImpactSummary.of(details),
        new HtmlReport(context.pipeline()::redact).sections(details),
        details.result().notes(),
        details.undoCommand() != null);
  }

  /** Asks before an action, with its dry run. */
  View confirmation(String action) {
    Records.Backfill backfill = context.records().backfills().get(id);
    if (backfill == null
        || !Set.of("publish", "undo", "resume").contains(action)
        || (action.equals("resume") && backfill.record().undoes() != null)) {
      throw Rejection.notFound("such page");
    }
    BackfillRecord record = backfill.record();
    if (action.equals("resume")) {
      return resumption(record);
    }
    boolean publishes = action.equals("publish");
    Answer<Completion> answer =
        context.ask(
            List.of(action, id),
            record,
            Completion.class,
            (service, caller) ->
                publishes
                    ? service.publish(caller, id, null, true)
                    : service.undo(caller, id, false, null, true));
    View view =
        new View("confirm", StringUtils.capitalize(action) + " " + id, command(action, record))
            .await(answer, "Working out what this would change.")
            .put("id", id)
            .put("action", action)
            .put(
                "meaning",
                (publishes
                        ? "The staged rows replace those in the tables, one commit a table"
                        : "The rows that this backfill replaced go back into the tables")
                    + ", and readers see them at once. What is replaced is backed up, so this can be undone.");
    Completion dryRun = answer.value();
    return dryRun == null
        ? view
        : view.put("totals", new HtmlReport(context.pipeline()::redact).totals(dryRun.result()))
            .put("notes", dryRun.result().notes())
            .put(
                "seen",
                dryRun.result().status() == Status.PLANNED
                    ? PreviewStamp.stampOfDryRun(dryRun.result())
                    : null);
  }
}
