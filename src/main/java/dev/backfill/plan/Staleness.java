package dev.backfill.plan;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Reason;
import dev.backfill.api.Selection;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Why partitions are out of date, from the ledger and the observed changes alone. */
public final class Staleness {
  private final Ledger ledger;
  private final Observations observed;
  private final Instant now;
  private final Expiry expiry;
  private final boolean allowEmpty;
  private final Selection selection;
  private final Map<String, Map<Partition, Optional<Reason>>> judged = new HashMap<>();
  private final Map<List<Object>, String> causes = new HashMap<>();

  public Staleness(
      Ledger ledger,
      Observations observed,
      List<TableModel> tables,
      Instant now,
      boolean allowEmpty) {
    this(ledger, observed, tables, now, allowEmpty, Selection.SCHEDULED);
  }

  Staleness(
      Ledger ledger,
      Observations observed,
      List<TableModel> tables,
      Instant now,
      boolean allowEmpty,
      Selection selection) {
    this.selection = selection;
    this.ledger = ledger;
    this.observed = observed;
    this.now = now;
    this.expiry = new Expiry(ledger, observed, tables, now);
    this.allowEmpty = allowEmpty;
  }

  /**
   * The first reason that holds for each partition; one that is done has no entry. Each partition
   * is judged once, since that may take a scan.
   */
  public NavigableMap<Partition, Reason> of(TableModel table, Collection<Partition> partitions) {
    Map<Partition, Optional<Reason>> known = judged(table);
    List<Partition> unseen =
        partitions.stream().filter(partition -> !known.containsKey(partition)).toList();
    Map<Partition, Reason> found = judge(table, unseen);
    unseen.forEach(partition -> known.put(partition, Optional.ofNullable(found.get(partition))));
    NavigableMap<Partition, Reason> reasons = new TreeMap<>();
    partitions.forEach(
        partition ->
            requireNonNull(known.get(partition))
                .ifPresent(reason -> reasons.put(partition, reason)));
    return reasons;
  }

  /** For a change that only reading the input again has shown. */
  void markChanged(TableModel table, Partition partition) {
    judged(table).put(partition, Optional.of(Reason.INPUT_CHANGED));
  }

  private Map<Partition, Optional<Reason>> judged(TableModel table) {
    return judged.computeIfAbsent(table.name(), name -> new HashMap<>());
  }

  /**
   * Leaves out what reads {@code planned} work, which may put back what an upstream table has lost.
   * Its batch decides then.
   */
  Set<Partition> expiredAmong(
      TableModel table,
      Collection<Partition> partitions,
      Map<String, NavigableSet<Partition>> planned) {
    Predicate<Partition> followsWork = Lineage.readsAnyOf(table, planned);
    Map<Partition, Reason> reasons = of(table, partitions);
    reasons
        .entrySet()
        .removeIf(
            one ->
                one.getValue() != Reason.EXPIRED
                    || (followsWork.test(one.getKey())
                        && !table.isPastRetention(one.getKey(), now)));
    return reasons.keySet();
  }

  private Map<Partition, Reason> judge(TableModel table, Collection<Partition> partitions) {
    // A partial backfill has nothing to do where its flags were last applied.
    String part = selection.partOf(table.name()).orElse(null);
    NavigableMap<Partition, Reason> reasons = new TreeMap<>();
    Map<Partition, Evidence> finished = new TreeMap<>();
    for (Partition partition : partitions) {
      Entry last = ledger.settled(table.name(), partition).orElse(null);
      if (last == null) {
        reasons.put(partition, Reason.MISSING);
      } else if (ledger.isExpired(table.name(), partition)
          && (table.isPastRetention(partition, now)
              || !table.inputs().stream().allMatch(InputModel::tellsChanges))) {
        // No stamp is asked: the rows will not come back, or their source cannot tell.
        reasons.put(partition, Reason.INPUT_CHANGED);
      } else if (last.kind() == Entry.Kind.FAILED) {
        reasons.put(partition, Reason.FAILED);
      } else if (last.kind() == Entry.Kind.UNDONE) {
        reasons.put(partition, Reason.UNDONE);
      } else if (!last.requireEvidence().logic().equals(table.logic())) {
        reasons.put(partition, Reason.LOGIC_CHANGED);
      } else {
        Evidence.Remainder remainder = last.requireEvidence().remainder();
        if (remainder != null && !remainder.flags().equals(part)) {
          reasons.put(partition, remainder.reason());
        } else {
          finished.put(partition, last.requireEvidence());
        }
      }
    }
    if (!finished.isEmpty()) {
      reasons.putAll(observed.changes(table, finished));
    }
    finished.forEach(
        (partition, evidence) -> {
          // What a partial backfill leaves to the scheduled run, repeating it would not bring.
          if (evidence.open()
              && (evidence.remainder() == null || table.isOpen(partition, evidence.asOf()))) {
            reasons.putIfAbsent(partition, Reason.WAS_OPEN);
          }
        });
    Map<Partition, Evidence> outOfDate = new TreeMap<>();
    reasons
        .keySet()
        .forEach(
            partition ->
                ledger
                    .evidence(table.name(), partition)
                    .filter(evidence -> !observed.isOnlyRenamed(table, evidence))
                    .ifPresent(evidence -> outOfDate.put(partition, evidence)));
    expiry
        .of(table, outOfDate, allowEmpty)
        .forEach(
            (partition, cause) -> {
              reasons.put(partition, Reason.EXPIRED);
              causes.put(List.of(table.name(), partition), cause);
            });
    return reasons;
  }

