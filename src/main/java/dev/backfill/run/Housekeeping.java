package dev.backfill.run;

import dev.backfill.api.BackfillException;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.state.ProgressTable;
import dev.backfill.state.StateFolders;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** {@code cancel} and {@code clean}. */
final class Housekeeping {
  private Housekeeping() {}

  static String cancel(Workspace workspace, String typedId) {
    Header found = workspace.header(typedId);
    String id = found.id();
    workspace
        .progress()
        .append(
            ledger -> {
              Header header = ledger.header(id).orElseThrow();
              if (header.state() == Header.State.FINISHED
                  || header.state() == Header.State.UNDONE) {
                throw BackfillException.refused(
                    "Cannot cancel " + id + ".",
                    "it is " + header.state().label() + ".",
                    header.state() == Header.State.FINISHED
                        ? "take it back with: undo " + id
                        : "nothing is left to do.");
              }
              return new ProgressTable.Append(
                  header.state() == Header.State.CANCELLED
                      ? List.of()
                      : List.of(header.in(Header.State.CANCELLED)),
                  List.of());
            });
    workspace.store().remove(StateFolders.Area.STAGING, id);
    String kept =
        workspace.store().has(StateFolders.Area.BACKUPS, id)
            ? " What it has written stays; take that back with: undo " + id
            : "";
    return (found.state() == Header.State.QUEUED
                ? "Dropped the request %s."
                : found.request().stage()
                    ? "Dropped the stage %s."
                    : "Dropped the open claims of %s; a live run stops after its batch.")
            .formatted(id)
        + kept;
  }

  static List<String> clean(Workspace workspace, Duration olderThan) {
    Ledger ledger = workspace.ledger();
    Instant cutOff = workspace.now().minus(olderThan);
    List<String> told = new ArrayList<>();
    for (StateFolders.Area area : StateFolders.Area.values()) {
      workspace
          .store()
          .lastWrites(area)
          .forEach(
              (id, written) -> {
                Optional<Header> open = ledger.header(id).filter(Header::isOpen);
                if (written.isAfter(cutOff)) {
                  return;
                }
                if (ledger.headers().stream()
                    .anyMatch(undo -> undo.isOpen() && id.equals(undo.undoes()))) {
                  told.add(
                      "Spared the %s of %s, whose undo is unfinished.".formatted(area.label(), id));
                } else if (open.isPresent()) {
                  told.add(
                      "Spared the %s of %s, which is %s; cancel it to let go."
                          .formatted(area.label(), id, open.get().state().label()));
                } else {
                  workspace.store().remove(area, id);
                  told.add(
                      "Removed the %s of %s%s."
                          .formatted(
                              area.label(),
                              id,
                              area == StateFolders.Area.BACKUPS
                                  ? ": it can no longer be undone"
                                  : ""));
                }
              });
    }
    return told.isEmpty() ? List.of("Nothing is that old.") : told;
  }
}
