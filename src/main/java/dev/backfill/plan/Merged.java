package dev.backfill.plan;

import dev.backfill.api.Explanation;
import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A scheduled run and the requests that it serves, as one plan or result. */
public final class Merged {
  private static final List<Status> WORST_LAST =
      List.of(
          Status.PLANNED,
          Status.SUCCEEDED,
          Status.STAGED,
          Status.INCOMPLETE,
          Status.CHECK_FAILED,
          Status.FAILED,
          Status.REFUSED,
          Status.OVERTAKEN);

  private Merged() {}

  public static Status of(Status one, Status other) {
    return WORST_LAST.indexOf(one) > WORST_LAST.indexOf(other) ? one : other;
  }

  public static Result of(Result first, Result second) {
    return new Result(
        first.id(),
        of(first.status(), second.status()),
        byKey(first.tables(), second.tables(), TableResult::name, Merged::table),
        byKey(first.notes(), second.notes(), note -> note, (one, same) -> one));
  }

  public static Plan of(Plan first, Plan second) {
    return new Plan(
        first.id(),
        byKey(first.tables(), second.tables(), TablePlan::table, Merged::table),
        byKey(first.notes(), second.notes(), note -> note, (one, same) -> one),
        byKey(first.unapproved(), second.unapproved(), why -> why, (one, same) -> one),
        first.findings(),
        Stream.concat(first.frozen().stream(), second.frozen().stream()).toList());
  }

  private static TableResult table(TableResult one, TableResult other) {
    List<PartitionResult> partitions =
        byKey(
            one.partitions(),
            other.partitions(),
            PartitionResult::partition,
            (earlier, later) -> later.outcome() == Outcome.SKIPPED ? earlier : later);
    partitions.sort(Comparator.comparing(result -> Partition.sortKeyOf(result.partition())));
    // Segments belong to one backfill, and would not add up to the total of two.
    Map<String, Impact> skipped = new HashMap<>(one.explanation().skipped());
    skipped.putAll(other.explanation().skipped());
    return new TableResult(
        one.name(),
        one.grain(),
        one.evaluation(),
        partitions,
        new Explanation(
            (other.explanation().measures().isEmpty() ? one : other).explanation().measures(),
            skipped,
            List.of(),
            List.of()));
  }

  private static TablePlan table(TablePlan one, TablePlan other) {
    List<TablePlan.Work> work =
        byKey(one.work(), other.work(), TablePlan.Work::partition, (earlier, later) -> earlier);
    work.sort(Comparator.comparing(TablePlan.Work::partition));
    Set<Partition> skipped = new TreeSet<>(one.skipped());
    skipped.addAll(other.skipped());
    work.forEach(item -> skipped.remove(item.partition()));
    Map<Partition, String> expired = new TreeMap<>(one.expired());
    expired.putAll(other.expired());
    work.forEach(item -> expired.remove(item.partition()));
    return new TablePlan(
        one.table(),
        one.grain(),
        one.obstacle(),
        one.inputs(),
        work,
        List.copyOf(skipped),
        expired);
  }

  private static <T, K> List<T> byKey(
      List<T> first, List<T> second, Function<T, K> key, BinaryOperator<T> merge) {
    return new ArrayList<>(
        Stream.concat(first.stream(), second.stream())
            .collect(Collectors.toMap(key, item -> item, merge, LinkedHashMap::new))
            .values());
  }
}
