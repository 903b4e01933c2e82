package dev.backfill.report.model;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.PartitionResult;
import dev.backfill.api.TableResult;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Partitions that went wrong in the same way.
 *
 * @param error that of the first
 * @param identical false if the others' errors differ in their dates, numbers or sample rows
 */
public record FailureGroup(List<Partition> partitions, String error, boolean identical) {
  private static final Pattern NUMBER = Pattern.compile("[-+]?\\b\\d[\\d,.:TZ+-]*");

  /** Failures before the partitions that they blocked. */
  public static List<FailureGroup> in(TableResult table) {
    Grain grain = Ranges.grainOf(table);
    Map<Partition, String> errors = new LinkedHashMap<>();
    for (PartitionResult partition :
        table.partitions().stream()
            .sorted(Comparator.comparing(PartitionResult::outcome))
            .toList()) {
      String error = partition.error();
      if (error != null) {
        errors.put(Ranges.partition(grain, partition.partition()), error);
      }
    }
    return grouped(errors);
  }

  public static List<FailureGroup> grouped(Map<Partition, String> errors) {
    Map<String, SortedMap<Partition, String>> byShape = new LinkedHashMap<>();
    errors.forEach(
        (partition, error) ->
            byShape.computeIfAbsent(shape(error), shape -> new TreeMap<>()).put(partition, error));
    return byShape.values().stream()
        .map(
            alike ->
                new FailureGroup(
                    List.copyOf(alike.keySet()),
                    alike.values().iterator().next(),
                    Set.copyOf(alike.values()).size() == 1))
        .toList();
  }

  // The first line and the cause, if it has a line of its own; sample rows below them vary freely.
  private static String shape(String error) {
    Stream<String> telling =
        Stream.concat(
            error.lines().limit(1),
            error.lines().filter(line -> line.strip().startsWith("Cause:")));
    return NUMBER.matcher(telling.collect(joining("\n"))).replaceAll("#");
  }

  public String heading() {
    if (partitions.size() == 1) {
      return partitions.get(0).id() + ":";
    }
    return "%s (%s)%s:"
        .formatted(
            partitions.get(0).grain().count(partitions.size()),
            Ranges.fold(partitions),
            identical ? "" : ", of which the first");
  }
}
