package dev.backfill.report;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Result;
import dev.backfill.api.TableResult;
import dev.backfill.report.TableImpact.Part;
import dev.backfill.time.Grain;
import java.util.EnumSet;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * One table's figures, as the page shows them.
 *
 * @param lead the total of the first measure that moved; absent if none moved
 * @param listing absent if no partition was compared, or too many to list
 */
record TableSection(
    String name,
    String upstream,
    String description,
    String outcomes,
    String range,
    String remark,
    @Nullable Line lead,
    List<Line> totals,
    @Nullable Chart chart,
    List<Chart> otherCharts,
    List<SegmentBars> segments,
    @Nullable Breakdown movers,
    @Nullable SampleRows sample,
    @Nullable Breakdown periods,
    List<Problem> problems,
    @Nullable Listing listing) {
  private static final int MOVERS = 5;
  private static final int MOST_PERIODS = 14;
  private static final int MOST_MEASURES = 4;
  private static final int MOST_PROBLEMS = 20;
  private static final int MOST_LISTED = 10_000;

  /** A measure's or a period's figures. The direction is a class of the style sheet. */
  record Line(
      String label, String before, String after, String change, String percent, String direction) {
    static Line of(String label, Measure measure, Impact impact, TableImpact table) {
      Movement movement = Movement.of(measure, impact);
      MeasureFormat figures = table.figures(measure);
      String direction =
          !movement.moved() ? "same" : movement.change().signum() < 0 ? "down" : "up";
      return new Line(
          label,
          figures.value(movement.before()),
          figures.value(movement.after()),
          figures.change(movement),
          movement.percent(),
          direction);
    }
  }

  record Breakdown(String title, String measure, String period, List<Line> lines) {}

  record Problem(String heading, String error) {}

  /** Every compared partition, with the measures side by side. */
  record Listing(String size, String period, List<String> measures, List<Listed> rows) {}

  record Listed(String partition, List<Line> cells) {}

  static TableSection of(
      Result result,
      TableResult table,
      List<String> upstream,
      String description,
      UnaryOperator<String> clean) {
    TableImpact impact = new TableImpact(table);
    List<Line> totals =
        impact.parts().isEmpty()
            ? List.of()
            : impact.measures().stream()
                .map(measure -> Line.of(measure.name(), measure, impact.total(), impact))
                .toList();
    List<Chart> charts = charts(table, impact);
    List<Problem> problems =
        FailureGroup.in(table).stream()
            .limit(MOST_PROBLEMS)
            .map(failure -> new Problem(failure.heading(), clean.apply(failure.error())))
            .toList();
    return new TableSection(
        table.name(),
        Words.list(upstream),
        clean.apply(description),
        Headline.outcomes(table),
        range(table, impact),
        Stream.concat(Stream.of(remark(table, impact)), impact.coversMore(result).stream())
            .collect(joining(" "))
            .strip(),
        impact.moved().isEmpty()
            ? null
            : Line.of(impact.lead().name(), impact.lead(), impact.total(), impact),
        totals,
        charts.isEmpty() ? null : charts.get(0),
        charts.stream().skip(1).toList(),
        impact.segments().entrySet().stream()
            .map(column -> SegmentBars.of(column.getKey(), column.getValue(), impact, clean))
            .toList(),
        movers(table, impact),
        SampleRows.of(table.explanation().sample(), clean),
        periods(table, impact),
        problems,
        listing(table, impact));
  }

  private static String range(TableResult table, TableImpact impact) {
    Grain grain = Ranges.grainOf(table);
    return grain == Grain.NONE
        ? "The whole table"
        : Ranges.fold(
            Stream.concat(
                    impact.range().stream(),
                    table.partitions().stream()
                        .map(partition -> Ranges.partition(grain, partition.partition())))
                .distinct()
                .sorted()
                .toList(),
            partition -> Periods.name(grain, partition),
            " to ");
  }

  private static String remark(TableResult table, TableImpact impact) {
    if (impact.parts().isEmpty()) {
      return "No figures of this table were recomputed.";
    }
    if (impact.moved().isEmpty()) {
      return "No row count and no measure moved, in any " + Ranges.unitOf(table) + ".";
    }
    return impact.parts().size() > MOST_LISTED
        ? "There are too many " + table.grain() + "s to list here; diff --all lists them."
        : "";
  }

  private static List<Chart> charts(TableResult table, TableImpact impact) {
    if (impact.parts().size() < 2) {
      return List.of();
    }
    Periods periods =
        Periods.atMost(
            Chart.MOST_BARS, Ranges.grainOf(table), impact.parts(), EnumSet.allOf(Grain.class));
    return impact.moved().stream()
        .limit(MOST_MEASURES)
        .map(measure -> Chart.of(measure, impact.figures(measure), periods))
        .toList();
  }

  /** Where there are few partitions, {@link #movers} shows them all. */
  private static @Nullable Breakdown periods(TableResult table, TableImpact impact) {
    if (impact.moved().isEmpty() || impact.parts().size() <= MOVERS) {
      return null;
    }
    Periods periods =
        Periods.atMost(
            MOST_PERIODS,
            Ranges.grainOf(table),
            impact.parts(),
            EnumSet.complementOf(EnumSet.of(Grain.WEEK)));
    return breakdown("By " + periods.grain().label(), periods.grain(), periods.parts(), impact);
  }

  private static @Nullable Breakdown movers(TableResult table, TableImpact impact) {
    if (impact.moved().isEmpty() || impact.parts().size() < 2) {
      return null;
    }
    Grain grain = Ranges.grainOf(table);
    List<Part> movers =
        impact.movers(MOVERS).stream()
            .map(
                part ->
                    new Part(
                        Periods.name(grain, Ranges.partition(grain, part.label())), part.impact()))
            .toList();
    return breakdown("The " + grain.label() + "s that moved most", grain, movers, impact);
  }

  private static Breakdown breakdown(
      String title, Grain grain, List<Part> parts, TableImpact impact) {
    return new Breakdown(
        title,
        impact.lead().name(),
        StringUtils.capitalize(grain.label()),
        parts.stream()
            .map(part -> Line.of(part.label(), impact.lead(), part.impact(), impact))
            .toList());
  }

  private static @Nullable Listing listing(TableResult table, TableImpact impact) {
    if (impact.moved().isEmpty()
        || impact.parts().size() < 2
        || impact.parts().size() > MOST_LISTED) {
      return null;
    }
    List<Measure> measures = impact.moved().stream().limit(MOST_MEASURES).toList();
    List<Listed> rows =
        impact.parts().stream()
            .map(
                part ->
                    new Listed(
                        part.label(),
                        measures.stream()
                            .map(measure -> Line.of("", measure, part.impact(), impact))
                            .toList()))
            .toList();
    return new Listing(
        Words.count(rows.size(), Ranges.unitOf(table)),
        StringUtils.capitalize(table.grain()),
        measures.stream().map(Measure::name).toList(),
        rows);
  }
}
