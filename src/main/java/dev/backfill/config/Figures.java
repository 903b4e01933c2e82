package dev.backfill.config;

import dev.backfill.api.Measure;
import java.util.ArrayList;
import java.util.List;

/**
 * The {@code measures} and {@code segments} in which reports show a table's change.
 *
 * @param measures empty to take them from the query
 * @param segments the columns by which a change is split
 */
public record Figures(List<Measure> measures, List<String> segments) {

  static Figures in(Section table) {
    Section block = table.section("measures");
    List<Measure> measures = new ArrayList<>();
    for (String name : table.files().inWrittenOrder(block)) {
      try {
        block
            .text(name)
            .ifPresent(
                text ->
                    measures.add(
                        text.equalsIgnoreCase("sum")
                            ? Measure.sumOf(name)
                            : formula(name, text, measures)));
      } catch (IllegalArgumentException e) {
        block.problem(
            name,
            "must be sum, or arithmetic over the sums of columns, as in \"total_revenue / order_count\", but "
                + e.getMessage());
      }
    }
    return new Figures(List.copyOf(measures), table.names("segments"));
  }

  private static Measure formula(String name, String text, List<Measure> earlier) {
    if (text.matches("(?i)avg|average|mean|min|max|count")) {
      throw new IllegalArgumentException(text + " cannot be worked out from sums");
    }
    return new Measure(name, text).after(earlier);
  }
}
