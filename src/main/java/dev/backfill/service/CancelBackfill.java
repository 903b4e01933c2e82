package dev.backfill.service;

import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Transition;
import dev.backfill.state.StateFolders;

/** {@code cancel}: drops a request, a stage or a backfill's open claims. */
record CancelBackfill(Workspace at) {
  /** Returns what was dropped, in a sentence. */
  String run(String typedId, Act act) {
    BackfillRecord found = at.progress().ledger().require(typedId);
    String id = found.id();
    boolean hasWritten =
        at.folders().has(StateFolders.Area.BACKUPS, id)
            || (found.undoes() != null
                && at.progress().entriesOf(id).stream()
                    .anyMatch(entry -> entry.evidence() != null));
    at.progress().apply(Transition.cancel(id, act, hasWritten));
    if (at.progress().ledger().isUndone(id)) {
      return "Dropped %s. It had put nothing back, so %s stands.".formatted(id, found.undoes());
    }
    at.folders().remove(StateFolders.Area.STAGING, id);
    String dropped =
        switch (found.state()) {
          case CANCELLED -> id + " is already cancelled.";
          case QUEUED -> "Dropped the request " + id + ".";
          default ->
              found.request().stage()
                  ? "Dropped the stage "
                      + id
                      + (found.kind() == BackfillRecord.Kind.RESTATEMENT
                          ? ". Its changes are declined until the inputs change again."
                          : ".")
                  : "Dropped the open claims of " + id + "; a live run stops after its batch.";
        };
    return dropped
        + (hasWritten ? " What it has written stays; take that back with: undo " + id : "");
  }
}
