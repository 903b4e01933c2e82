package dev.backfill.history;

import dev.backfill.api.Reason;
import dev.backfill.api.Selection;
import dev.backfill.bind.Binder;
import dev.backfill.bind.KnownTables;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Gaps;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.Staleness;
import dev.backfill.plan.TableModel;
import dev.backfill.state.ProgressTable;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where each partition of each table stands now. */
public final class StatusReader {
  private final Binder binder;
  private final ProgressTable progress;
  private final Instant now;

  public StatusReader(Binder binder, ProgressTable progress, Instant now) {
    this.now = now;
    this.binder = binder;
    this.progress = progress;
  }

  /** Of the named tables, or of all. */
  public Overview overview(List<String> names) {
    // As for --full, so that a query whose columns have changed shows as stale instead of being
    // refused.
    Selection everything =
        new Selection(null, null, List.of(), List.of(), true, null, names, false, null, List.of());
    return binder.ask(everything, tables -> overview(tables, everything));
  }

  private Overview overview(KnownTables tables, Selection everything) {
    Ledger ledger = progress.ledger();
    Staleness staleness =
        new Staleness(ledger, binder.observer(tables), tables.models(), now, false);
    Set<String> named = Lineage.named(tables.models(), everything);
    List<Overview.Coverage> coverage =
        tables.models().stream()
            .filter(table -> named.contains(table.name()))
            .map(table -> coverage(ledger, staleness, table, now))
            .toList();
    return new Overview(coverage, summaries(ledger, progress.efforts()));
  }

  static List<BackfillSummary> summaries(
      Ledger ledger, Map<String, ProgressTable.RunStats> efforts) {
    return ledger.backfills().stream()
        .sorted(Comparator.comparing(BackfillRecord::startedAt).reversed())
        .map(header -> BackfillHistory.summary(header, efforts))
        .toList();
  }

  public static Overview.Coverage coverage(
      Ledger ledger, Staleness staleness, TableModel table, Instant now) {
    NavigableSet<Partition> known = ledger.known(table);
    Map<Partition, Reason> reasons = staleness.of(table, known);
    return new Overview.Coverage(
        table.name(),
        table.grain(),
        cells(ledger, table, known, reasons),
        ledger.lastProcessed(table).orElse(null),
        table.spec().description(),
        Gaps.of(table, known, reasons, now),
        table.planOf(List.of(), List.of(), Map.of()).inputs());
  }

  static List<Overview.Cell> cells(
      Ledger ledger,
      TableModel table,
      NavigableSet<Partition> known,
      Map<Partition, Reason> reasons) {
    return known.isEmpty()
        ? List.of()
        : table
            .partitionsIn(known.first().window().span(known.last().window()))
            .map(
                partition ->
                    cell(
                        ledger,
                        table.name(),
                        partition,
                        known.contains(partition) ? reasons.get(partition) : Reason.MISSING))
            .toList();
  }

  private static Overview.Cell cell(
      Ledger ledger, String table, Partition partition, @Nullable Reason reason) {
    Optional<Entry> settled = ledger.settled(table, partition);
    Optional<String> staged =
        ledger.staged(table, partition).stream()
            .map(Entry::backfillId)
            .filter(id -> settled.filter(entry -> entry.backfillId().equals(id)).isEmpty())
            .findFirst();
    Optional<String> claimant = ledger.claimant(table, partition).map(BackfillRecord::id);
    Overview.Standing standing =
        staged.isPresent()
            ? Overview.Standing.STAGED
            : reason == Reason.FAILED
                ? Overview.Standing.FAILED
                : claimant.isPresent()
                    ? Overview.Standing.PENDING
                    : reason == null
                        ? Overview.Standing.DONE
                        : reason == Reason.MISSING
                            ? Overview.Standing.MISSING
                            : reason == Reason.EXPIRED
                                ? Overview.Standing.EXPIRED
                                : Overview.Standing.STALE;
    String id =
        staged
            .or(() -> reason == Reason.FAILED ? Optional.empty() : claimant)
            .or(() -> settled.map(Entry::backfillId))
            .orElse(null);
    return new Overview.Cell(
        partition,
        standing,
        standing == Overview.Standing.STALE ? reason : null,
        id,
        reason == Reason.EXPIRED ? null : settled.map(Entry::error).orElse(null));
  }
}
