package dev.backfill.compute;

import static java.util.stream.Collectors.joining;

import dev.backfill.rows.Layout;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Pairs a test's expected rows with the computed ones, each on the columns that it states. */
final class RowMatch {
  /** The order of a sum changes the last digits of a DOUBLE. */
  private static final double TOLERANCE = 1e-9;

  private final List<Row> expected;
  private final List<Set<Integer>> stated;
  private final List<Row> actual;
  private final Layout layout;
  private final Map<Integer, Integer> expectedOfActual = new HashMap<>();

  RowMatch(List<Row> expected, List<Set<Integer>> stated, List<Row> actual, Layout layout) {
    this.expected = expected;
    this.stated = stated;
    this.actual = actual;
    this.layout = layout;
    IntStream.range(0, expected.size()).forEach(row -> place(row, new HashSet<>()));
  }

  /** A row that states less gives way to one that needs its partner. */
  private boolean place(int wanted, Set<Integer> tried) {
    OptionalInt partner =
        IntStream.range(0, actual.size())
            .filter(row -> !expectedOfActual.containsKey(row) && fits(wanted, row))
            .findFirst();
    for (int row = 0; partner.isEmpty() && row < actual.size(); row++) {
      Integer holder = expectedOfActual.get(row);
      if (holder != null
          && !stated.get(holder).equals(stated.get(wanted))
          && fits(wanted, row)
          && tried.add(row)
          && place(holder, tried)) {
        partner = OptionalInt.of(row);
      }
    }
    partner.ifPresent(row -> expectedOfActual.put(row, wanted));
    return partner.isPresent();
  }

  private boolean fits(int wanted, int row) {
    return stated.get(wanted).stream()
        .allMatch(column -> isSame(expected.get(wanted).get(column), actual.get(row).get(column)));
  }

  private static boolean isSame(@Nullable Object one, @Nullable Object other) {
    if (one instanceof Double a
        && other instanceof Double b
        && Double.isFinite(a)
        && Double.isFinite(b)) {
      return Math.abs(a - b) <= TOLERANCE * Math.max(Math.abs(a), Math.abs(b));
    }
    return Objects.equals(one, other);
  }

  List<String> missing() {
    Set<Integer> found = new HashSet<>(expectedOfActual.values());
    return IntStream.range(0, expected.size())
        .filter(row -> !found.contains(row))
        .mapToObj(row -> text(expected.get(row), stated.get(row)))
        .toList();
  }

  /** In the columns that any expected row states, so that the two lists read alike. */
  List<String> extra() {
    Set<Integer> columns =
        stated.stream().flatMap(Set::stream).collect(Collectors.toCollection(TreeSet::new));
    Collection<Integer> shown =
        columns.isEmpty() ? IntStream.range(0, layout.schema().size()).boxed().toList() : columns;
    return IntStream.range(0, actual.size())
        .filter(row -> !expectedOfActual.containsKey(row))
        .mapToObj(row -> text(actual.get(row), shown))
        .sorted()
        .toList();
  }

  private String text(Row row, Collection<Integer> columns) {
    return columns.stream()
        .map(column -> layout.schema().fieldNames()[column] + " = " + text(row.get(column)))
        .collect(joining(", ", "{ ", " }"));
  }

  private String text(@Nullable Object value) {
    if (value instanceof Instant instant) {
      return '"' + instant.atZone(layout.zone()).toOffsetDateTime().toString() + '"';
    }
    return value instanceof BigDecimal number
        ? number.toPlainString()
        : value instanceof String words ? '"' + words + '"' : String.valueOf(value);
  }
}
