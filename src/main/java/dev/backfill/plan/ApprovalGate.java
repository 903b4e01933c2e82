package dev.backfill.plan;

import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Which partitions of a table with {@code approval.required} may change only through a stage. */
final class ApprovalGate {
  private final List<TableModel> tables;
  private final Ledger ledger;
  private final Observations observed;
  private final Request request;
  private final boolean isInUse;

  /** By table, guarded or not: what reads these partitions is changed on purpose too. */
  private final Map<String, NavigableSet<Partition>> changedOnPurpose = new HashMap<>();

  private final Map<String, Windows> readByGuarded = new HashMap<>();

  ApprovalGate(List<TableModel> tables, Ledger ledger, Observations observed, Request request) {
    this.tables = tables;
    this.ledger = ledger;
    this.observed = observed;
    this.request = request;
    this.isInUse =
        !request.stage() && tables.stream().anyMatch(table -> table.spec().approval().required());
  }

  /** Of the partitions to compute, each with its reason. Tables are asked about upstream first. */
  NavigableSet<Partition> closedTo(TableModel table, Map<Partition, Reason> work) {
    if (!isInUse) {
      return new TreeSet<>();
    }
    changedOnPurpose.remove(table.name());
    Predicate<Partition> followsOne = Lineage.readsAnyOf(table, changedOnPurpose);
    boolean isDeliberate =
        request.allowEmpty()
            || !request.acceptedChecks().isEmpty()
            || request.selection().partOf(table.name()).isPresent();
    NavigableSet<Partition> found = new TreeSet<>();
    List<Partition> unrecorded = new ArrayList<>();
    work.forEach(
        (partition, reason) -> {
          Evidence last =
              ledger
                  .lastWrite(table.name(), partition)
                  .map(Entry::requireEvidence)
                  .filter(evidence -> !evidence.logic().isEmpty())
                  .orElse(null);
          if (last == null) {
            // The rows of a partition that a run has claimed may be those of its unrecorded commit.
            if (ledger
                .claimant(table.name(), partition)
                .filter(header -> !header.request().stage())
                .isEmpty()) {
              unrecorded.add(partition);
            }
          } else if (!last.open()
              && (isDeliberate
                  || reason == Reason.FORCED
                  || last.hasRowsOfOtherLogic(table.logic())
                  || followsOne.test(partition))) {
            found.add(partition);
          }
        });
    // What another job built is as finished to its readers, and was made by another logic.
    found.addAll(unrecorded.isEmpty() ? Set.of() : observed.holdingRows(table.name(), unrecorded));
    changedOnPurpose.put(table.name(), found);
    if (table.spec().approval().required()) {
      return found;
    }
    // Were only the guarded reader left alone, it would take the change as late data next time.
    NavigableSet<Partition> closed = new TreeSet<>(found);
    closed.removeIf(
        partition ->
            !request.selection().isScheduled()
                || !readByGuarded(table).overlaps(partition.window()));
    return closed;
  }

  /** Its times that finished partitions of guarded tables read, directly or through others. */
  private Windows readByGuarded(TableModel table) {
    Windows known = readByGuarded.get(table.name());
    if (known != null) {
      return known;
    }
    List<Window> read = new ArrayList<>();
    for (TableModel later : tables.subList(tables.indexOf(table) + 1, tables.size())) {
      for (InputModel input : later.tableInputs()) {
        if (input.name().equals(table.name())) {
          Windows guarded = later.spec().approval().required() ? Windows.ALL : readByGuarded(later);
          ledger.known(later).stream()
              .filter(reader -> guarded.overlaps(reader.window()) && isFinished(later, reader))
              .forEach(reader -> read.add(input.windowOf(reader)));
        }
      }
    }
    Windows all = Windows.of(read);
    readByGuarded.put(table.name(), all);
    return all;
  }

  private boolean isFinished(TableModel table, Partition partition) {
    return ledger
        .lastWrite(table.name(), partition)
        .filter(entry -> !entry.requireEvidence().open())
        .isPresent();
  }
}
