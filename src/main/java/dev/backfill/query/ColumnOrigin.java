package dev.backfill.query;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Where a column's values come from.
 *
 * @param sources the scans of windowed inputs that it takes anything from
 * @param soleSources those that fill it on their own, in some branch of a UNION
 * @param times the scans whose time it is made from
 * @param definitions the expressions that compute it, one for each branch of a UNION
 * @param pickedFrom for a column such as {@code min(ts)}, the scan behind each of its times
 * @param valueAt for a scan's own time column, what it holds in a row of that time
 */
record ColumnOrigin(
    Set<Scan> sources,
    Set<Scan> soleSources,
    Set<Scan> times,
    List<Term> definitions,
    Map<Scan, Scan> pickedFrom,
    @Nullable Function<Instant, Object> valueAt) {

  static ColumnOrigin plain(Scan scan) {
    return new ColumnOrigin(Set.of(scan), Set.of(scan), Set.of(), List.of(), Map.of(), null);
  }

  static ColumnOrigin time(Scan scan, Function<Instant, Object> valueAt) {
    Set<Scan> sources = scan.input() == null ? Set.of() : Set.of(scan);
    return new ColumnOrigin(sources, sources, Set.of(scan), List.of(), Map.of(), valueAt);
  }

  static ColumnOrigin computed(List<Term> definitions) {
    Set<Scan> sources = new LinkedHashSet<>();
    Set<Scan> soleSources = new LinkedHashSet<>();
    Set<Scan> times = new LinkedHashSet<>();
    for (Term definition : definitions) {
      List<ColumnOrigin> used =
          definition.columns().stream().filter(column -> !column.sources.isEmpty()).toList();
      used.forEach(column -> sources.addAll(column.sources));
      sources.stream()
          .filter(
              scan ->
                  !used.isEmpty()
                      && used.stream().allMatch(column -> column.soleSources.contains(scan)))
          .forEach(soleSources::add);
      times.addAll(definition.times());
    }
    return new ColumnOrigin(sources, soleSources, times, definitions, Map.of(), null);
  }

  /**
   * The same column with scans of its own, since a condition on a group's earliest or latest time
   * says nothing about the group's other rows.
   */
  ColumnOrigin picked(UnaryOperator<Scan> pick) {
    Map<Scan, Scan> originals = new LinkedHashMap<>();
    times.forEach(scan -> originals.put(pick.apply(scan), scan));
    return new ColumnOrigin(sources, soleSources, originals.keySet(), definitions, originals, null);
  }
}
