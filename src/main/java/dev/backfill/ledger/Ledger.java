package dev.backfill.ledger;

import dev.backfill.plan.TableModel;
import dev.backfill.time.Partition;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The present state of every partition and backfill: the progress table's rows, folded in order.
 */
public final class Ledger {
  private static final Slot UNKNOWN = new Slot();

  private final Map<String, Map<String, Slot>> slots = new HashMap<>();
  private final Map<String, Header> headers = new LinkedHashMap<>();

  private static final class Slot {
    @Nullable Entry success;
    @Nullable Entry computed;
    @Nullable Entry settled;
    @Nullable Entry claim;
    long claimSequence;
    Map<String, Entry> staged = Map.of();
  }

  public void add(Header header) {
    headers.remove(header.id());
    headers.put(header.id(), header);
  }

  public void add(long sequence, Entry entry) {
    Slot slot =
        slots
            .computeIfAbsent(entry.table(), table -> new HashMap<>())
            .computeIfAbsent(entry.partition(), partition -> new Slot());
    if (entry.kind() != Entry.Kind.CONFIRMED
        && slot.claim != null
        && slot.claim.backfillId().equals(entry.backfillId())) {
      slot.claim = null;
    }
    switch (entry.kind()) {
      case PENDING -> {
        slot.claim = entry;
        slot.claimSequence = sequence;
      }
      case SUCCESS, CONFIRMED -> {
        slot.computed = entry.kind() == Entry.Kind.SUCCESS ? entry : slot.computed;
        slot.success = entry;
        slot.settled = entry;
      }
      case FAILED, UNDONE -> slot.settled = entry;
      case STAGED, STAGE_FAILED -> {
        slot.staged = new HashMap<>(slot.staged);
        slot.staged.put(entry.backfillId(), entry);
      }
      case SKIPPED -> {}
    }
  }

  public Optional<Header> header(String id) {
    return Optional.ofNullable(headers.get(id));
  }

  public boolean isUndone(String id) {
    return header(id).filter(header -> header.state() == Header.State.UNDONE).isPresent();
  }

  /** Every backfill, the one that changed state last at the end. */
  public List<Header> headers() {
    return List.copyOf(headers.values());
  }

  /** The last success, even if a failure or an undo has followed it. */
  public Optional<Entry> lastSuccess(String table, Partition partition) {
    return Optional.ofNullable(slot(table, partition).success);
  }

  /** The last success, failure or undo. */
  public Optional<Entry> settled(String table, Partition partition) {
    return Optional.ofNullable(slot(table, partition).settled);
  }

  /** The last success, if nothing has followed it. */
  public Optional<Entry> finished(String table, Partition partition) {
    return settled(table, partition)
        .filter(
            entry -> entry.kind() == Entry.Kind.SUCCESS || entry.kind() == Entry.Kind.CONFIRMED);
  }

  public boolean isSettledAs(String table, Partition partition, Entry.Kind kind) {
    return settled(table, partition).filter(entry -> entry.kind() == kind).isPresent();
  }

  /** The unfinished backfill that holds the partition. */
  public Optional<Header> claimant(String table, Partition partition) {
    return Optional.ofNullable(slot(table, partition).claim)
        .flatMap(claim -> header(claim.backfillId()))
        .filter(Header::isOpen);
  }

  public boolean isClaimedAfter(String table, String partitionId, long sequence) {
    return slot(table, partitionId).claimSequence > sequence;
  }

  /** Whether no success, failure or undo has followed the entry. */
  public boolean isLatest(Entry entry) {
    return entry.equals(slot(entry.table(), entry.partition()).settled);
  }

  /** The last success with the times of its own batch, which a confirmation does not keep. */
  public Optional<Entry> lastComputed(String table, Partition partition) {
    return Optional.ofNullable(slot(table, partition).computed);
  }

  /** The partition in each stage that is neither published nor cancelled. */
  public List<Entry> staged(String table, Partition partition) {
    return slot(table, partition).staged.values().stream()
        .filter(
            entry ->
                entry.kind() == Entry.Kind.STAGED
                    && header(entry.backfillId()).filter(Header::isOpen).isPresent())
        .toList();
  }

  public Optional<Entry> staged(String table, Partition partition, String backfillId) {
    return staged(table, partition).stream()
        .filter(entry -> entry.backfillId().equals(backfillId))
        .findFirst();
  }

  /** The table's partitions that have any record under its present grain. */
  public NavigableSet<Partition> known(TableModel table) {
    return slots.getOrDefault(table.name(), Map.of()).keySet().stream()
        .flatMap(id -> Partition.fromId(id, table.grain(), table.zone()).stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  public Optional<Partition> lastProcessed(TableModel table) {
    return known(table).descendingSet().stream()
        .filter(partition -> lastSuccess(table.name(), partition).isPresent())
        .findFirst();
  }

  private Slot slot(String table, Partition partition) {
    return slot(table, partition.id());
  }

  private Slot slot(String table, String partitionId) {
    return slots.getOrDefault(table, Map.of()).getOrDefault(partitionId, UNKNOWN);
  }
}