  /** The frozen partitions whose change, as it is now, waits in a stage or was declined. */
  public Set<Partition> excused(TableModel table) {
    Set<Partition> excused = new Frozen(ledger, table, now).stillWithheld(observed);
    excused.removeIf(
        partition ->
            ledger.staged(table.name(), partition).isEmpty()
                && ledger.declinedIn(table.name(), partition).isEmpty());
    return excused;
  }

  /** See {@link Observations#causeOf}. */
  public @Nullable String causeOf(TableModel table, Partition partition, @Nullable Reason reason) {
    return reason == null ? null : observed.causeOf(table, partition, reason).orElse(null);
  }

  /** Of a partition that was found expired. */
  String causeOfExpiry(TableModel table, Partition partition) {
    return requireNonNull(causes.get(List.of(table.name(), partition)));
  }

  /** As far as the ledger alone can tell. */
  public static Optional<Reason> onRecord(Ledger ledger, String table, Partition partition) {
    Entry last = ledger.settled(table, partition).orElse(null);
    if (last == null) {
      return Optional.of(Reason.MISSING);
    }
    if (last.kind() == Entry.Kind.FAILED || last.kind() == Entry.Kind.UNDONE) {
      return Optional.of(last.kind() == Entry.Kind.FAILED ? Reason.FAILED : Reason.UNDONE);
    }
    if (ledger.isExpired(table, partition)) {
      return Optional.of(Reason.EXPIRED);
    }
    Evidence evidence = last.requireEvidence();
    return Optional.ofNullable(evidence.remainder())
        .map(Evidence.Remainder::reason)
        .or(() -> Optional.of(Reason.WAS_OPEN).filter(reason -> evidence.open()));
  }

  /** The partitions that this backfill has staged, and that still hold. */
  Set<Partition> validlyStaged(
      TableModel table, Collection<Partition> partitions, String backfillId) {
    Map<Partition, Evidence> staged = new TreeMap<>();
    for (Partition partition : partitions) {
      ledger
          .staged(table.name(), partition, backfillId)
          .map(Entry::requireEvidence)
          .filter(evidence -> evidence.logic().equals(table.logic()))
          .ifPresent(evidence -> staged.put(partition, evidence));
    }
    if (!staged.isEmpty()) {
      staged.keySet().removeAll(changesSinceStaging(table, staged, backfillId).keySet());
    }
    return staged.keySet();
  }

  /** Rows that were staged before their source expired are right, and cannot be had again. */
  Map<Partition, Reason> changesSinceStaging(
      TableModel table, Map<Partition, Evidence> staged, String backfillId) {
    Map<Partition, Reason> changes =
        new TreeMap<>(
            staged.isEmpty() ? Map.of() : observed.changesSinceStaging(table, staged, backfillId));
    Map<Partition, Evidence> changed = new TreeMap<>(staged);
    changed.keySet().removeIf(partition -> changes.get(partition) != Reason.INPUT_CHANGED);
    changes.keySet().removeAll(expiry.of(table, changed, allowEmpty).keySet());
    return changes;
  }
}
