package dev.backfill.console.page;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The project as a graph with one node a row, inputs first. Each node's line runs down a lane of
 * its own to its last reader, so the graph grows only in height, however many nodes it has.
 */
final class ProjectGraph {
  private static final int WIDEST = 96;
  private static final int LANE = 16;
  private static final int MARGIN = 8;

  /**
   * One node's part of the drawing. The numbers are pixels from the left.
   *
   * @param passing the lanes that go on to later rows
   * @param joining those of its inputs
   */
  record Row(
      String name,
      List<String> reads,
      int width,
      int x,
      List<Integer> passing,
      List<Integer> joining,
      boolean feeds) {}

  private ProjectGraph() {}

  /** {@code names} are all the nodes. Each comes as early as its inputs allow. */
  static List<Row> of(List<String> names, Map<String, Set<String>> reads) {
    Set<String> known = Set.copyOf(names);
    Function<String, List<String>> inputsOf =
        name ->
            reads.getOrDefault(name, Set.of()).stream()
                .filter(input -> known.contains(input) && !input.equals(name))
                .sorted()
                .toList();
    List<String> order = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    names.forEach(name -> visit(name, inputsOf, seen, order));
    Map<String, String> lastReader = new HashMap<>();
    order.forEach(name -> inputsOf.apply(name).forEach(input -> lastReader.put(input, name)));

    Map<String, Integer> open = new HashMap<>();
    List<Row> rows = new ArrayList<>();
    for (String name : order) {
      List<String> inputs = inputsOf.apply(name);
      List<Integer> joining =
          inputs.stream().flatMap(input -> Stream.ofNullable(open.get(input))).toList();
      open.keySet().removeIf(input -> name.equals(lastReader.get(input)));
      int lane =
          IntStream.iterate(0, next -> next + 1)
              .filter(free -> !open.containsValue(free))
              .findFirst()
              .orElseThrow();
      boolean feeds = order.indexOf(lastReader.getOrDefault(name, name)) > rows.size();
      rows.add(
          new Row(name, inputs, 0, lane, open.values().stream().sorted().toList(), joining, feeds));
      if (feeds) {
        open.put(name, lane);
      }
    }
    int lanes = rows.stream().mapToInt(Row::x).max().orElse(0);
    int width = Math.min(WIDEST, lanes * LANE);
    UnaryOperator<Integer> x = lane -> MARGIN + lane * width / Math.max(1, lanes);
    return rows.stream()
        .map(
            row ->
                new Row(
                    row.name,
                    row.reads,
                    width + 2 * MARGIN,
                    x.apply(row.x),
                    row.passing.stream().map(x).toList(),
                    row.joining.stream().map(x).toList(),
                    row.feeds))
        .toList();
  }

  private static void visit(
      String name, Function<String, List<String>> inputsOf, Set<String> seen, List<String> order) {
    if (seen.add(name)) {
      inputsOf.apply(name).forEach(input -> visit(input, inputsOf, seen, order));
      order.add(name);
    }
  }
}
