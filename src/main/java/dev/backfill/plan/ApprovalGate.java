package dev.backfill.plan;

import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;

/** Which partitions of a table with {@code approval.required} may change only through a stage. */
final class ApprovalGate {
  private final Ledger ledger;
  private final Observations observed;
  private final Request request;

  ApprovalGate(Ledger ledger, Observations observed, Request request) {
    this.ledger = ledger;
    this.observed = observed;
    this.request = request;
  }

  /** Of the partitions to compute, each with its reason. */
  NavigableSet<Partition> closedTo(TableModel table, Map<Partition, Reason> work) {
    NavigableSet<Partition> closed = new TreeSet<>();
    if (!table.spec().approval().required() || request.stage()) {
      return closed;
    }
    boolean isDeliberate =
        request.allowEmpty()
            || !request.acceptedChecks().isEmpty()
            || request.selection().partOf(table.name()).isPresent();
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
            // The rows of a partition that is claimed may be those of a commit that was not
            // recorded.
            if (ledger.claimant(table.name(), partition).isEmpty()) {
              unrecorded.add(partition);
            }
          } else if (!last.open()
              && (isDeliberate
                  || reason == Reason.FORCED
                  || last.hasRowsOfOtherLogic(table.logic()))) {
            closed.add(partition);
          }
        });
    // What another job built is as finished to its readers, and was made by another logic.
    closed.addAll(unrecorded.isEmpty() ? Set.of() : observed.holdingRows(table.name(), unrecorded));
    return closed;
  }
}
