package dev.backfill.plan;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Selection;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Which tables and partitions depend on which. */
public final class Lineage {
  /** Widens the search for readers, since March 31 less a month plus a month is March 29. */
  private static final Duration SLACK = Duration.ofDays(4);

  private Lineage() {}

  /** The tables upstream first, otherwise in the given order. A table may read itself. */
  public static List<String> order(Map<String, Set<String>> reads) {
    Set<String> ordered = new LinkedHashSet<>();
    reads.keySet().forEach(table -> visit(table, reads, List.of(), ordered));
    return List.copyOf(ordered);
  }

  /** The selected tables, those that follow them, and all that these read, upstream first. */
  public static List<String> involved(Map<String, Set<String>> reads, Selection selection) {
    List<String> ordered = order(reads);
    Set<String> involved = new HashSet<>();
    for (String name : selection.tables()) {
      if (!ordered.contains(name.toLowerCase(Locale.ROOT))) {
        throw BackfillException.refused(
            "Cannot select the table '" + name + "'.",
            "the pipeline has no such table.",
            "pass --table with one of: " + String.join(", ", ordered) + ".");
      }
      involved.add(name.toLowerCase(Locale.ROOT));
    }
    for (String table : ordered) {
      if (selection.tables().isEmpty()
          || (selection.downstream()
              && !Collections.disjoint(involved, requireNonNull(reads.get(table))))) {
        involved.add(table);
      }
    }
    Set<String> withUpstream = new LinkedHashSet<>();
    involved.forEach(table -> visit(table, reads, List.of(), withUpstream));
    return ordered.stream().filter(withUpstream::contains).toList();
  }

  private static void visit(
      String table, Map<String, Set<String>> reads, List<String> path, Set<String> ordered) {
    List<String> longer = Stream.concat(path.stream(), Stream.of(table)).toList();
    if (path.contains(table)) {
      throw BackfillException.refused(
          "Cannot order the tables.",
          "they read each other in a cycle: "
              + String.join(" -> ", longer.subList(path.indexOf(table), longer.size()))
              + ".",
          "remove one of these reads.");
    }
    Set<String> inputs = reads.get(table);
    if (inputs != null && !ordered.contains(table)) {
      inputs.stream()
          .filter(input -> !input.equals(table))
          .sorted()
          .forEach(input -> visit(input, reads, longer, ordered));
      ordered.add(table);
    }
  }

  /** Whether a partition reads any of the given partitions, by table, of the pipeline's tables. */
  public static Predicate<Partition> readsAnyOf(
      TableModel table, Map<String, NavigableSet<Partition>> partitions) {
    Map<InputModel, Windows> times = new HashMap<>();
    table
        .tableInputs()
        .forEach(
            input ->
                times.put(
                    input,
                    Windows.covering(partitions.getOrDefault(input.name(), new TreeSet<>()))));
    return partition ->
        times.entrySet().stream()
            .anyMatch(input -> input.getValue().overlaps(input.getKey().windowOf(partition)));
  }

  /**
   * The table's partitions whose window on an input overlaps the given times.
   *
   * @param history bounds the partitions that see those times only through a widened or whole
   *     window
   */
  static NavigableSet<Partition> readers(
      TableModel table, InputModel input, Windows times, Supplier<Window> history) {
    NavigableSet<Partition> readers = new TreeSet<>();
    if (times.isEmpty()) {
      return readers;
    }
    Grain resolution = input.resolution();
    if (resolution == null) {
      table.partitionsIn(history.get()).forEach(readers::add);
      return readers;
    }
    List<Window> units =
        times.list().stream().map(window -> window.widenedTo(resolution, table.zone())).toList();
    table.partitionsIn(Windows.of(units)).forEach(readers::add);
    if (input.isWidenedFor(table.grain())) {
      Window all = units.get(0).span(units.get(units.size() - 1));
      Window reach =
          new Window(
              input.reach().after().before(all.start().minus(SLACK).atZone(table.zone())),
              input.reach().before().after(all.end().plus(SLACK).atZone(table.zone())));
      table
          .partitionsIn(Windows.of(List.of(reach)).intersect(Windows.of(List.of(history.get()))))
          .filter(partition -> times.overlaps(input.windowOf(partition)))
          .forEach(readers::add);
    }
    return readers;
  }
}
