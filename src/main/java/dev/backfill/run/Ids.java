package dev.backfill.run;

import dev.backfill.api.Request;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.IntStream;

/** Names for backfills that were given none. */
final class Ids {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyyMMdd-HHmm", Locale.ROOT);
  private static final int LONGEST_STEM = 90;

  private Ids() {}

  /** Repeating a command continues its unfinished backfill, as long as the logic is the same. */
  static String forRequest(Workspace workspace, Request request, Tables tables) {
    return workspace.ledger().headers().stream()
        .filter(
            header ->
                header.isOpen()
                    && (header.kind() == Header.Kind.MANUAL
                        || header.kind() == Header.Kind.SCHEDULED))
        .filter(
            header ->
                header.request().selection().equals(request.selection())
                    && header.request().force() == request.force()
                    && header.request().stage() == request.stage())
        .filter(
            header ->
                tables.all().stream()
                    .allMatch(
                        table ->
                            header
                                .tables()
                                .getOrDefault(table.name(), table.logic())
                                .fingerprint()
                                .equals(table.model().logic())))
        .map(Header::id)
        .reduce((older, newer) -> newer)
        .orElseGet(() -> fresh(workspace, request.selection().isScheduled() ? "scheduled" : "run"));
  }

  static String fresh(Workspace workspace, String kind) {
    return kind
        + "-"
        + TIME.format(workspace.time().atZone(workspace.zone()))
        + "-"
        + UUID.randomUUID().toString().substring(0, 4);
  }

  static String forUndo(Ledger ledger, String undone) {
    String stem = "undo-" + undone.substring(0, Math.min(undone.length(), LONGEST_STEM));
    return IntStream.iterate(1, n -> n + 1)
        .mapToObj(n -> n == 1 ? stem : stem + "-" + n)
        .filter(id -> ledger.header(id).isEmpty())
        .findFirst()
        .orElseThrow();
  }
}
