package dev.backfill.console.page;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.console.server.Jobs;
import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.report.model.Words;
import dev.backfill.status.Records;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeSet;

/**
 * Where a backfill stands, as one user sees it. Every sentence and button of its page follows from
 * this.
 *
 * @param tone its class in the style sheet
 * @param waits whether someone has to act
 * @param cautions what to know before pressing a button
 */
record BackfillState(
    String badge,
    String tone,
    String sentence,
    boolean waits,
    List<String> cautions,
    List<Button> buttons) {
  static final String STAGING = "Staging";
  static final String WRITING = "Writing";
  static final String PUBLISHING = "Publishing";
  static final String UNDOING = "Undoing";

  /** {@code action} ends the address that it leads to. */
  record Button(String action, String words) {}

  /** {@code mayApprove} is whether the console takes an approval from this user at all. */
  record User(String name, boolean isOperator, boolean mayApprove) {}

  /** While the console itself is at work on it. */
  static BackfillState going(Jobs.State job, User user) {
    String ifStopped =
        switch (job.doing()) {
          case STAGING -> "Stopping keeps what is staged, and it can be resumed.";
          case PUBLISHING ->
              "Stopping takes effect between two tables. They then disagree until you publish the rest or undo it.";
          case UNDOING ->
              "Stopping takes effect between two commits. The tables then disagree until you finish the undo.";
          default ->
              "Stopping lets the batch under way be written, which may be all of it. The rest can be resumed.";
        };
    boolean stops = job.isRun() && !job.isStopping() && user.isOperator;
    return new BackfillState(
        job.isStopping() ? "stopping" : job.doing().toLowerCase(Locale.ROOT),
        "waiting",
        job.isStopping()
            ? "It stops once the batch under way is complete."
            : job.isRun() ? "It goes on if you close this page." : "This takes a moment.",
        false,
        stops ? List.of(ifStopped) : List.of(),
        stops ? List.of(new Button("stop", "Stop")) : List.of());
  }

  /** {@code hasBackup} is whether it is known to have one. */
  static BackfillState of(Records.Backfill backfill, User user, boolean hasBackup) {
    BackfillRecord record = backfill.record();
    boolean isStage = record.request().stage();
    List<String> cautions = new ArrayList<>();
    List<Button> buttons = new ArrayList<>();
    Button discard =
        new Button(
            "discard",
            record.kind() == BackfillRecord.Kind.RESTATEMENT
                ? "Decline"
                : isStage && record.isOpen() ? "Discard" : "Call off");
    String written = Words.list(List.copyOf(new TreeSet<>(backfill.written())));
    String badge = record.state().label();
    String sentence;
    switch (record.state()) {
      case QUEUED -> {
        sentence = "It waits for the next scheduled run.";
        buttons.addAll(List.of(new Button("resume", "Run it now"), discard));
      }
      case UNFINISHED -> {
        sentence =
            "It has %s %s%s. It has stopped, or is running elsewhere."
                .formatted(
                    isStage ? "staged" : "written",
                    Words.count(backfill.done(), "partition"),
                    backfill.claimed() == 0
                        ? ""
                        : ", with " + Words.number(backfill.claimed()) + " to go");
        if (!backfill.rivals().isEmpty()) {
          sentence +=
              " Some of its partitions are claimed by %s."
                  .formatted(Words.list(List.copyOf(backfill.rivals())));
        }
        buttons.addAll(List.of(new Button("resume", "Resume"), discard));
      }
      case STAGED -> {
        badge = written.isEmpty() ? badge : "published in part";
        sentence =
            written.isEmpty()
                ? staged(backfill, user, cautions, buttons)
                : "The new rows are in %s, but not in its other tables, so they disagree. Publish the rest%s."
                    .formatted(written, hasBackup ? ", or undo it" : "");
        buttons.addAll(
            written.isEmpty()
                ? List.of(discard)
                : List.of(new Button("publish", "Publish the rest")));
      }
      case CANCELLED -> {
        badge = record.kind() == BackfillRecord.Kind.RESTATEMENT ? "declined" : "called off";
        sentence =
            written.isEmpty()
                ? "It was called off, and none of its rows is in a table."
                : "It was called off. What it had written stays in %s.".formatted(written);
        if (Lifecycle.offers(Lifecycle.Command.RESUME, record)) {
          buttons.add(new Button("resume", "Resume"));
        }
      }
      case UNDONE -> sentence = "It was undone.";
      default -> {
        badge = isStage ? "published" : badge;
        sentence = "";
      }
    }
    if (hasBackup && Lifecycle.offers(Lifecycle.Command.UNDO, record)) {
      buttons.add(new Button("undo", "Undo"));
    }
    boolean hasOthers =
        buttons.removeIf(button -> !user.isOperator && !button.action.equals("approve"));
    if (hasOthers && buttons.isEmpty()) {
      cautions.add("You may look at it. Only an operator can act on it here.");
    }
    return new BackfillState(
        badge,
        record.awaitsRun() ? "waiting" : record.isCalledOff() ? "quiet" : "done",
        sentence,
        record.awaitsRun(),
        cautions,
        buttons);
  }

  private static String staged(
      Records.Backfill backfill, User user, List<String> cautions, List<Button> buttons) {
    Request request = backfill.record().request();
    Approvals approvals = requireNonNull(backfill.approvals());
    boolean isApproved = approvals.waiting().isEmpty();
    Optional<String> objection = approvals.objectionTo(user.name);
    if (!request.acceptedChecks().isEmpty()) {
      cautions.add(
          "These checks were waived, so its rows may fail them: "
              + Words.list(request.acceptedChecks())
              + ".");
    }
    if (request.allowEmpty()) {
      cautions.add("It was allowed to replace rows whose source is gone.");
    }
    if (isApproved) {
      buttons.add(new Button("publish", "Publish"));
    } else {
      if (approvals.hasLapsed()) {
        cautions.add("An earlier approval no longer counts, since it was staged again.");
      }
      objection.ifPresentOrElse(
          why -> cautions.add("You cannot approve it: " + why),
          () -> {
            if (user.mayApprove) {
              buttons.add(new Button("approve", "Approve these figures"));
            }
          });
    }
    // Whoever stages it again can no longer approve it.
    if (isApproved || objection.isPresent()) {
      buttons.add(new Button("resume", "Stage again what has changed"));
    }
    String what =
        backfill.record().kind() == BackfillRecord.Kind.RESTATEMENT
            ? "This change to frozen periods"
            : "It";
    return what
        + (isApproved
            ? " waits to be published."
            : " waits to be approved by " + approvals.wanted() + ".");
  }

  /** What replacing rows of these tables means for taking it back. */
  static String aboutBackups(Pipeline pipeline, Collection<String> tables) {
    List<String> without =
        tables.stream()
            .filter(
                table ->
                    Optional.ofNullable(pipeline.tables().get(table))
                        .filter(TableSpec::backup)
                        .isEmpty())
            .toList();
    return without.isEmpty()
        ? "What is replaced is backed up, so this can be undone."
        : "This cannot be undone in %s, where backups are turned off."
            .formatted(Words.list(without));
  }
}
