package dev.backfill.plan;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Explanation;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Reason;
import dev.backfill.api.TableResult;
import dev.backfill.ledger.Evidence;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One table's part of a plan.
 *
 * @param obstacle what stood in the span proof's way; absent when a batch is one query
 * @param work the partitions to compute, oldest first
 * @param skipped the selected partitions that are already done
 * @param expired those that keep their rows, each with the cause
 */
public record TablePlan(
    String table,
    Grain grain,
    @Nullable String obstacle,
    List<InputPlan> inputs,
    List<Work> work,
    List<Partition> skipped,
    Map<Partition, String> expired) {
  public TablePlan {
    inputs = List.copyOf(inputs);
    work = List.copyOf(work);
    skipped = List.copyOf(skipped);
  }

  /**
   * A partition to compute.
   *
   * @param ifUpstreamChanges it is done as things stand, and is skipped if its upstream partitions
   *     come out the same
   * @param cause what lies behind the reason, where that is known
   */
  public record Work(
      Partition partition, Reason reason, boolean ifUpstreamChanges, @Nullable String cause) {
    public Work(Partition partition, Reason reason, boolean ifUpstreamChanges) {
      this(partition, reason, ifUpstreamChanges, null);
    }

    public Work unconditional() {
      return new Work(partition, reason, false, cause);
    }
  }

  /**
   * An input as the query sees it.
   *
   * @param window in words: "its day, and 6d before", "whole"
   * @param kind {@code source}, {@code snapshot} or {@code table}
   * @param tellsChanges false for an input whose changes cannot be noticed, such as JDBC
   */
  public record InputPlan(String name, String window, String kind, boolean tellsChanges) {
    public boolean isTable() {
      return kind.equals("table");
    }
  }

  /** Work that no planner chose: what a publish or an undo has to do. */
  public static TablePlan of(
      String table,
      Grain grain,
      @Nullable String obstacle,
      Collection<Partition> partitions,
      Function<Partition, Reason> reason) {
    return new TablePlan(
        table,
        grain,
        obstacle,
        List.of(),
        partitions.stream()
            .map(partition -> new Work(partition, reason.apply(partition), false))
            .toList(),
        List.of(),
        Map.of());
  }

  /** What a dry run shows: all work pending, with its impact where that is known. */
  public TableResult preview(Map<Partition, Evidence> known) {
    Map<Partition, PartitionResult> results = new HashMap<>();
    for (Work item : work) {
      Evidence evidence = known.get(item.partition());
      results.put(
          item.partition(),
          new PartitionResult(
              item.partition().id(),
              Outcome.PENDING,
              item.reason(),
              evidence == null ? null : evidence.impact(),
              null,
              null));
    }
    return resultWith(results);
  }

  /** With nothing left to be skipped if its upstream partitions come out the same. */
  public TablePlan unconditional() {
    return new TablePlan(
        table,
        grain,
        obstacle,
        inputs,
        work.stream().map(Work::unconditional).toList(),
        skipped,
        expired);
  }

  public Evaluation evaluation() {
    return obstacle == null ? Evaluation.SPAN : Evaluation.PER_PARTITION;
  }

  public List<Partition> partitions() {
    return work.stream().map(Work::partition).toList();
  }

  /** The work, and the skipped and the expired partitions. */
  public List<Partition> selected() {
    return Stream.of(partitions(), skipped, expired.keySet()).flatMap(Collection::stream).toList();
  }

  /** The result in which the given partitions were reached and the other work is still pending. */
  public TableResult resultWith(Map<Partition, PartitionResult> reached) {
    SortedMap<Partition, PartitionResult> all = new TreeMap<>();
    skipped.forEach(
        partition -> all.put(partition, PartitionResult.of(partition.id(), Outcome.SKIPPED, null)));
    work.forEach(
        item ->
            all.put(
                item.partition(),
                PartitionResult.of(item.partition().id(), Outcome.PENDING, item.reason())));
    expired
        .keySet()
        .forEach(
            partition ->
                all.put(partition, PartitionResult.of(partition.id(), Outcome.EXPIRED, null)));
    all.putAll(reached);
    return new TableResult(
        table, grain.label(), evaluation(), List.copyOf(all.values()), Explanation.NONE);
  }

  TableResult asResult() {
    return resultWith(Map.of());
  }
}
