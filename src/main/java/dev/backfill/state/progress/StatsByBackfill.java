package dev.backfill.state.progress;

import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.state.progress.ProgressTable.RunStats;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Each backfill's {@link RunStats}, updated with every append.
 *
 * @param failedByPartition by backfill, whether each partition's last attempt failed
 */
record StatsByBackfill(
    Map<String, RunStats> totals, Map<String, Map<String, Boolean>> failedByPartition) {
  private static final Set<Entry.Kind> NO_WORK =
      Set.of(
          Entry.Kind.PENDING,
          Entry.Kind.CONFIRMED,
          Entry.Kind.SKIPPED,
          Entry.Kind.EXPIRED,
          Entry.Kind.STAGE_EXPIRED,
          Entry.Kind.WITHHELD,
          Entry.Kind.CAPTURED);

  static StatsByBackfill of(Map<String, RunStats> totals) {
    return new StatsByBackfill(new HashMap<>(totals), new HashMap<>());
  }

  /** Takes in one append. False if it continues a backfill whose partitions are no longer known. */
  boolean add(List<Entry> entries) {
    Map<String, List<Entry>> work =
        entries.stream()
            .filter(entry -> !NO_WORK.contains(entry.kind()))
            .collect(Collectors.groupingBy(Entry::backfillId));
    if (work.keySet().stream()
        .anyMatch(id -> totals.containsKey(id) && !failedByPartition.containsKey(id))) {
      return false;
    }
    work.forEach(this::add);
    return true;
  }

  private void add(String id, List<Entry> batch) {
    Map<String, Boolean> failed = failedByPartition.computeIfAbsent(id, key -> new HashMap<>());
    batch.forEach(
        entry ->
            failed.put(
                entry.table() + " " + entry.partition(),
                entry.kind() == Entry.Kind.FAILED || entry.kind() == Entry.Kind.STAGE_FAILED));
    long millis =
        batch.stream()
            .flatMap(
                entry ->
                    Stream.ofNullable(entry.completedAt())
                        .map(end -> end.toEpochMilli() - entry.startedAt().toEpochMilli()))
            .max(Long::compare)
            .orElse(0L);
    RunStats before = totals.get(id);
    totals.put(
        id,
        new RunStats(
            failed.size(),
            Collections.frequency(failed.values(), true),
            (before == null ? Duration.ZERO : before.took()).plusMillis(millis)));
  }

  /** Without the partitions of closed backfills, which would make the checkpoint ever larger. */
  StatsByBackfill pruned(Ledger ledger) {
    Map<String, Map<String, Boolean>> open = new HashMap<>(failedByPartition);
    open.keySet().removeIf(id -> ledger.backfill(id).filter(BackfillRecord::isOpen).isEmpty());
    return new StatsByBackfill(totals, open);
  }
}
