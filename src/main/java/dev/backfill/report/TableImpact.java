package dev.backfill.report;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.TableResult;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What moved in one table, and where most. */
final class TableImpact {
  private static final Pattern IDENTIFIER = Pattern.compile("(?i)(.*_)?(id|key|code)");

  /** A partition, or a period of several, whose rows were compared. */
  record Part(String label, Impact impact) {}

  private final List<Part> parts = new ArrayList<>();
  private final Impact total;
  private final Map<Measure, MeasureFormat> figures = new LinkedHashMap<>();
  private final List<Measure> moved;

  TableImpact(TableResult table) {
    for (PartitionResult partition : table.partitions()) {
      Impact impact = partition.impact();
      if (impact != null && counts(partition)) {
        parts.add(new Part(partition.partition(), impact));
      }
    }
    total = parts.stream().map(Part::impact).reduce(Impact.NONE, Impact::plus);
    Stream<Measure> columns =
        Stream.of(total.after(), total.before())
            .flatMap(totals -> totals.sums().keySet().stream())
            .distinct()
            .map(Measure::new);
    Map<Measure, BigDecimal> distance = new HashMap<>();
    for (Measure measure : Stream.concat(Stream.of(Measure.ROWS), columns).toList()) {
      figures.put(
          measure, MeasureFormat.fitting(parts.stream().map(part -> measure.in(part.impact()))));
      distance.put(
          measure,
          parts.stream()
              .map(part -> measure.in(part.impact()).change().abs())
              .reduce(BigDecimal.ZERO, BigDecimal::add));
    }
    Function<Measure, BigDecimal> travelled = measure -> requireNonNull(distance.get(measure));
    moved =
        measures().stream()
            .filter(measure -> travelled.apply(measure).signum() > 0)
            .sorted(
                Comparator.comparing(TableImpact::dullness)
                    .thenComparing(travelled, Comparator.reverseOrder()))
            .toList();
  }

  /** Rows that failed a check never reached the table, so they are no part of what moved. */
  private static boolean counts(PartitionResult partition) {
    return partition.outcome() != Outcome.FAILED && partition.outcome() != Outcome.BLOCKED;
  }

  // The sum of an identifier is large and means nothing.
  private static int dullness(Measure measure) {
    return measure.equals(Measure.ROWS) ? 1 : IDENTIFIER.matcher(measure.name()).matches() ? 2 : 0;
  }

  List<Part> parts() {
    return parts;
  }

  Impact total() {
    return total;
  }

  /** Rows, then the columns in the table's order. */
  List<Measure> measures() {
    return List.copyOf(figures.keySet());
  }

  /**
   * The measures that moved in some partition, even if the total did not; the most telling first.
   */
  List<Measure> moved() {
    return moved;
  }

  Measure lead() {
    return moved.isEmpty() ? Measure.ROWS : moved.get(0);
  }

  MeasureFormat figures(Measure measure) {
    return requireNonNull(figures.get(measure));
  }

  /** The partitions in which the lead measure moved most. */
  List<Part> movers(int limit) {
    Comparator<Part> byDistance =
        Comparator.comparing(part -> lead().in(part.impact()).change().abs());
    return parts.stream()
        .filter(part -> lead().in(part.impact()).moved())
        .sorted(byDistance.reversed())
        .limit(limit)
        .toList();
  }

  /** "10,644,560.424 -> 9,747,747.934 (-896,812.490)". */
  String describe(Measure measure) {
    Movement movement = measure.in(total);
    return figures(measure).value(movement.before()) + " " + figures(measure).arrow(movement);
  }
}
