package dev.backfill.report.html;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.ChangedRow;
import dev.backfill.api.Measure;
import dev.backfill.api.Result;
import dev.backfill.api.TableResult;
import dev.backfill.diff.BackfillDetails.TableFacts;
import dev.backfill.report.model.FailureGroup;
import dev.backfill.report.model.Figure;
import dev.backfill.report.model.Headline;
import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.TableImpact;
import dev.backfill.report.model.Words;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * One table's figures, for table.mustache, which calls its methods by name. A part that is null is
 * left off the page.
 */
final class TableSection {
  private static final int MOVERS = 5;
  private static final int MOST_PERIODS = 14;
  private static final int MOST_MEASURES = 4;
  private static final int MOST_PROBLEMS = 20;
  private static final int MOST_LISTED = 10_000;

  private final Result result;
  private final TableResult table;
  private final @Nullable TableFacts facts;
  private final UnaryOperator<String> clean;
  private final TableImpact impact;
  private final Grain grain;
  private final List<Chart> charts;

  record Breakdown(String title, String measure, String period, List<Figure> lines) {}

  record Problem(String heading, String error) {}

  /** Every compared partition, with the measures side by side. */
  record Listing(String size, String period, List<String> measures, List<Listed> rows) {}

  record Listed(String partition, List<Figure> cells) {}

  TableSection(
      Result result, TableResult table, @Nullable TableFacts facts, UnaryOperator<String> clean) {
    this.result = result;
    this.table = table;
    this.facts = facts;
    this.clean = clean;
    this.impact = new TableImpact(table);
    this.grain = impact.grain();
    this.charts = movedOverTime() ? Chart.of(impact, chartedMeasures()) : List.of();
  }

  String name() {
    return table.name();
  }

  String upstream() {
    return facts == null
        ? ""
        : Words.list(facts.upstream().stream().filter(name -> !name.equals(name())).toList());
  }

  String description() {
    return facts == null ? "" : clean.apply(requireNonNullElse(facts.description(), ""));
  }

  String outcomes() {
    return Headline.outcomes(table);
  }

  String covered() {
    return impact.scope();
  }

  String range() {
    SortedSet<Partition> all = new TreeSet<>(impact.range());
    all.addAll(Ranges.partitions(table, any -> true));
    return grain == Grain.NONE
        ? "The whole table"
        : Ranges.fold(List.copyOf(all), partition -> Periods.name(grain, partition), " to ");
  }

  String remark() {
    String remark = "";
    if (impact.parts().isEmpty()) {
      remark = "No figures of this table were recomputed.";
    } else if (impact.moved().isEmpty()) {
      remark = "No row count and no measure moved, in any " + grain.unit() + ".";
    } else if (impact.parts().size() > MOST_LISTED) {
      remark = "There are too many " + table.grain() + "s to list here; diff --all lists them.";
    }
    return (remark + " " + impact.coversMore(result).orElse("")).strip();
  }

  /** The total of the first measure that moved. */
  @Nullable Figure lead() {
    return impact.moved().isEmpty() ? null : impact.totalOf(impact.lead());
  }

  List<Figure> totals() {
    return impact.parts().isEmpty() ? List.of() : impact.totals();
  }

  @Nullable Chart chart() {
    return charts.isEmpty() ? null : charts.get(0);
  }

  List<Chart> otherCharts() {
    return charts.stream().skip(1).toList();
  }

  List<Chart.Segments> segments() {
    return impact.segments().entrySet().stream()
        .map(column -> Chart.Segments.of(column.getKey(), impact.lead(), column.getValue(), clean))
        .toList();
  }

  @Nullable SampleRows sample() {
    return SampleRows.of(table.explanation().sample(), clean);
  }

  List<Problem> problems() {
    return FailureGroup.in(table).stream()
        .limit(MOST_PROBLEMS)
        .map(failure -> new Problem(failure.heading(), clean.apply(failure.error())))
        .toList();
  }

  /** Where there are few partitions, {@link #movers} shows them all. */
  @Nullable Breakdown periods() {
    if (!movedOverTime() || impact.parts().size() <= MOVERS) {
      return null;
    }
    Periods periods =
        Periods.atMost(
            MOST_PERIODS, grain, impact.parts(), EnumSet.complementOf(EnumSet.of(Grain.WEEK)));
    List<Figure> figures = impact.figures(impact.lead(), periods.parts());
    return breakdown("By " + periods.grain().label(), periods.grain(), figures);
  }

  @Nullable Breakdown movers() {
    if (!movedOverTime()) {
      return null;
    }
    UnaryOperator<String> named = id -> Periods.name(grain, Ranges.partition(grain, id));
    List<Figure> movers = impact.movers(MOVERS).stream().map(one -> one.labelled(named)).toList();
    return breakdown("The " + grain.label() + "s that moved most", grain, movers);
  }

  private Breakdown breakdown(String title, Grain period, List<Figure> lines) {
    return new Breakdown(
        title, impact.lead().name(), StringUtils.capitalize(period.label()), lines);
  }

  @Nullable Listing listing() {
    if (!movedOverTime() || impact.parts().size() > MOST_LISTED) {
      return null;
    }
    List<Measure> measures = chartedMeasures();
    List<Listed> rows = new ArrayList<>();
    for (TableImpact.Part part : impact.parts()) {
      rows.add(
          new Listed(
              part.label(), measures.stream().map(one -> impact.figure(one, part)).toList()));
    }
    return new Listing(
        Words.count(rows.size(), grain.unit()),
        StringUtils.capitalize(table.grain()),
        measures.stream().map(Measure::name).toList(),
        rows);
  }

  private boolean movedOverTime() {
    return !impact.moved().isEmpty() && impact.parts().size() > 1;
  }

  private List<Measure> chartedMeasures() {
    return impact.moved().stream().limit(MOST_MEASURES).toList();
  }

  /** The rows that moved most, with each changed value before and after. */
  record SampleRows(List<String> columns, List<Line> lines) {
    private static final int WIDEST_CELL = 80;

    record Line(String change, List<Cell> cells) {}

    /** A value that stayed has no {@code before}, and one that is gone no {@code after}. */
    record Cell(@Nullable String before, @Nullable String after, boolean changed) {}

    static @Nullable SampleRows of(List<ChangedRow> rows, UnaryOperator<String> clean) {
      if (rows.isEmpty()) {
        return null;
      }
      Function<@Nullable String, String> text =
          value ->
              value == null
                  ? "NULL"
                  : value.isEmpty()
                      ? "\"\""
                      : StringUtils.abbreviate(clean.apply(value), WIDEST_CELL);
      ChangedRow first = rows.get(0);
      List<String> others =
          List.copyOf((first.after().isEmpty() ? first.before() : first.after()).keySet());
      List<Line> lines = new ArrayList<>();
      for (ChangedRow row : rows) {
        List<Cell> cells = new ArrayList<>();
        row.key().values().forEach(value -> cells.add(new Cell(null, text.apply(value), false)));
        for (String column : others) {
          boolean changed =
              !row.change().equals("changed")
                  || !Objects.equals(row.before().get(column), row.after().get(column));
          cells.add(
              new Cell(
                  changed && !row.before().isEmpty() ? text.apply(row.before().get(column)) : null,
                  row.after().isEmpty() ? null : text.apply(row.after().get(column)),
                  changed));
        }
        lines.add(new Line(row.change(), cells));
      }
      return new SampleRows(
          Stream.concat(first.key().keySet().stream(), others.stream()).toList(), lines);
    }
  }
}
