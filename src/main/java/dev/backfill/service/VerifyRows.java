package dev.backfill.service;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Outcome;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.compute.Verification;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/** {@code verify}: recomputes partitions one at a time, and compares them with the stored rows. */
record VerifyRows(Workspace at) {
  Result run(Request request, boolean all, double tolerance) {
    if (!(tolerance >= 0 && tolerance < 1)) {
      throw BackfillException.refused(
          "Cannot use a tolerance of " + tolerance + ".",
          "it is a relative difference.",
          "give one from 0 to below 1, such as 1e-9.");
    }
    if (!request.selection().latest().isEmpty()) {
      throw BackfillException.refused(
          "Cannot verify with --latest.",
          "verify computes each partition from the capture that it saw.",
          "leave out --latest, or use diff.");
    }
    if (request.selection().isPartial()) {
      throw BackfillException.refused(
          "Cannot verify a part of a partition.",
          "verify compares whole partitions.",
          "leave out --where and --columns, or use diff.");
    }
    BoundPlan bound = at.binder().withoutWork("verify", request, Map.of());
    Map<String, NavigableSet<Partition>> selected = at.binder().planner(bound).selectedOrFinished();
    List<TableResult> results = new ArrayList<>();
    List<String> notes = new ArrayList<>();
    for (BoundTable table : bound.tables().all()) {
      List<Partition> partitions =
          List.copyOf(selected.getOrDefault(table.name(), new TreeSet<>()));
      if (!partitions.isEmpty()) {
        List<Partition> sample =
            all
                ? partitions
                : Stream.of(0, partitions.size() / 2, partitions.size() - 1)
                    .distinct()
                    .map(partitions::get)
                    .toList();
        try (Scratch scratch = at.folders().scratch("verify")) {
          results.add(
              new Verification(bound.tables(), table, scratch, tolerance)
                  .of(sample, request, notes::add));
        }
      }
    }
    if (results.isEmpty()) {
      throw BackfillException.refused(
          "Cannot verify.",
          "no partition has been finished yet.",
          "select some with --start and --end.");
    }
    boolean differs = results.stream().anyMatch(table -> table.count(Outcome.FAILED) > 0);
    return new Result("verify", differs ? Status.CHECK_FAILED : Status.SUCCEEDED, results, notes);
  }
}
