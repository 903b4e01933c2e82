package dev.backfill.plan;

import dev.backfill.api.Request;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Names for backfills that were given none. */
public final class BackfillIds {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyyMMdd-HHmm", Locale.ROOT);
  private static final int LONGEST_STEM = 90;

  private BackfillIds() {}

  /**
   * The unfinished backfill that a repeated command continues. Each scheduled run is one of its
   * own, so that an undo takes back one night.
   *
   * @param fits whether a backfill has today's logic and tables
   */
  public static Optional<String> unfinished(
      Ledger ledger, Request request, Predicate<BackfillRecord> fits) {
    return ledger.backfills().stream()
        .filter(backfill -> backfill.isOpen() && backfill.kind() == BackfillRecord.Kind.MANUAL)
        .filter(
            backfill ->
                backfill.request().selection().equals(request.selection())
                    && backfill.request().force() == request.force()
                    && backfill.request().stage() == request.stage())
        .filter(fits)
        .map(BackfillRecord::id)
        .reduce((older, newer) -> newer);
  }

  public static String fresh(Request request, ZonedDateTime now) {
    return fresh(request.selection().isScheduled() ? "scheduled" : "run", now);
  }

  public static String fresh(String kind, ZonedDateTime now) {
    return kind + "-" + TIME.format(now) + "-" + UUID.randomUUID().toString().substring(0, 4);
  }

  /** Two nights that run at once choose the same. */
  static String forWaitingStage(Ledger ledger) {
    return IntStream.iterate(1, n -> n + 1)
        .mapToObj(n -> "frozen-" + n)
        .filter(id -> ledger.backfill(id).isEmpty())
        .findFirst()
        .orElseThrow();
  }

  public static String forUndo(Ledger ledger, String undone) {
    String stem = "undo-" + undone.substring(0, Math.min(undone.length(), LONGEST_STEM));
    return IntStream.iterate(1, n -> n + 1)
        .mapToObj(n -> n == 1 ? stem : stem + "-" + n)
        .filter(id -> ledger.backfill(id).isEmpty())
        .findFirst()
        .orElseThrow();
  }
}
