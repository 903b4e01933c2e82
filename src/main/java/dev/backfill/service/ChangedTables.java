package dev.backfill.service;

import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.bind.BoundPlan;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.TableModel;
import dev.backfill.status.StatusReader;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** {@code --changed}: the tables whose selected partitions were not built by today's logic. */
record ChangedTables(Workspace production) {
  static final String NONE = "No table's logic differs from what is on record for these dates.";

  /**
   * The request with those tables by name, so that it means the same when it is resumed. Empty if
   * there are none.
   */
  Optional<Request> named(Request request) {
    Selection asked = request.selection();
    Request dates = request.with(asked.of(asked.tables())).toBuilder().noDownstream().build();
    BoundPlan bound =
        production
            .binder()
            .withoutWork("changed", dates.with(StatusReader.everything(asked.tables())), Map.of());
    Map<String, NavigableSet<Partition>> selected =
        production
            .binder()
            .planner(
                new BoundPlan(dates, bound.tables(), bound.observer(), bound.stage(), bound.plan()))
            .selectedOrFinished();
    Ledger ledger = production.ledger();
    // The same command again must finish what follows the tables that it has done.
    List<String> begun =
        ledger.backfills().stream()
            .filter(backfill -> backfill.state() == BackfillRecord.State.UNFINISHED)
            .map(backfill -> backfill.request().selection())
            .filter(
                other ->
                    (!asked.isPartial() || other.isPartial())
                        && other.equals(asked.of(other.tables())))
            .flatMap(other -> other.tables().stream())
            .toList();
    List<String> names =
        bound.tables().models().stream()
            .filter(
                table -> {
                  Set<Partition> partitions = selected.getOrDefault(table.name(), new TreeSet<>());
                  return !partitions.isEmpty()
                      && (begun.contains(table.name())
                          || ledger.lastProcessed(table).isEmpty()
                          || partitions.stream()
                              .flatMap(
                                  partition -> ledger.evidence(table.name(), partition).stream())
                              .anyMatch(evidence -> evidence.hasRowsOfOtherLogic(table.logic())));
                })
            .map(TableModel::name)
            .toList();
    return names.isEmpty() ? Optional.empty() : Optional.of(request.with(asked.of(names)));
  }
}
