package dev.backfill.console.page;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.report.model.Words;
import dev.backfill.status.Records;
import java.util.stream.Stream;

/** A backfill in a list. */
record BackfillLine(
    String id,
    String state,
    String kind,
    String user,
    String started,
    String selection,
    String reason,
    String waitsFor,
    String tables) {
  static BackfillLine of(Records.Backfill backfill) {
    BackfillRecord record = backfill.record();
    return new BackfillLine(
        record.id(),
        record.state().label(),
        record.kind().label(),
        record.user(),
        Words.time(record.startedAt()),
        record.request().selection().asFlags(),
        requireNonNullElse(record.request().reason(), ""),
        waitsFor(backfill),
        String.join(" ", record.tables().keySet()));
  }

  /** Every backfill, newest first. */
  static Stream<BackfillLine> in(Records records) {
    return records.overview().backfills().stream()
        .map(summary -> of(requireNonNull(records.backfills().get(summary.id()))));
  }

  /** What a search of the history looks in. */
  String searchText() {
    return String.join(" ", id, state, kind, user, started, selection, reason, tables);
  }

  private static String waitsFor(Records.Backfill backfill) {
    Approvals approvals = backfill.approvals();
    return switch (backfill.record().state()) {
      case QUEUED -> "Waits for the next scheduled run.";
      case STAGED ->
          approvals != null && !approvals.waiting().isEmpty()
              ? "Waits to be approved by " + approvals.wanted() + "."
              : "Waits to be published.";
      case UNFINISHED ->
          "Running, or waits to be resumed: %s done%s."
              .formatted(
                  Words.count(backfill.done(), "partition"),
                  backfill.claimed() == 0
                      ? ""
                      : ", " + Words.number(backfill.claimed()) + " to go");
      default -> "";
    };
  }
}
