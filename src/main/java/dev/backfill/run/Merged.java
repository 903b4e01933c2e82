package dev.backfill.run;

import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Result;
import dev.backfill.api.TableResult;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.time.Partition;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A scheduled run and the requests that it serves, as one plan or result. */
final class Merged {
  private Merged() {}

  static Result of(Result first, Result second) {
    Map<String, TableResult> tables = new LinkedHashMap<>();
    Stream.concat(first.tables().stream(), second.tables().stream())
        .forEach(
            table ->
                tables.merge(
                    table.name(),
                    table,
                    (one, other) -> {
                      Map<String, PartitionResult> partitions =
                          new TreeMap<>(Comparator.comparing(Partition::sortKeyOf));
                      Stream.concat(one.partitions().stream(), other.partitions().stream())
                          .forEach(
                              partition ->
                                  partitions.merge(
                                      partition.partition(),
                                      partition,
                                      (earlier, later) ->
                                          later.outcome() == Outcome.SKIPPED ? earlier : later));
                      return new TableResult(
                          one.name(),
                          one.grain(),
                          one.evaluation(),
                          List.copyOf(partitions.values()));
                    }));
    return new Result(
        first.id(),
        Tally.worse(first.status(), second.status()),
        List.copyOf(tables.values()),
        Stream.concat(first.notes().stream(), second.notes().stream()).distinct().toList());
  }

  static Plan of(Plan first, Plan second) {
    Map<String, TablePlan> tables = new LinkedHashMap<>();
    Stream.concat(first.tables().stream(), second.tables().stream())
        .forEach(
            table ->
                tables.merge(
                    table.table(),
                    table,
                    (one, other) -> {
                      Map<Partition, TablePlan.Work> work = new TreeMap<>();
                      Stream.concat(one.work().stream(), other.work().stream())
                          .forEach(item -> work.putIfAbsent(item.partition(), item));
                      List<Partition> skipped =
                          Stream.concat(one.skipped().stream(), other.skipped().stream())
                              .distinct()
                              .filter(partition -> !work.containsKey(partition))
                              .sorted()
                              .toList();
                      return new TablePlan(
                          one.table(),
                          one.grain(),
                          one.obstacle(),
                          one.inputs(),
                          List.copyOf(work.values()),
                          skipped);
                    }));
    return new Plan(
        first.id(),
        List.copyOf(tables.values()),
        Stream.concat(first.notes().stream(), second.notes().stream()).distinct().toList());
  }
}
