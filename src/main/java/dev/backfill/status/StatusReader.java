package dev.backfill.status;

import dev.backfill.api.PipelineStatus;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Frozen;
import dev.backfill.plan.Gaps;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.Observations;
import dev.backfill.plan.Staleness;
import dev.backfill.plan.TableModel;
import dev.backfill.state.progress.ProgressTable;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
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
      List<PipelineStatus.Snapshot> snapshots,
      Selection selection,
      Instant now) {
    Staleness staleness = new Staleness(ledger, observed, tables, now, false);
    Set<String> named = Lineage.named(tables, selection);
    Map<String, NavigableSet<Partition>> behind = new HashMap<>();
    return new Overview(
        tables.stream()
            .map(table -> afterUpstream(ledger, staleness, table, now, behind))
            .filter(table -> named.contains(table.table()))
            .toList(),
        snapshots,
        summaries(ledger, stats));
  }

  /** The named snapshots, or all, as production's ledger has them. */
  public static List<PipelineStatus.Snapshot> snapshots(
      Pipeline pipeline, Ledger production, List<String> names) {
    return pipeline.snapshots().values().stream()
        .filter(
            spec ->
                names.isEmpty()
                    || names.stream().map(Lineage::nameIn).anyMatch(spec.name()::equals))
        .map(
            spec -> {
              NavigableMap<Instant, Evidence> captures = production.captures(spec.name());
              return captures.isEmpty()
                  ? new PipelineStatus.Snapshot(spec.name(), spec.description(), 0, null, 0)
                  : new PipelineStatus.Snapshot(
                      spec.name(),
                      spec.description(),
                      captures.size(),
                      captures.lastKey(),
                      captures.lastEntry().getValue().digest().rows());
            })
        .toList();
  }

  static List<BackfillSummary> summaries(Ledger ledger, Map<String, ProgressTable.RunStats> stats) {
    return ledger.backfills().stream()
        .sorted(Comparator.comparing(BackfillRecord::startedAt).reversed())
        .map(backfill -> BackfillSummary.of(backfill, stats))
        .toList();
  }

  /**
   * A table's coverage, in which a partition that reads an out-of-date one is stale too.
   *
   * @param behind the out-of-date partitions of the tables before it; its own are added
   */
  public static Overview.Coverage afterUpstream(
      Ledger ledger,
      Staleness staleness,
      TableModel table,
      Instant now,
      Map<String, NavigableSet<Partition>> behind) {
    Overview.Coverage coverage = coverage(ledger, staleness, table, now, behind);
    NavigableSet<Partition> own = new TreeSet<>();
    coverage
        .gaps()
        .forEach(
            (reason, partitions) -> {
              if (reason != Reason.MISSING
                  && reason != Reason.EXPIRED
                  && reason != Reason.WAS_OPEN) {
                own.addAll(partitions);
              }
            });
    behind.put(table.name(), own);
    return coverage;
  }

  /** Of the table alone. */
  public static Overview.Coverage coverage(
      Ledger ledger, Staleness staleness, TableModel table, Instant now) {
    return coverage(ledger, staleness, table, now, Map.of());
  }

  private static Overview.Coverage coverage(
      Ledger ledger,
      Staleness staleness,
      TableModel table,
      Instant now,
      Map<String, NavigableSet<Partition>> behind) {
    NavigableSet<Partition> known = ledger.known(table);
    Map<Partition, Reason> reasons = staleness.of(table, known);
    Map<Partition, String> upstream = new HashMap<>();
    for (InputModel input : table.tableInputs()) {
      known.stream()
          .filter(
              Lineage.readsAnyOf(
                  table, Map.of(input.name(), behind.getOrDefault(input.name(), new TreeSet<>()))))
          .forEach(
              partition -> {
                if (reasons.putIfAbsent(partition, Reason.UPSTREAM_STALE) == null) {
                  upstream.put(partition, input.name() + " is out of date");
                }
              });
    }
    Set<Partition> excused = staleness.excused(table);
    return new Overview.Coverage(
        table.name(),
        table.grain(),
        cells(ledger, table, known, reasons, excused, now).stream()
            .map(
                cell ->
                    cell.reason() == null
                        ? cell
                        : cell.because(
                            upstream.containsKey(cell.partition())
                                ? upstream.get(cell.partition())
                                : staleness.causeOf(table, cell.partition(), cell.reason())))
            .toList(),
        ledger.lastProcessed(table).orElse(null),
        table.spec().description(),
        Gaps.of(table, known, reasons, excused, now),
        table.planOf(List.of(), List.of(), Map.of()).inputs());
  }

  static List<Overview.Cell> cells(
      Ledger ledger,
      TableModel table,
      NavigableSet<Partition> known,
      Map<Partition, Reason> reasons,
      Set<Partition> excused,
      Instant now) {
    Frozen frozen = new Frozen(ledger, table, now);
    if (known.isEmpty()) {
      return List.of();
    }
    Window span = known.first().window().span(known.last().window());
    Instant first = table.spec().firstPartition();
    return table
        .partitionsIn(first == null ? span : span.span(table.partitionAt(first).window()))
        .map(
            partition ->
                cell(
                    ledger,
                    table.name(),
                    partition,
                    known.contains(partition) ? reasons.get(partition) : Reason.MISSING,
                    excused.contains(partition),
                    frozen.holds(partition)))
        .toList();
  }

  private static Overview.Cell cell(
      Ledger ledger,
      String table,
      Partition partition,
      @Nullable Reason reason,
      boolean isExcused,
      boolean isFrozen) {
    Optional<Entry> settled = ledger.settled(table, partition);
    Optional<String> staged =
        ledger.staged(table, partition).stream()
            .map(Entry::backfillId)
            .filter(id -> settled.filter(entry -> entry.backfillId().equals(id)).isEmpty())
            .findFirst();
    Optional<String> claimant = ledger.claimant(table, partition).map(BackfillRecord::id);
    Optional<String> declined =
        ledger.declinedIn(table, partition).filter(id -> isExcused && reason != null);
    Overview.Standing standing =
        staged.isPresent()
            ? Overview.Standing.STAGED
            : claimant.isPresent() && reason != Reason.FAILED
                ? Overview.Standing.PENDING
                : declined.isPresent() ? Overview.Standing.DECLINED : standingFor(reason);
    String id =
        staged
            .or(() -> reason == Reason.FAILED ? Optional.empty() : claimant)
            .or(() -> declined)
            .or(() -> settled.map(Entry::backfillId))
            .orElse(null);
    return new Overview.Cell(
        partition,
        standing,
        standing == Overview.Standing.STALE ? reason : null,
        id,
        reason == Reason.EXPIRED ? null : settled.map(Entry::error).orElse(null),
        isFrozen);
  }

  private static Overview.Standing standingFor(@Nullable Reason reason) {
    if (reason == null) {
      return Overview.Standing.DONE;
    }
    return switch (reason) {
      case FAILED -> Overview.Standing.FAILED;
      case MISSING -> Overview.Standing.MISSING;
      case EXPIRED -> Overview.Standing.EXPIRED;
      default -> Overview.Standing.STALE;
    };
  }
}
