package dev.backfill.ledger;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Reason;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The present state of every partition and backfill: the progress table's rows, folded in order.
 */
public final class Ledger {
  private static final Slot UNKNOWN = new Slot();

  private final Map<String, Map<String, Slot>> slots = new HashMap<>();
  private final Map<String, BackfillRecord> backfills = new LinkedHashMap<>();
  private final Map<String, NavigableMap<Instant, Evidence>> captures = new HashMap<>();

  /** Parsing and sorting ten years of hours is slow, and one command asks several times. */
  private final Map<List<Object>, NavigableSet<Partition>> known = new ConcurrentHashMap<>();

  private static final class Slot {
    @Nullable Entry success;
    @Nullable Entry computed;
    @Nullable Entry written;
    @Nullable Entry withheld;
    List<Entry> failuresSince = List.of();
    boolean isExpired;
    @Nullable Entry claim;
    long claimSequence;
    Map<String, Entry> staged = Map.of();
  }

  public void add(BackfillRecord backfill) {
    backfills.remove(backfill.id());
    backfills.put(backfill.id(), backfill);
  }

  public void add(long sequence, Entry entry) {
    if (entry.kind() == Entry.Kind.CAPTURED) {
      captures
          .computeIfAbsent(entry.table(), snapshot -> new TreeMap<>())
          .put(Instant.parse(entry.partition()), entry.requireEvidence());
      return;
    }
    Slot slot =
        slots
            .computeIfAbsent(entry.table(), table -> new LinkedHashMap<>())
            .computeIfAbsent(entry.partition(), partition -> new Slot());
    known.clear();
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
        slot.written = entry;
        slot.withheld = null;
        slot.failuresSince = List.of();
        slot.isExpired = false;
      }
      case UNDONE -> {
        slot.written = entry;
        slot.withheld = null;
        slot.failuresSince = List.of();
        slot.isExpired = false;
      }
      case FAILED ->
          slot.failuresSince =
              Stream.concat(slot.failuresSince.stream(), Stream.of(entry)).toList();
      case EXPIRED -> {
        slot.isExpired = true;
        slot.failuresSince = List.of();
        slot.claim = null;
      }
      case STAGED, STAGE_FAILED, STAGE_EXPIRED -> {
        slot.staged = new HashMap<>(slot.staged);
        slot.staged.put(entry.backfillId(), entry);
      }
      case WITHHELD -> {
        slot.withheld = entry;
        slot.failuresSince = List.of();
        slot.isExpired = false;
      }
      case SKIPPED, CAPTURED -> {}
    }
  }

  public Optional<BackfillRecord> backfill(String id) {
    return Optional.ofNullable(backfills.get(id));
  }

  /** The backfill with an id as a user typed it; refuses an unknown one. */
  public BackfillRecord require(String typedId) {
    return backfill(typedId.strip().toLowerCase(Locale.ROOT))
        .orElseThrow(
            () ->
                BackfillException.refused(
                    "Cannot find the backfill '" + typedId + "'.",
                    "the progress table of this pipeline's state has no such id.",
                    "run status to list the backfills."));
  }

  /** A backfill, its undos, their undos and so on, given any of them. */
  List<BackfillRecord> familyOf(BackfillRecord member) {
    String origin = originOf(member);
    return backfills.values().stream()
        .filter(backfill -> originOf(backfill).equals(origin))
        .toList();
  }

  /** The family's undos that were begun, and neither finished nor taken back. */
  public List<BackfillRecord> unfinishedUndos(BackfillRecord member) {
    return familyOf(member).stream()
        .filter(
            undo ->
                undo.undoes() != null
                    && undo.state() != BackfillRecord.State.UNDONE
                    && undo.state() != BackfillRecord.State.FINISHED)
        .toList();
  }

  private String originOf(BackfillRecord backfill) {
    return targetOf(backfill).map(this::originOf).orElse(backfill.id());
  }

  /** True of an undo, false of that undo's undo, and so on. */
  public boolean takesBack(BackfillRecord backfill) {
    return targetOf(backfill).map(target -> !takesBack(target)).orElse(false);
  }

  private Optional<BackfillRecord> targetOf(BackfillRecord undo) {
    return Optional.ofNullable(undo.undoes()).flatMap(this::backfill);
  }

  public boolean isUndone(String id) {
    return backfill(id)
        .filter(backfill -> backfill.state() == BackfillRecord.State.UNDONE)
        .isPresent();
  }

  /** Every backfill, the one that changed state last at the end. */
  public List<BackfillRecord> backfills() {
    return List.copyOf(backfills.values());
  }

  /** The last success, even if a failure or an undo has followed it. */
  public Optional<Entry> lastSuccess(String table, Partition partition) {
    return Optional.ofNullable(slot(table, partition).success);
  }

  /** The last success or undo: the record of the rows that a backfill last put there. */
  public Optional<Entry> lastWrite(String table, Partition partition) {
    return Optional.ofNullable(slot(table, partition).written);
  }

  /** The last success, failure or undo. */
  public Optional<Entry> settled(String table, Partition partition) {
    return settled(slot(table, partition));
  }

  private Optional<Entry> settled(Slot slot) {
    return slot.failuresSince.stream().anyMatch(this::stillCounts)
        ? Optional.of(slot.failuresSince.get(slot.failuresSince.size() - 1))
        : Optional.ofNullable(slot.written);
  }

  /**
   * A failure wrote nothing, so it is forgotten once its backfill is called off. A scheduled run's
   * retry only repeats the failure before it.
   */
  private boolean stillCounts(Entry failure) {
    return backfill(failure.backfillId())
        .filter(
            owner ->
                owner.isCalledOff()
                    || (owner.kind() == BackfillRecord.Kind.SCHEDULED
                        && failure.reason() == Reason.FAILED))
        .isEmpty();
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

  /** Whether it was found expired after its last write. */
  public boolean isExpired(String table, Partition partition) {
    return slot(table, partition).isExpired;
  }

  /** Whether its expiry is on record, with no claim or failure that such a record would end. */
  public boolean isSettledAsExpired(String table, Partition partition) {
    return isExpired(table, partition)
        && claimant(table, partition).isEmpty()
        && !isSettledAs(table, partition, Entry.Kind.FAILED);
  }

  /** A snapshot's captures, by their times. */
  public NavigableMap<Instant, Evidence> captures(String snapshot) {
    return Collections.unmodifiableNavigableMap(captures.getOrDefault(snapshot, new TreeMap<>()));
  }

  /** The rows that a night would have written since its last write, had it not been frozen. */
  public Optional<Evidence> withheld(String table, Partition partition) {
    return Optional.ofNullable(slot(table, partition).withheld).map(Entry::requireEvidence);
  }

  /** The waiting stage that held just those rows when someone cancelled it. */
  public Optional<String> declinedIn(String table, Partition partition) {
    return withheld(table, partition)
        .flatMap(
            rows ->
                slot(table, partition).staged.values().stream()
                    .filter(
                        entry ->
                            entry.kind() == Entry.Kind.STAGED
                                && entry.requireEvidence().digest().matches(rows.digest())
                                && entry.requireEvidence().replaced().matches(rows.replaced()))
                    .flatMap(entry -> backfill(entry.backfillId()).stream())
                    .filter(
                        stage ->
                            stage.kind() == BackfillRecord.Kind.RESTATEMENT
                                && stage.state() == BackfillRecord.State.CANCELLED)
                    .map(BackfillRecord::id)
                    .findFirst());
  }

  /** What its stored rows were last computed from, if a backfill computed them. */
  public Optional<Evidence> evidence(String table, Partition partition) {
    return lastWrite(table, partition)
        .map(Entry::requireEvidence)
        .filter(evidence -> !evidence.logic().isEmpty());
  }

  /** Whether an undo has taken it back to before its first load, which had rows. */
  public boolean isUndoneToNothing(String table, Partition partition) {
    return lastWrite(table, partition)
        .filter(entry -> entry.kind() == Entry.Kind.UNDONE)
        .map(Entry::requireEvidence)
        .filter(restored -> restored.logic().isEmpty() && restored.digest().rows() == 0)
        .isPresent();
  }

  /** Whether an undo has taken away its load, or computed it without one that it reads. */
  public boolean lacksLoad(String table, Partition partition) {
    return isUndoneToNothing(table, partition)
        || lastWrite(table, partition)
            .filter(entry -> entry.kind() == Entry.Kind.UNDONE && entry.reason() == Reason.MISSING)
            .isPresent();
  }

  /**
   * The sources and tables that its partitions were computed from. Rows that an undo has put back
   * may have no inputs on record, so the last success counts too.
   */
  public Set<String> inputsOf(String table) {
    return slots.getOrDefault(table, Map.of()).values().stream()
        .flatMap(
            slot -> Stream.concat(Stream.ofNullable(slot.written), Stream.ofNullable(slot.success)))
        .flatMap(entry -> entry.requireEvidence().inputs().keySet().stream())
        .collect(Collectors.toSet());
  }

  /** The newest record of a table's logic with this fingerprint. */
  public Optional<BackfillRecord.TableLogic> logic(String table, String fingerprint) {
    return backfills.values().stream()
        .flatMap(backfill -> Stream.ofNullable(backfill.tables().get(table)))
        .filter(logic -> logic.fingerprint().equals(fingerprint))
        .reduce((older, newer) -> newer.definition() == null ? older : newer);
  }

  /** Those that a table's logic has had, the latest first. */
  public List<String> fingerprintsOf(String table) {
    List<BackfillRecord> all = new ArrayList<>(backfills.values());
    Collections.reverse(all);
    return all.stream()
        .flatMap(backfill -> Stream.ofNullable(backfill.tables().get(table)))
        .map(BackfillRecord.TableLogic::fingerprint)
        .distinct()
        .toList();
  }

  /** The unfinished backfill that holds the partition. */
  public Optional<BackfillRecord> claimant(String table, Partition partition) {
    return Optional.ofNullable(slot(table, partition).claim)
        .flatMap(claim -> backfill(claim.backfillId()))
        .filter(BackfillRecord::isOpen);
  }

  /** Whether it still holds a claim, or a failure that is to be retried. */
  boolean hasWorkLeft(BackfillRecord backfill) {
    return backfill.tables().keySet().stream()
        .flatMap(table -> slots.getOrDefault(table, Map.of()).values().stream())
        .anyMatch(
            slot ->
                (slot.claim != null && slot.claim.backfillId().equals(backfill.id()))
                    || slot.failuresSince.stream()
                        .anyMatch(
                            failure ->
                                failure.backfillId().equals(backfill.id())
                                    && stillCounts(failure)));
  }

  public boolean isClaimedAfter(String table, String partitionId, long sequence) {
    return slot(table, partitionId).claimSequence > sequence;
  }

  /** Whether no success, failure or undo has followed the entry. */
  public boolean isLatest(Entry entry) {
    return settled(slot(entry.table(), entry.partition())).filter(entry::equals).isPresent();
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
                    && backfill(entry.backfillId()).filter(BackfillRecord::isOpen).isPresent())
        .toList();
  }

  public Optional<Entry> staged(String table, Partition partition, String backfillId) {
    return staged(table, partition).stream()
        .filter(entry -> entry.backfillId().equals(backfillId))
        .findFirst();
  }

  /** A stage's partitions that it has not published yet. */
  public NavigableMap<Partition, Entry> unpublished(Partitioned table, String backfillId) {
    NavigableMap<Partition, Entry> entries = new TreeMap<>();
    for (Partition partition : known(table)) {
      staged(table.name(), partition, backfillId)
          .filter(
              staged ->
                  finished(table.name(), partition)
                      .filter(done -> isPublicationOf(staged, done))
                      .isEmpty())
          .ifPresent(staged -> entries.put(partition, staged));
    }
    return entries;
  }

  private static boolean isPublicationOf(Entry staged, Entry done) {
    return done.backfillId().equals(staged.backfillId())
        && done.requireEvidence().digest().matches(staged.requireEvidence().digest())
        && done.requireEvidence().logic().equals(staged.requireEvidence().logic());
  }

  /** The table's partitions that have any record under its present grain. */
  public NavigableSet<Partition> known(Partitioned table) {
    return new TreeSet<>(sorted(table));
  }

  private NavigableSet<Partition> sorted(Partitioned table) {
    return known.computeIfAbsent(
        List.of(table.name(), table.grain(), table.zone()), key -> parsed(table));
  }

  private NavigableSet<Partition> parsed(Partitioned table) {
    return slots.getOrDefault(table.name(), Map.of()).keySet().stream()
        .flatMap(id -> Partition.fromId(id, table.grain(), table.zone()).stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Whether any backfill or partition of the table is on record with this fingerprint. */
  public boolean knowsLogic(String table, String fingerprint) {
    return logic(table, fingerprint).isPresent()
        || slots.getOrDefault(table, Map.of()).values().stream()
            .flatMap(slot -> Stream.ofNullable(slot.written))
            .anyMatch(entry -> entry.requireEvidence().logic().equals(fingerprint));
  }

  public Optional<Partition> lastProcessed(Partitioned table) {
    return sorted(table).descendingSet().stream()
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
