package dev.backfill.report.html;

import dev.backfill.api.Measure;
import dev.backfill.report.model.Figure;
import dev.backfill.report.model.Movement;
import dev.backfill.report.model.TableImpact;
import dev.backfill.time.Grain;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * A measure as bars: before and after above, the change below. Places are percentages, so that the
 * drawing takes any width while its text keeps its size.
 */
record Chart(String measure, String period, Panel levels, Panel changes, List<DateLabel> dates) {
  /** Ten years of months. */
  static final int MOST_BARS = 125;

  // A few bars must not grow into slabs.
  private static final double WIDEST_BAR = 9;

  record Panel(List<Tick> ticks, List<Bar> bars) {}

  record Tick(String y, String label, boolean zero) {}

  /** The kind is a class of the style sheet. */
  record Bar(String kind, String x, String y, String width, String height, String tip) {}

  record DateLabel(String x, String anchor, String label, boolean optional) {}

  /** One column's segments, each with a bar to the left or right of a shared zero. */
  record Segments(String column, String measure, String zero, List<SegmentBar> bars) {
    static Segments of(
        String column, Measure measure, List<Figure> parts, UnaryOperator<String> clean) {
      double[] changes =
          parts.stream().mapToDouble(part -> part.movement().change().doubleValue()).toArray();
      double least = Arrays.stream(changes).reduce(0, Math::min);
      double span =
          Math.max(Double.MIN_NORMAL, Arrays.stream(changes).reduce(0, Math::max) - least);
      DoubleFunction<String> share = value -> percent(100 * (value / span));
      List<SegmentBar> bars = new ArrayList<>();
      for (int i = 0; i < changes.length; i++) {
        Figure line =
            parts.get(i).labelled(label -> StringUtils.abbreviate(clean.apply(label), 120));
        String x = share.apply(Math.min(changes[i], 0) - least);
        bars.add(new SegmentBar(line, x, share.apply(Math.abs(changes[i]))));
      }
      return new Segments(column, measure.name(), share.apply(Math.abs(least)), bars);
    }
  }

  record SegmentBar(Figure line, String x, String width) {}

  /** One for each measure, over the same periods. */
  static List<Chart> of(TableImpact table, List<Measure> measures) {
    Periods periods =
        Periods.atMost(MOST_BARS, table.grain(), table.parts(), EnumSet.allOf(Grain.class));
    return measures.stream()
        .map(measure -> of(measure, periods.grain(), table.figures(measure, periods.parts())))
        .toList();
  }

  private static Chart of(Measure measure, Grain period, List<Figure> parts) {
    List<Movement> movements = parts.stream().map(Figure::movement).toList();
    Axis levels =
        Axis.spanning(
            movements.stream()
                .flatMap(movement -> Stream.of(movement.beforeOrZero(), movement.afterOrZero()))
                .toList(),
            4);
    Axis changes = Axis.spanning(movements.stream().map(Movement::change).toList(), 2);
    double slot = 100.0 / parts.size();
    double width = Math.min(WIDEST_BAR, slot * 0.86);
    List<Bar> levelBars = new ArrayList<>();
    List<Bar> changeBars = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      Movement movement = movements.get(i);
      double middle = slot * (i + 0.5);
      String tip = parts.get(i).label() + ": " + parts.get(i).beforeAndAfter();
      levelBars.add(levels.bar("before", middle, width, movement.beforeOrZero(), tip));
      levelBars.add(levels.bar("after", middle, width * 0.55, movement.afterOrZero(), tip));
      String direction = movement.change().signum() < 0 ? "down" : "up";
      changeBars.add(changes.bar(direction, middle, width, movement.change(), tip));
    }
    return new Chart(
        measure.name(),
        period.label(),
        new Panel(levels.ticks(""), levelBars),
        new Panel(changes.ticks("+"), changeBars),
        dates(parts));
  }

  private static List<DateLabel> dates(List<Figure> parts) {
    int last = parts.size() - 1;
    boolean few = parts.size() <= 5;
    return IntStream.rangeClosed(0, 4)
        .map(step -> Math.round(step * last / 4f))
        .distinct()
        .mapToObj(
            i -> {
              String label = parts.get(i).label();
              boolean optional = i > 0 && i < last && (parts.size() > 3 || label.contains("T"));
              if (few || (i > 0 && i < last)) {
                return new DateLabel(
                    percent(100.0 * (i + 0.5) / parts.size()), "middle", label, optional);
              }
              return i == 0
                  ? new DateLabel("0", "start", label, false)
                  : new DateLabel("100%", "end", label, false);
            })
        .toList();
  }

  private static String percent(double value) {
    return String.format(Locale.ROOT, "%.2f%%", value);
  }

  /**
   * From {@code lowest} to {@code highest} steps of a round size. It always holds zero, so bars
   * compare honestly.
   */
  private record Axis(BigDecimal step, int lowest, int highest) {
    static Axis spanning(List<BigDecimal> values, int steps) {
      BigDecimal low = values.stream().reduce(BigDecimal.ZERO, BigDecimal::min);
      BigDecimal high = values.stream().reduce(BigDecimal.ZERO, BigDecimal::max);
      if (low.compareTo(high) == 0) {
        return new Axis(BigDecimal.ONE, 0, 1);
      }
      BigDecimal least =
          high.subtract(low).divide(BigDecimal.valueOf(steps), MathContext.DECIMAL64);
      BigDecimal power = BigDecimal.ONE.scaleByPowerOfTen(least.precision() - least.scale() - 1);
      BigDecimal round =
          Stream.of(1, 2, 5, 10)
              .map(factor -> power.multiply(BigDecimal.valueOf(factor)))
              .filter(size -> size.compareTo(least) >= 0)
              .findFirst()
              .orElseThrow();
      BigDecimal step =
          values.stream().allMatch(value -> value.scale() <= 0) ? round.max(BigDecimal.ONE) : round;
      return new Axis(
          step,
          low.divide(step, 0, RoundingMode.FLOOR).intValue(),
          high.divide(step, 0, RoundingMode.CEILING).intValue());
    }

    private double fromTop(double steps) {
      return 100 * (highest - steps) / (highest - lowest);
    }

    Bar bar(String kind, double middle, double width, BigDecimal value, String tip) {
      double end = fromTop(value.divide(step, MathContext.DECIMAL64).doubleValue());
      return new Bar(
          kind,
          percent(middle - width / 2),
          percent(Math.min(end, fromTop(0))),
          percent(width),
          percent(Math.abs(end - fromTop(0))),
          tip);
    }

    List<Tick> ticks(String plus) {
      return IntStream.rangeClosed(lowest, highest)
          .mapToObj(
              i ->
                  new Tick(
                      percent(fromTop(i)),
                      (i > 0 ? plus : "") + brief(step.multiply(BigDecimal.valueOf(i))),
                      i == 0))
          .toList();
    }

    /** "2.5k", "40M". */
    private static String brief(BigDecimal value) {
      List<String> suffixes = List.of("", "k", "M", "B", "T");
      int thousands =
          value.signum() == 0 ? 0 : Math.max(0, (value.precision() - value.scale() - 1) / 3);
      return thousands >= suffixes.size()
          ? value.stripTrailingZeros().toString()
          : value.movePointLeft(3 * thousands).stripTrailingZeros().toPlainString()
              + suffixes.get(thousands);
    }
  }
}
