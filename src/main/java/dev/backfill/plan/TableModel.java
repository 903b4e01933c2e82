package dev.backfill.plan;

import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Partitioned;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the planner knows of a table.
 *
 * @param logic a fingerprint of everything besides input rows that decides its content
 * @param obstacle why it runs once for each partition; null if a batch is one query
 */
public record TableModel(
    TableSpec spec, ZoneId zone, String logic, @Nullable String obstacle, List<InputModel> inputs)
    implements Partitioned {
  /** For a look at its records alone, without its query. */
  public static TableModel bare(TableSpec spec, ZoneId zone) {
    return new TableModel(spec, zone, "", null, List.of());
  }

  @Override
  public String name() {
    return spec.name();
  }

  @Override
  public Grain grain() {
    return spec.grain();
  }

  public boolean isWhole() {
    return spec.isWhole();
  }

  public Partition partitionAt(Instant instant) {
    return Partition.containing(instant, grain(), zone);
  }

  public Stream<Partition> partitionsIn(Window window) {
    return Partition.overlapping(window, grain(), zone);
  }

  public Stream<Partition> partitionsIn(Windows windows) {
    return windows.list().stream().flatMap(this::partitionsIn).distinct();
  }

  /** The inputs that are tables of the pipeline, this one included. */
  public List<InputModel> tableInputs() {
    return inputs.stream().filter(input -> input.role() != InputModel.Role.SOURCE).toList();
  }

  /** Whether a row of an input may belong to any partition, or move from one to another. */
  public boolean readsAll() {
    return inputs.stream().anyMatch(InputModel::readsAll);
  }

  /** Such a table has no partition that could keep its rows while the others move on. */
  boolean failsOnExpiry() {
    return isWhole() || readsAll();
  }

  /** Whether a source's {@code retention} says that rows of the partition's window may be gone. */
  public boolean isPastRetention(Partition partition, Instant now) {
    return inputs.stream().anyMatch(input -> input.hasExpired(partition, now));
  }

  /** The inputs that every partition reads whole. */
  List<InputModel> dimensions() {
    return inputs.stream().filter(input -> !input.isWindowed()).toList();
  }

  public static TableModel named(List<TableModel> tables, String name) {
    return tables.stream().filter(table -> table.name().equals(name)).findFirst().orElseThrow();
  }

  public boolean readsItself() {
    return inputs.stream().anyMatch(input -> input.role() == InputModel.Role.SELF);
  }

  /** Whether more rows are due in the partition's own window or in one that reaches past it. */
  public boolean isOpen(Partition partition, Instant now) {
    return !partition.isClosedAt(now)
        || inputs.stream()
            .filter(InputModel::isWindowed)
            .map(input -> input.reach().after().after(partition.end()))
            .anyMatch(end -> end.isBefore(Window.DUSK) && end.isAfter(now));
  }

  public TablePlan planOf(
      List<TablePlan.Work> work, List<Partition> skipped, Map<Partition, String> expired) {
    return new TablePlan(
        name(),
        grain(),
        obstacle,
        inputs.stream().map(input -> input.describe(grain())).toList(),
        work,
        skipped,
        expired);
  }

  /** Whether it has begun, and is not before {@code first-partition}. */
  boolean admits(Partition partition, Instant now) {
    Instant first = spec.firstPartition();
    return !partition.start().toInstant().isAfter(now)
        && (first == null || partition.end().toInstant().isAfter(first));
  }
}
