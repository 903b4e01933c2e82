package dev.backfill.status;

import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Gaps;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.Observations;
import dev.backfill.plan.Staleness;
import dev.backfill.plan.TableModel;
import dev.backfill.state.progress.ProgressTable;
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
  private StatusReader() {}

  /**
   * As for {@code --full}, so that a query whose columns have changed shows as stale, and is not
   * refused.
   */
  public static Selection everything(List<String> tables) {
    return Request.builder()
        .tables(tables.toArray(String[]::new))
        .noDownstream()
        .full()
        .build()
        .selection();
  }

  public static Overview overview(
      Ledger ledger,
      Map<String, ProgressTable.RunStats> stats,
      List<TableModel> tables,
      Observations observed,
      Selection selection,
      Instant now) {
    Staleness staleness = new Staleness(ledger, observed, tables, now, false);
    Set<String> named = Lineage.named(tables, selection);
    return new Overview(
        tables.stream()
            .filter(table -> named.contains(table.name()))
            .map(table -> coverage(ledger, staleness, table, now))
            .toList(),
        summaries(ledger, stats));
  }

  static List<BackfillSummary> summaries(Ledger ledger, Map<String, ProgressTable.RunStats> stats) {
    return ledger.backfills().stream()
        .sorted(Comparator.comparing(BackfillRecord::startedAt).reversed())
        .map(backfill -> BackfillSummary.of(backfill, stats))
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
