package dev.backfill.console.page;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.backfill.ledger.BackfillRecord;
import dev.backfill.report.model.Words;
import dev.backfill.status.Records;
import java.util.stream.Stream;

/** A backfill in a list. */
record BackfillLine(
    String id,
    BackfillState state,
    String kind,
    String user,
    String started,
    String selection,
    String reason) {
  static BackfillLine of(Records.Backfill backfill) {
    BackfillRecord record = backfill.record();
    return new BackfillLine(
        record.id(),
        BackfillState.of(backfill, new BackfillState.User("", false, false), false),
        switch (record.kind()) {
          case MANUAL -> "A backfill";
          case SCHEDULED -> "A scheduled run";
          case REQUEST -> "A request";
          case UNDO -> "An undo";
          case RESTATEMENT -> "A change to frozen periods";
        },
        record.user(),
        Words.time(record.startedAt()),
        record.request().selection().asFlags(),
        requireNonNullElse(record.request().reason(), ""));
  }

  /** Every backfill, newest first. */
  static Stream<Records.Backfill> in(Records records) {
    return records.overview().backfills().stream()
        .map(summary -> requireNonNull(records.backfills().get(summary.id())));
  }
}
