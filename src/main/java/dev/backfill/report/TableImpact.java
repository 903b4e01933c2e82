package dev.backfill.report;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Explanation;
import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Result;
import dev.backfill.api.Segment;
import dev.backfill.api.TableResult;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What moved in one table over its whole range, and where most. */
final class TableImpact {
  /** A partition, a period of several or a segment, whose rows were compared. */
  record Part(String label, Impact impact) {}

  private final TableResult table;
  private final List<Part> parts;
  private final long computed;
  private final Impact total;
  private final Map<Measure, MeasureFormat> figures = new LinkedHashMap<>();
  private final List<Measure> moved = new ArrayList<>();

  TableImpact(TableResult table) {
    this.table = table;
    Map<String, Impact> compared = table.compared();
    parts =
        compared.entrySet().stream()
            .map(
                part ->
                    Map.entry(
                        Partition.sortKeyOf(part.getKey()),
                        new Part(part.getKey(), part.getValue())))
            .sorted(Map.Entry.comparingByKey())
            .map(Map.Entry::getValue)
            .toList();
    computed = table.with(Explanation.NONE).compared().size();
    total = parts.stream().map(Part::impact).reduce(Impact.NONE, Impact::plus);

    for (Measure measure : Stream.concat(declared().stream(), Stream.of(Measure.ROWS)).toList()) {
      List<Movement> movements =
          parts.stream().map(part -> Movement.of(measure, part.impact())).toList();
      figures.put(
          measure,
          measure.isRatio()
              ? MeasureFormat.ofRatio(Movement.of(measure, total))
              : MeasureFormat.fitting(movements.stream()));
      if (movements.stream().anyMatch(Movement::moved)
          || table.explanation().segments().stream()
              .anyMatch(segment -> Movement.of(measure, segment.impact()).moved())) {
        moved.add(measure);
      }
    }
  }

  /** Without the row count. */
  List<Measure> declared() {
    return table.explanation().measures();
  }

  /** Oldest first, with those that were skipped. */
  List<Part> parts() {
    return parts;
  }

  /** Whether any partition was computed, and not only skipped. */
  boolean isComputed() {
    return computed > 0;
  }

  Impact total() {
    return total;
  }

  /** The table's measures, and then its rows. */
  List<Measure> measures() {
    return List.copyOf(figures.keySet());
  }

  /** Those that moved in some partition or segment, even if the total did not. */
  List<Measure> moved() {
    return moved;
  }

  Measure lead() {
    return moved.isEmpty() ? measures().get(0) : moved.get(0);
  }

  MeasureFormat figures(Measure measure) {
    return requireNonNull(figures.get(measure));
  }

  /** The partitions in which the lead measure moved most. */
  List<Part> movers(int limit) {
    return parts.stream()
        .map(part -> Map.entry(Movement.of(lead(), part.impact()).change().abs(), part))
        .filter(part -> part.getKey().signum() > 0)
        .sorted(Map.Entry.<BigDecimal, Part>comparingByKey().reversed())
        .limit(limit)
        .map(Map.Entry::getValue)
        .toList();
  }

  /** Each column's segments, whose labels are the user's text. */
  Map<String, List<Part>> segments() {
    Map<String, List<Part>> byColumn = new LinkedHashMap<>();
    for (Segment segment : table.explanation().segments()) {
      String value = segment.value();
      String label =
          segment.other()
              ? "(all others)"
              : value == null ? "(NULL)" : value.isBlank() ? "\"" + value + "\"" : value;
      byColumn
          .computeIfAbsent(segment.column(), column -> new ArrayList<>())
          .add(new Part(label, segment.impact()));
    }
    return byColumn;
  }

  /** The partitions that the figures cover. */
  List<Partition> range() {
    Grain grain = Ranges.grainOf(table);
    return parts.stream().map(part -> Ranges.partition(grain, part.label())).toList();
  }

  /** "91 days (2024-01-01..2024-03-31), of which 88 needed no work". */
  String scope() {
    long skipped = parts.size() - computed;
    return Ranges.grainOf(table) == Grain.NONE
        ? "the whole table"
        : "%s (%s)%s"
            .formatted(
                Words.count(parts.size(), Ranges.unitOf(table)),
                Ranges.fold(range()),
                skipped == 0 ? "" : ", of which " + Words.number(skipped) + " needed no work");
  }

  /** Says so, if its figures cover more time than those of the result's first table with dates. */
  Optional<String> coversMore(Result result) {
    return result.tables().stream()
        .filter(first -> Ranges.grainOf(first) != Grain.NONE && !first.compared().isEmpty())
        .findFirst()
        .filter(first -> !first.name().equals(table.name()) && Ranges.grainOf(table) != Grain.NONE)
        .filter(
            first ->
                !wallClock(range()).list().stream()
                    .allMatch(wallClock(new TableImpact(first).range())::covers))
        .map(first -> "It covers more time than the figures of " + first.name() + " do.");
  }

  /** Hours carry their offset and days do not. */
  private static Windows wallClock(List<Partition> partitions) {
    return Windows.of(
        partitions.stream()
            .map(
                partition ->
                    new Window(
                        partition
                            .start()
                            .toLocalDateTime()
                            .minusHours(partition.grain() == Grain.HOUR ? 1 : 0)
                            .toInstant(ZoneOffset.UTC),
                        partition.end().toLocalDateTime().toInstant(ZoneOffset.UTC)))
            .toList());
  }

  /** "10,644,560.424 -> 9,747,747.934 (-896,812.490)". */
  String describe(Measure measure) {
    Movement movement = Movement.of(measure, total);
    return figures(measure).value(movement.before()) + " " + figures(measure).arrow(movement);
  }
}
