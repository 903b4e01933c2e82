package dev.backfill.plan;

import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Guards;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Which partitions may change only through a stage that a second person approves. A finished
 * partition of a guarded table takes in late data freely: changes in a windowed source, and what
 * follows from them. Whatever lies upstream is guarded too, so nothing else arrives that way.
 */
public final class ApprovalGate {
  /** Why the scheduled run leaves such partitions. */
  public static final String HELD =
      "changing them needs approval (run with --stage, approve, publish)";

  private final Guards guards;
  private final List<TableModel> tables;
  private final Ledger ledger;
  private final Observations observed;

  public ApprovalGate(
      Pipeline pipeline, List<TableModel> tables, Ledger ledger, Observations observed) {
    this.guards = new Guards(pipeline, ledger);
    this.tables = tables;
    this.ledger = ledger;
    this.observed = observed;
  }

  /** The tables whose approval a change to this one needs. */
  Set<String> guardsOf(TableModel table) {
    return guards.of(table.name()).keySet();
  }

  /**
   * Of the partitions that a request would compute, each with its reason.
   *
   * @param coming by table, the partitions that are computed first
   */
  public NavigableSet<Partition> closedTo(
      TableModel table,
      Map<Partition, Reason> work,
      Request request,
      Map<String, NavigableSet<Partition>> coming) {
    NavigableSet<Partition> closed = new TreeSet<>();
    if (request.stage() || guardsOf(table).isEmpty()) {
      return closed;
    }
    boolean isDeliberate =
        request.allowEmpty()
            || !request.acceptedChecks().isEmpty()
            || request.selection().partOf(table.name()).isPresent();
    // The scheduled run waits to see whether a whole table comes out the same.
    boolean dimensionMayChange =
        !request.selection().isScheduled()
            && !table.isWhole()
            && table.dimensions().stream()
                .anyMatch(input -> !coming.getOrDefault(input.name(), new TreeSet<>()).isEmpty());
    Map<Partition, Evidence> finished = new TreeMap<>();
    List<Partition> unrecorded = new ArrayList<>();
    work.forEach(
        (partition, reason) -> {
          // An undo must not open the way for other logic.
          Evidence last =
              ledger
                  .evidence(table.name(), partition)
                  .or(
                      () ->
                          ledger
                              .lastSuccess(table.name(), partition)
                              .map(Entry::requireEvidence)
                              .filter(
                                  undone ->
                                      ledger.isUndoneToNothing(table.name(), partition)
                                          && undone.hasRowsOfOtherLogic(table.logic())))
                  .orElse(null);
          if (last == null) {
            // The rows of a partition that a run has claimed may be those of its unrecorded commit.
            if (ledger
                .claimant(table.name(), partition)
                .filter(backfill -> !backfill.request().stage())
                .isEmpty()) {
              unrecorded.add(partition);
            }
          } else if (!last.open()) {
            if (isDeliberate
                || dimensionMayChange
                || reason == Reason.FORCED
                || last.hasRowsOfOtherLogic(table.logic())) {
              closed.add(partition);
            } else {
              finished.put(partition, last);
            }
          }
        });
    // What another job built is as finished to its readers, and was made by another logic.
    closed.addAll(observed.holdingRows(table.name(), unrecorded));
    closed.addAll(takingInMore(table, finished, coming));
    return closed;
  }

  /**
   * Those of a guarded table's partitions that would take in more than late data: a changed
   * dimension, or what someone else has written upstream. A whole table has no history, and follows
   * its dimensions.
   */
  public Set<Partition> takingInMore(
      TableModel table,
      Map<Partition, Evidence> recorded,
      Map<String, NavigableSet<Partition>> coming) {
    Map<Partition, Evidence> finished = new TreeMap<>(recorded);
    finished.values().removeIf(Evidence::open);
    Set<Partition> found = new TreeSet<>();
    if (finished.isEmpty() || guardsOf(table).isEmpty()) {
      return found;
    }
    if (!table.isWhole()) {
      // One that this very command changes is judged by its caller.
      List<InputModel> dimensions =
          table.dimensions().stream()
              .filter(input -> coming.getOrDefault(input.name(), new TreeSet<>()).isEmpty())
              .toList();
      found.addAll(observed.changedBy(dimensions, table, finished));
    }
    Map<String, NavigableSet<Partition>> foreign = new HashMap<>();
    for (InputModel input : table.tableInputs()) {
      Windows read = input.windowsOf(finished.keySet());
      TableModel upstream = TableModel.named(tables, input.name());
      NavigableSet<Partition> written = ledger.known(upstream);
      // The commit of a claimed partition may have landed without its record.
      written.removeIf(
          partition ->
              !read.overlaps(partition.window())
                  || ledger.lastWrite(input.name(), partition).isEmpty()
                  || ledger.claimant(input.name(), partition).isPresent()
                  || coming.getOrDefault(input.name(), new TreeSet<>()).contains(partition));
      Map<Partition, Digest> stored = observed.stored(input.name(), written);
      written.removeIf(
          partition ->
              ledger
                  .lastWrite(input.name(), partition)
                  .orElseThrow()
                  .requireEvidence()
                  .digest()
                  .matches(stored.get(partition)));
      foreign.put(input.name(), written);
    }
    finished.keySet().stream().filter(Lineage.readsAnyOf(table, foreign)).forEach(found::add);
    return found;
  }
}
