package dev.backfill.console;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Status;
import dev.backfill.history.BackfillDetails;
import dev.backfill.history.Preview;
import dev.backfill.history.Records;
import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.ledger.PreviewStamp;
import dev.backfill.report.Gist;
import dev.backfill.report.HtmlReport;
import dev.backfill.report.Words;
import dev.backfill.run.Completion;
import java.util.List;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** One backfill: what is going on, what can be done with it, and its figures. */
final class BackfillPage {
  private final Watcher.Known known;
  private final Answers answers;
  private final Startup startup;
  private final String id;

  record Link(String href, String words) {}

  record Deed(String act, String words) {}

  /**
   * Rendered off the page's thread too, since years of hours take a while. A page that asks again
   * keeps the same edition as it is.
   */
  record Figures(
      String edition, String gist, String html, List<String> notes, boolean isUndoable) {}

  BackfillPage(Watcher.Known known, Answers answers, Startup startup, String id) {
    this.known = known;
    this.answers = answers;
    this.startup = startup;
    this.id = id;
  }

  View overview(List<Job.Standing> jobs, String user) {
    Records.Backfill backfill = known.records().backfills().get(id);
    if (backfill == null && jobs.isEmpty()) {
      throw Rejection.notFound("backfill " + id);
    }
    List<Job.Standing> going = jobs.stream().filter(job -> job.ending() == null).toList();
    View view =
        new View("backfill", id, "status " + id)
            .put("id", id)
            .put("going", going)
            .put("ended", going.isEmpty() ? jobs : List.of())
            .put("isLive", !going.isEmpty());
    return backfill == null ? view : onRecord(view, backfill, going, user);
  }

  private View onRecord(
      View view, Records.Backfill backfill, List<Job.Standing> going, String user) {
    BackfillRecord header = backfill.header();
    Approvals approvals = backfill.approvals();
    boolean isIdle = going.isEmpty();
    boolean isUnfinished = header.state() == BackfillRecord.State.UNFINISHED;
    view.put("line", BackfillLine.of(backfill))
        .put("isLive", !isIdle || isUnfinished)
        .put(
            "deeds",
            header.acts().stream()
                .map(act -> new Deed(Words.label(act), Words.whoAndWhy(act)))
                .toList())
        .put(
            "resume",
            isIdle
                    && Lifecycle.offers(Lifecycle.Command.RESUME, header)
                    && !isApprover(approvals, user)
                ? resumeOf(header)
                : null)
        .put(
            "canCancel",
            Lifecycle.offers(Lifecycle.Command.CANCEL, header)
                && going.stream().allMatch(Job.Standing::isRun));
    if (!isIdle || header.tables().isEmpty()) {
      return view;
    }
    Answers.Answer<Figures> answer =
        answers.to(
            List.of("report", id),
            List.of(
                known.edition(),
                header,
                isUnfinished ? backfill.done() : 0L,
                approvals == null ? "" : approvals.stamp()),
            Figures.class,
            known.pipeline(),
            this::figures);
    Figures figures = answer.value();
    view.await(answer, "Working out the figures.")
        .put("figures", figures)
        .put(
            "canUndo",
            figures != null
                && figures.isUndoable()
                && Lifecycle.offers(Lifecycle.Command.UNDO, header));
    return approvals == null || figures == null
        ? view
        : view.put("canPublish", approvals.waiting().isEmpty())
            .put(
                "objection",
                approvals.waiting().isEmpty() ? null : approvals.objectionTo(user).orElse(null))
            .put(
                "approvable",
                approvals.waiting().isEmpty() || approvals.objectionTo(user).isPresent()
                    ? null
                    : approvals.stamp());
  }

  /** Whoever stages it again can no longer approve it. */
  private static boolean isApprover(@Nullable Approvals approvals, String user) {
    return approvals != null
        && !approvals.waiting().isEmpty()
        && approvals.objectionTo(user).isEmpty();
  }

  private static Link resumeOf(BackfillRecord header) {
    return new Link(
        header.undoes() == null
            ? "/backfills/" + header.id() + "/resume"
            : "/backfills/" + header.undoes() + "/undo",
        header.state() == BackfillRecord.State.STAGED
            ? "Stage again what has changed"
            : header.state() == BackfillRecord.State.QUEUED ? "Run it now" : "Resume");
  }

  /** Asks before a {@code resume}, with its plan. */
  private View resumption(BackfillRecord header) {
    Answers.Answer<Preview> answer =
        answers.to(
            List.of("resume", id),
            List.of(known.edition(), header),
            Preview.class,
            known.pipeline(),
            () -> known.service().planRest(startup.reader(), id));
    View view =
        new View("confirm", "Resume " + id, command("resume", header))
            .await(answer, "Working out what is left to do.")
            .put("id", id)
            .put("action", "resume")
            .put(
                "meaning",
                header.request().stage()
                    ? "These partitions are staged with the queries as they are now. No table changes."
                    : "These partitions are written with the queries as they are now. If it is still running elsewhere, this takes them over.");
    Preview preview = answer.value();
    return preview == null
        ? view
        : NewBackfillPage.planned(view, preview).put("seen", preview.stamp());
  }

  private String command(String action, BackfillRecord header) {
    return action + " " + id + known.service().flagsToRepeat(header);
  }

  private Figures figures() {
    BackfillDetails details = known.service().report(startup.reader(), id);
    return new Figures(
        Gatekeeper.randomText(),
        Gist.of(details),
        new HtmlReport(known.pipeline()::redact).sections(details),
        details.result().notes(),
        details.undoCommand() != null);
  }

  /** Asks before an action, with its dry run. */
  View confirmation(String action) {
    if (!known.records().backfills().containsKey(id)
        || !Set.of("publish", "undo", "resume").contains(action)) {
      throw Rejection.notFound("such page");
    }
    BackfillRecord header = requireNonNull(known.records().backfills().get(id)).header();
    if (action.equals("resume") && header.undoes() == null) {
      return resumption(header);
    }
    if (action.equals("resume")) {
      throw Rejection.notFound("such page");
    }
    boolean publishes = action.equals("publish");
    Answers.Answer<Completion> answer =
        answers.to(
            List.of(action, id),
            List.of(known.edition(), header),
            Completion.class,
            known.pipeline(),
            () ->
                publishes
                    ? known.service().publish(startup.reader(), id, null, true)
                    : known.service().undo(startup.reader(), id, false, null, true));
    View view =
        new View("confirm", StringUtils.capitalize(action) + " " + id, command(action, header))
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
        : view.put("totals", new HtmlReport(known.pipeline()::redact).totals(dryRun.result()))
            .put("notes", dryRun.result().notes())
            .put(
                "seen",
                dryRun.result().status() == Status.PLANNED
                    ? PreviewStamp.stampOfDryRun(dryRun.result())
                    : null);
  }
}
