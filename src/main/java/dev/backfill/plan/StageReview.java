package dev.backfill.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Reason;
import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Looks at what has changed since a stage was computed, before it is published. */
public final class StageReview {
  private final BackfillRecord backfill;
  private final List<TableModel> tables;
  private final Ledger ledger;
  private final Observations observed;
  private final Staleness staleness;
  private final ApprovalGate gate;

  public StageReview(
      Pipeline pipeline,
      BackfillRecord backfill,
      List<TableModel> tables,
      Ledger ledger,
      Observations observed,
      Instant now) {
    this.backfill = backfill;
    this.tables = tables;
    this.ledger = ledger;
    this.observed = observed;
    this.staleness = new Staleness(ledger, observed, tables, now, backfill.request().allowEmpty());
    this.gate = new ApprovalGate(pipeline, tables, ledger, observed);
  }

  /**
   * The partitions that have only taken in loads, and are computed again. Any other change is
   * refused: the figures that were signed off would no longer be true.
   */
  public Map<String, NavigableSet<Partition>> reloaded() {
    requireSameLogic();
    Map<String, NavigableSet<Partition>> reloaded = new LinkedHashMap<>();
    Map<String, NavigableSet<Partition>> moving = new HashMap<>();
    // Whole tables that take in a changed dimension, which is no late data to their readers.
    Map<String, NavigableSet<Partition>> edited = new HashMap<>();
    for (TableModel table : tables) {
      Map<Partition, Evidence> staged = new TreeMap<>();
      ledger
          .unpublished(table, backfill.id())
          .forEach((partition, entry) -> staged.put(partition, entry.requireEvidence()));
      if (staged.isEmpty() && !backfill.tables().containsKey(table.name())) {
        continue;
      }
      Map<Partition, Reason> changes = staleness.changesSinceStaging(table, staged, backfill.id());
      NavigableSet<Partition> again = onlyLoaded(table, staged, changes.keySet());
      changes.keySet().removeAll(again);
      staged.forEach(
          (partition, evidence) -> {
            if (!evidence.logic().equals(table.logic())) {
              changes.put(partition, Reason.LOGIC_CHANGED);
            }
          });
      requireNone(
          table,
          changes.keySet(),
          changes.values().stream().distinct().sorted().map(Reason::label).collect(joining(", ")));
      staged.keySet().stream().filter(Lineage.readsAnyOf(table, reloaded)).forEach(again::add);
      moving.put(table.name(), new TreeSet<>(staged.keySet()));
      NavigableSet<Partition> newer = loadedSince(table);
      newer.stream().filter(Lineage.readsAnyOf(table, moving)).forEach(again::add);
      if (table.readsItself() && !again.isEmpty()) {
        newer.addAll(staged.keySet());
        again.addAll(newer.tailSet(again.first()));
      }
      requireNonNull(moving.get(table.name())).addAll(again);
      if (!again.isEmpty()) {
        reloaded.put(table.name(), again);
        Map<Partition, Evidence> before = new TreeMap<>();
        again.forEach(
            partition ->
                Optional.ofNullable(staged.get(partition))
                    .or(() -> ledger.evidence(table.name(), partition))
                    .ifPresent(evidence -> before.put(partition, evidence)));
        requireOnlyLateData(table, before, moving, edited);
      }
    }
    return reloaded;
  }

  private void requireSameLogic() {
    backfill
        .tables()
        .forEach(
            (name, logic) -> {
              if (!backfill.request().selection().tables().isEmpty()
                  && tables.stream().noneMatch(table -> table.name().equals(name))) {
                throw refused(
                    "it holds %s, which its last run did not select".formatted(name),
                    "repeat run --stage --id %s with a --table for each of %s"
                        .formatted(backfill.id(), String.join(", ", backfill.tables().keySet())));
              }
              if (tables.stream()
                  .noneMatch(
                      table ->
                          table.name().equals(name) && table.logic().equals(logic.fingerprint()))) {
                throw refused(
                    "the logic of " + name + " has changed since staging",
                    "publish with the pipeline file that was staged, or stage the new logic with: resume "
                        + backfill.id());
              }
            });
  }

