package dev.backfill.sqltest;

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
import org.apache.spark.sql.RowFactory;
import org.jspecify.annotations.Nullable;

/** Pairs a test's expected rows with the computed ones, each on the columns that it states. */
final class ExpectedRows {
  /** The order of a sum changes the last digits of a DOUBLE. */
  private static final double TOLERANCE = 1e-9;

  private static final double FLOAT_TOLERANCE = 1e-6;

  /** What is left when amounts cancel out, as in 0.1 + 0.2 - 0.3. */
  private static final double AS_GOOD_AS_ZERO = 1e-12;

  private final List<Row> expected;
  private final List<Set<Integer>> stated;
  private final List<Row> actual;
  private final Layout layout;
  private final Map<Integer, Integer> expectedOfActual = new HashMap<>();

  ExpectedRows(List<Row> expected, List<Set<Integer>> stated, List<Row> actual, Layout layout) {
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
    if (one instanceof Double || one instanceof Float) {
      double a = ((Number) one).doubleValue();
      double b = other instanceof Number number ? number.doubleValue() : Double.NaN;
      double tolerance = one instanceof Float ? FLOAT_TOLERANCE : TOLERANCE;
      return one.equals(other)
          || (Double.isFinite(a - b)
              && Math.abs(a - b) <= (a == 0 ? AS_GOOD_AS_ZERO : tolerance * Math.abs(a)));
    } else if (one instanceof Row a && other instanceof Row b) {
      return IntStream.range(0, a.size()).allMatch(i -> isSame(a.get(i), b.get(i)));
    } else if (one instanceof scala.collection.Map<?, ?>
        && other instanceof scala.collection.Map<?, ?>) {
      Map<Object, Object> a = RowFactory.create(one).getJavaMap(0);
      Map<Object, Object> b = RowFactory.create(other).getJavaMap(0);
      return a.keySet().equals(b.keySet())
          && a.keySet().stream().allMatch(key -> isSame(a.get(key), b.get(key)));
    } else if (one instanceof scala.collection.Seq<?> && other instanceof scala.collection.Seq<?>) {
      List<Object> a = RowFactory.create(one).getList(0);
      List<Object> b = RowFactory.create(other).getList(0);
      return a.size() == b.size()
          && IntStream.range(0, a.size()).allMatch(i -> isSame(a.get(i), b.get(i)));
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
