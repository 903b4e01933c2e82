package dev.backfill.report.model;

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
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What moved in one table over its whole range, and where most. */
public final class TableImpact {
  /** A partition, a period of several or a segment, whose rows were compared. */
  public record Part(String label, Impact impact) {}

  private final TableResult table;
  private final List<Part> parts;
  private final long computed;
  private final Impact total;
  private final Map<Measure, Integer> decimals = new LinkedHashMap<>();
  private final List<Measure> moved = new ArrayList<>();

  public TableImpact(TableResult table) {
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
      decimals.put(
          measure,
          measure.isRatio()
              ? Figure.decimalsOfRatio(Movement.of(measure, total))
              : Figure.decimalsOf(movements));
      if (movements.stream().anyMatch(Movement::moved)
          || table.explanation().segments().stream()
              .anyMatch(segment -> Movement.of(measure, segment.impact()).moved())) {
        moved.add(measure);
      }
    }
  }

  /** The table's measures, without the row count. */
  public List<Measure> declared() {
    return table.explanation().measures();
  }

  /** The compared partitions, oldest first, with those that were skipped. */
  public List<Part> parts() {
    return parts;
  }

  /** Whether any partition was computed, and not only skipped. */
  public boolean isComputed() {
    return computed > 0;
  }

  public Impact total() {
    return total;
  }

  /** The table's measures, and then its rows. */
  public List<Measure> measures() {
    return List.copyOf(decimals.keySet());
  }

  /** Those that moved in some partition or segment, even if the total did not. */
  public List<Measure> moved() {
    return moved;
  }

  /** The measure that a report leads with: the first that moved. */
  public Measure lead() {
    return moved.isEmpty() ? measures().get(0) : moved.get(0);
  }

  public Grain grain() {
    return Ranges.grainOf(table);
  }

  public Figure figure(Measure measure, Part part) {
    return new Figure(
        part.label(), Movement.of(measure, part.impact()), requireNonNull(decimals.get(measure)));
  }

  public List<Figure> figures(Measure measure, List<Part> some) {
    return some.stream().map(part -> figure(measure, part)).toList();
  }

  /** Over the whole range, labelled with the measure's name. */
  public Figure totalOf(Measure measure) {
    return figure(measure, new Part(measure.name(), total));
  }

  public List<Figure> totals() {
    return measures().stream().map(this::totalOf).toList();
  }

  /** The partitions in which the lead measure moved most. */
  public List<Figure> movers(int limit) {
    return figures(lead(), parts).stream()
        .filter(figure -> figure.movement().moved())
        .sorted(
            Comparator.comparing((Figure figure) -> figure.movement().change().abs()).reversed())
        .limit(limit)
        .toList();
  }

  /** Each column's segments in the lead measure. Their labels are the user's text. */
  public Map<String, List<Figure>> segments() {
    Map<String, List<Figure>> byColumn = new LinkedHashMap<>();
    for (Segment segment : table.explanation().segments()) {
      String value = segment.value();
      String label =
          segment.other()
              ? "(all others)"
              : value == null ? "(NULL)" : value.isBlank() ? "\"" + value + "\"" : value;
      byColumn
          .computeIfAbsent(segment.column(), column -> new ArrayList<>())
          .add(figure(lead(), new Part(label, segment.impact())));
    }
    return byColumn;
  }

  /** The partitions that the figures cover. */
  public List<Partition> range() {
    Grain grain = grain();
    return parts.stream().map(part -> Ranges.partition(grain, part.label())).toList();
  }

  /** "91 days (2024-01-01..2024-03-31), of which 88 needed no work". */
  public String scope() {
    long skipped = parts.size() - computed;
    return grain() == Grain.NONE
        ? "the whole table"
        : "%s (%s)%s"
            .formatted(
                Words.count(parts.size(), Ranges.unitOf(table)),
                Ranges.fold(range()),
                skipped == 0 ? "" : ", of which " + Words.number(skipped) + " needed no work");
  }

  /** A remark, if its figures cover more time than those of the result's first table with dates. */
  public Optional<String> coversMore(Result result) {
    return result.tables().stream()
        .filter(first -> Ranges.grainOf(first) != Grain.NONE && !first.compared().isEmpty())
        .findFirst()
        .filter(first -> !first.name().equals(table.name()) && grain() != Grain.NONE)
        .filter(
            first ->
                !wallClock(range()).list().stream()
                    .allMatch(wallClock(new TableImpact(first).range())::covers))
        .map(first -> "It covers more time than the figures of " + first.name() + " do.");
  }

  /** The partitions in local time, which compares across grains: only hours carry an offset. */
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
}