  /** An approval holds through what publish computes again, so that must be late data alone. */
  private void requireOnlyLateData(
      TableModel table,
      Map<Partition, Evidence> before,
      Map<String, NavigableSet<Partition>> moving,
      Map<String, NavigableSet<Partition>> edited) {
    Set<Partition> more = new TreeSet<>(gate.takingInMore(table, before, moving));
    before.keySet().stream()
        .filter(Lineage.readsAnyOf(table, edited))
        .filter(partition -> !requireNonNull(before.get(partition)).open())
        .forEach(more::add);
    if (table.isWhole()) {
      List<InputModel> timeless =
          table.inputs().stream()
              .filter(
                  input ->
                      before.values().stream()
                          .flatMap(
                              evidence -> Stream.ofNullable(evidence.inputs().get(input.name())))
                          .allMatch(mark -> mark.days().isEmpty()))
              .toList();
      if (!more.isEmpty() || !observed.changedBy(timeless, table, before).isEmpty()) {
        edited.put(table.name(), new TreeSet<>(before.keySet()));
      }
    } else if (!gate.guardsOf(table).isEmpty()) {
      requireNone(table, more, "by more than late data");
    }
  }

  private void requireNone(TableModel table, Set<Partition> changed, String how) {
    if (!changed.isEmpty()) {
      throw refused(
          "%s of %s changed since staging (%s)"
              .formatted(Partition.fold(changed), table.name(), how),
          "stage just those again with: resume "
              + backfill.id()
              + ". Then look at the diff, and publish");
    }
  }

  /** A run under the stage's id with other dates completes it without what was left before. */
  public List<String> gaps() {
    List<String> notes = new ArrayList<>();
    for (TableModel table : tables) {
      List<Partition> left =
          table
              .partitionsIn(Windows.of(backfill.scope().getOrDefault(table.name(), List.of())))
              .filter(partition -> ledger.staged(table.name(), partition, backfill.id()).isEmpty())
              .filter(
                  partition ->
                      ledger
                          .finished(table.name(), partition)
                          .filter(done -> done.requireEvidence().logic().equals(table.logic()))
                          .isEmpty())
              .toList();
      if (!left.isEmpty()) {
        notes.add(
            "%s: %s is in the range and out of date, but was not staged, so it is left as it is."
                .formatted(table.name(), Partition.fold(left)));
      }
    }
    return notes;
  }

  /**
   * Partitions that it does not hold and that were loaded after it began. They may look back into
   * its range, or have gained rows that its changes reach.
   */
  private NavigableSet<Partition> loadedSince(TableModel table) {
    Selection selection = backfill.request().selection();
    Windows excluded = Selector.dates(selection.exclude(), "--exclude", table.zone());
    NavigableSet<Partition> loaded = ledger.known(table);
    loaded.removeIf(
        partition ->
            !selection.downstream()
                || excluded.overlaps(partition.window())
                || ledger.staged(table.name(), partition, backfill.id()).isPresent()
                || ledger
                    .finished(table.name(), partition)
                    .filter(
                        entry ->
                            entry.startedAt().isAfter(backfill.startedAt())
                                && !entry.backfillId().equals(backfill.id()))
                    .isEmpty());
    return loaded;
  }

  /**
   * The changed partitions whose stored rows no outsider wrote, and whose sources are the same. A
   * source may change for a partition that is never finished with it, which could otherwise never
   * be published: an open one, a whole table, or one that reads all history.
   */
  private NavigableSet<Partition> onlyLoaded(
      TableModel table, Map<Partition, Evidence> staged, Set<Partition> changed) {
    NavigableMap<Partition, Evidence> loaded = new TreeMap<>(staged);
    loaded.keySet().retainAll(changed);
    Map<Partition, Evidence> finished = new TreeMap<>(loaded);
    finished.values().removeIf(evidence -> table.isWhole() || evidence.open());
    List<InputModel> sources =
        table.inputs().stream()
            .filter(input -> input.role() == InputModel.Role.SOURCE && !input.readsAll())
            .toList();
    loaded
        .keySet()
        .removeAll(finished.isEmpty() ? Set.of() : observed.changedBy(sources, table, finished));
    Map<Partition, Digest> stored = observed.stored(table.name(), loaded.keySet());
    loaded
        .entrySet()
        .removeIf(
            one -> {
              Digest rows = requireNonNull(stored.get(one.getKey()));
              return !one.getValue().expects(rows)
                  && ledger
                      .lastWrite(table.name(), one.getKey())
                      .filter(entry -> entry.requireEvidence().digest().matches(rows))
                      .isEmpty();
            });
    // Nothing loads a table that reads only sources while they stay the same.
    if (table.inputs().stream().noneMatch(input -> input.role() == InputModel.Role.UPSTREAM)
        && !loaded.isEmpty()) {
      loaded.keySet().retainAll(observed.changedBy(table.inputs(), table, loaded));
    }
    return new TreeSet<>(loaded.keySet());
  }

  private BackfillException refused(String cause, String wayOut) {
    return BackfillException.refused(
        "Cannot publish " + backfill.id() + ".", cause + ".", wayOut + ".");
  }
}
