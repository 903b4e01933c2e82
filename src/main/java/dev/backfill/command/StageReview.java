package dev.backfill.command;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Impact;
import dev.backfill.api.Reason;
import dev.backfill.api.Selection;
import dev.backfill.api.Status;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.compute.TableChecks;
import dev.backfill.config.Pipeline;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.TableModel;
import dev.backfill.table.StoredRows;
import dev.backfill.time.Dates;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Looks at what has changed since a stage was computed, before it is published. */
final class StageReview {
  private StageReview() {}

  /**
   * The staged partitions of rollups that have only taken in loads, and can be computed again. Any
   * other change is refused: the figures that were signed off would no longer be true.
   */
  static Map<String, NavigableSet<Partition>> reloadedRollups(
      Header header, BoundPlan bound, Ledger ledger) {
    header
        .tables()
        .forEach(
            (name, logic) -> {
              if (!header.request().selection().tables().isEmpty()
                  && bound.tables().models().stream()
                      .noneMatch(table -> table.name().equals(name))) {
                throw refused(
                    header,
                    "it holds %s, which its last run did not select".formatted(name),
                    "repeat run --stage --id %s with a --table for each of %s"
                        .formatted(header.id(), String.join(", ", header.tables().keySet())));
              }
              if (bound.tables().models().stream()
                  .noneMatch(
                      table ->
                          table.name().equals(name) && table.logic().equals(logic.fingerprint()))) {
                throw refused(
                    header,
                    "the logic of " + name + " has changed since staging",
                    "publish with the pipeline file that was staged, or stage the new logic with: resume "
                        + header.id());
              }
            });
    Map<String, NavigableSet<Partition>> reloaded = new LinkedHashMap<>();
    Map<String, NavigableSet<Partition>> moving = new HashMap<>();
    for (BoundTable table : bound.tables().all()) {
      Map<Partition, Evidence> staged = bound.stage().evidence(table);
      if (staged.isEmpty() && !header.tables().containsKey(table.name())) {
        continue;
      }
      Map<Partition, Reason> changes =
          new TreeMap<>(
              staged.isEmpty()
                  ? Map.of()
                  : bound.observer().changesSinceStaging(table.model(), staged, header.id()));
      NavigableSet<Partition> again = onlyLoaded(bound, table, staged, changes.keySet(), ledger);
      changes.keySet().removeAll(again);
      staged.forEach(
          (partition, evidence) -> {
            if (!evidence.logic().equals(table.model().logic())) {
              changes.put(partition, Reason.LOGIC_CHANGED);
            }
          });
      if (!changes.isEmpty()) {
        String what =
            changes.values().stream().distinct().sorted().map(Reason::label).collect(joining(", "));
        throw refused(
            header,
            "%s of %s changed since staging (%s)"
                .formatted(Partition.fold(changes.keySet()), table.name(), what),
            "stage just those again with: resume "
                + header.id()
                + ". Then look at the diff, and publish");
      }
      staged.keySet().stream()
          .filter(Lineage.readsAnyOf(table.model(), reloaded))
          .forEach(again::add);
      moving.put(table.name(), new TreeSet<>(staged.keySet()));
      NavigableSet<Partition> newer = loadedSince(header, table.model(), ledger);
      newer.stream().filter(Lineage.readsAnyOf(table.model(), moving)).forEach(again::add);
      if (table.model().readsItself() && !again.isEmpty()) {
        newer.addAll(staged.keySet());
        again.addAll(newer.tailSet(again.first()));
      }
      requireNonNull(moving.get(table.name())).addAll(again);
      if (!again.isEmpty()) {
        reloaded.put(table.name(), again);
      }
    }
    return reloaded;
  }

  /** A run under the stage's id with other dates completes it without what was left before. */
  static List<String> gaps(Header header, BoundPlan bound, Ledger ledger) {
    List<String> notes = new ArrayList<>();
    for (TableModel table : bound.tables().models()) {
      List<Partition> left =
          table
              .partitionsIn(Windows.of(header.scope().getOrDefault(table.name(), List.of())))
              .filter(partition -> ledger.staged(table.name(), partition, header.id()).isEmpty())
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

  /** Holds the staged rows to today's checks, which may be stricter than those that they passed. */
  static void requireChecksPass(Pipeline pipeline, Header header, BoundPlan bound) {
    for (BoundTable table : bound.tables().all()) {
      Map<Partition, Impact> impacts = new TreeMap<>();
      bound
          .stage()
          .evidence(table)
          .forEach((partition, staged) -> impacts.put(partition, staged.impact()));
      Map<Partition, String> findings =
          impacts.isEmpty()
              ? Map.of()
              : new TableChecks(pipeline, bound.tables(), table, header.request())
                  .findings(bound.stage().rows(table), impacts);
      if (!findings.isEmpty()) {
        throw new BackfillException(
            Status.CHECK_FAILED,
            "Cannot publish " + header.id() + ".",
            "%s of %s would fail the table's checks as they are now. %s"
                .formatted(
                    Partition.fold(findings.keySet()),
                    table.name(),
                    findings.values().iterator().next()),
            "correct the query and stage it with: resume %1$s. Or waive the check with: resume %1$s --accept-check NAME."
                .formatted(header.id()),
            null);
      }
    }
  }

  /**
   * Partitions past the stage's range that were loaded after it began, and may look back into it.
   */
  private static NavigableSet<Partition> loadedSince(
      Header header, TableModel table, Ledger ledger) {
    Selection selection = header.request().selection();
    Windows leftAlone =
        Windows.of(header.scope().getOrDefault(table.name(), List.of()))
            .plus(
                Windows.of(
                    selection.exclude().stream()
                        .map(date -> Dates.parse(date, table.zone(), "--exclude"))
                        .toList()));
    NavigableSet<Partition> loaded = ledger.known(table);
    loaded.removeIf(
        partition ->
            !selection.downstream()
                || leftAlone.overlaps(partition.window())
                || ledger
                    .finished(table.name(), partition)
                    .filter(
                        entry ->
                            entry.startedAt().isAfter(header.startedAt())
                                && !entry.backfillId().equals(header.id()))
                    .isEmpty());
    return loaded;
  }

  /** The changed partitions whose sources are the same, and whose stored rows no outsider wrote. */
  private static NavigableSet<Partition> onlyLoaded(
      BoundPlan bound,
      BoundTable table,
      Map<Partition, Evidence> staged,
      Set<Partition> changed,
      Ledger ledger) {
    if (changed.isEmpty()
        || table.model().inputs().stream()
            .noneMatch(input -> input.role() == InputModel.Role.UPSTREAM)) {
      return new TreeSet<>();
    }
    NavigableMap<Partition, Evidence> loaded = new TreeMap<>(staged);
    loaded.keySet().retainAll(changed);
    loaded
        .keySet()
        .removeAll(bound.observer().changedInputs(table.model(), InputModel.Role.SOURCE, loaded));
    StoredRows stored = table.stored(changed);
    loaded
        .entrySet()
        .removeIf(
            one -> {
              Digest rows = stored.of(one.getKey()).digest();
              return !one.getValue().expects(rows)
                  && ledger
                      .lastWrite(table.name(), one.getKey())
                      .filter(entry -> entry.requireEvidence().digest().equals(rows))
                      .isEmpty();
            });
    return new TreeSet<>(loaded.keySet());
  }

  private static BackfillException refused(Header header, String cause, String wayOut) {
    return BackfillException.refused(
        "Cannot publish " + header.id() + ".", cause + ".", wayOut + ".");
  }
}
