package dev.backfill.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Selection;
import dev.backfill.config.Spelling;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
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

  /** The tables that a selection names, with those upstream of a {@code +name}; by default all. */
  public static Set<String> named(Map<String, Set<String>> reads, Selection selection) {
    Set<String> named = new HashSet<>(selection.tables().isEmpty() ? reads.keySet() : Set.of());
    for (String typed : selection.tables()) {
      Set<String> name = Set.of(nameIn(typed));
      named.addAll(typed.startsWith("+") ? withUpstream(reads, name) : name);
    }
    return named;
  }

  /** To name a snapshot is to name the tables that read it. */
  public static Set<String> named(List<TableModel> tables, Selection selection) {
    Set<String> named =
        named(
            tables.stream()
                .collect(
                    toMap(
                        TableModel::name,
                        table -> table.inputs().stream().map(InputModel::name).collect(toSet()))),
            selection);
    Set<String> typed = selection.tables().stream().map(Lineage::nameIn).collect(toSet());
    tables.stream()
        .filter(
            table ->
                selection.downstream()
                    && table.inputs().stream()
                        .anyMatch(input -> input.isSnapshot() && typed.contains(input.name())))
        .forEach(table -> named.add(table.name()));
    return named;
  }

  /** A table's name as {@code --table} has it, without its plus. */
  public static String nameIn(String typed) {
    return typed.toLowerCase(Locale.ROOT).replaceFirst("^\\+", "");
  }

  public static void requireKnown(Collection<String> tables, List<String> typedNames) {
    for (String typed : typedNames) {
      if (!tables.contains(nameIn(typed))) {
        throw BackfillException.refused(
            "Cannot select the table '" + typed + "'.",
            "the pipeline has no such table"
                + Spelling.nearest(nameIn(typed), tables)
                    .map(near -> "; the nearest is " + near)
                    .orElse("")
                + ".",
            "pass --table with one of: "
                + String.join(", ", tables)
                + ". A view is never stored, so only show takes one.");
      }
    }
  }

  /**
   * The selected tables, those that follow them, and all that these or their checks read. Each
   * comes after those that it reads and, short of a cycle, after those that its checks read.
   */
  public static List<String> involved(
      Map<String, Set<String>> reads, Map<String, Set<String>> checksRead, Selection selection) {
    List<String> ordered = order(reads);
    requireKnown(ordered, selection.tables());
    Set<String> involved = named(reads, selection);
    for (String table : ordered) {
      if (selection.downstream()
          && !Collections.disjoint(involved, requireNonNull(reads.get(table)))) {
        involved.add(table);
      }
    }
    Map<String, Set<String>> after = new LinkedHashMap<>();
    reads.forEach((table, inputs) -> after.put(table, new HashSet<>(inputs)));
    checksRead.forEach(
        (table, others) ->
            others.stream()
                .filter(
                    other ->
                        reads.containsKey(other)
                            && !withUpstream(after, Set.of(other)).contains(table))
                .forEach(requireNonNull(after.get(table))::add));
    Set<String> needed = Set.of();
    while (!needed.containsAll(involved)) {
      needed = withUpstream(reads, involved);
      needed.forEach(
          table ->
              checksRead.getOrDefault(table, Set.of()).stream()
                  .filter(reads::containsKey)
                  .forEach(involved::add));
    }
    return order(after).stream().filter(needed::contains).toList();
  }

  private static Set<String> withUpstream(Map<String, Set<String>> reads, Set<String> tables) {
    Set<String> all = new LinkedHashSet<>();
    tables.forEach(table -> visit(table, reads, List.of(), all));
    return all;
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
    if (table.isWhole()) {
      readers.add(table.partitionAt(Instant.EPOCH));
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
