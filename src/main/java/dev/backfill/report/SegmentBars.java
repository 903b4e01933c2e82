package dev.backfill.report;

import dev.backfill.api.Measure;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/** One column's segments, each with a bar to the left or right of a shared zero. */
record SegmentBars(String column, String measure, String zero, List<Bar> bars) {
  record Bar(TableSection.Line line, String x, String width) {}

  static SegmentBars of(
      String column, List<TableImpact.Part> parts, TableImpact table, UnaryOperator<String> clean) {
    Measure lead = table.lead();
    double[] changes =
        parts.stream()
            .mapToDouble(part -> Movement.of(lead, part.impact()).change().doubleValue())
            .toArray();
    double least = Arrays.stream(changes).reduce(0, Math::min);
    double span = Math.max(Double.MIN_NORMAL, Arrays.stream(changes).reduce(0, Math::max) - least);
    DoubleFunction<String> share =
        value -> String.format(Locale.ROOT, "%.2f%%", 100 * (value / span));
    return new SegmentBars(
        column,
        lead.name(),
        share.apply(Math.abs(least)),
        IntStream.range(0, parts.size())
            .mapToObj(
                i ->
                    new Bar(
                        TableSection.Line.of(
                            StringUtils.abbreviate(clean.apply(parts.get(i).label()), 120),
                            lead,
                            parts.get(i).impact(),
                            table),
                        share.apply(Math.min(changes[i], 0) - least),
                        share.apply(Math.abs(changes[i]))))
            .toList());
  }
}
