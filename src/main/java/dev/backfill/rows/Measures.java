package dev.backfill.rows;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Measure;
import dev.backfill.config.TableSpec;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructField;

/** Chooses a table's measures, and refuses measures and segments that do not fit its columns. */
public final class Measures {
  private static final Pattern IDENTIFIER =
      Pattern.compile("(?i:(.*_)?(id|key|code))|.*[a-z]I[dD]");

  private Measures() {}

  /** The declared ones, or else the sum of each numeric column that is worth adding up. */
  public static List<Measure> of(TableSpec spec, Layout layout, Set<String> unsummable) {
    List<String> numeric =
        Summaries.summed(layout, layout.schema()).stream().map(StructField::name).toList();
    spec.figures()
        .segments()
        .forEach(column -> layout.requireField(column, "tables." + spec.name() + ".segments"));
    for (Measure measure : spec.figures().measures()) {
      String key = "tables.%s.measures.%s".formatted(spec.name(), measure.name());
      for (String column : measure.columns()) {
        StructField field = layout.requireField(column, key);
        if (!numeric.contains(field.name())) {
          throw BackfillException.refused(
              "Cannot use " + key + ".",
              "%s is %s, and has no sum."
                  .formatted(
                      field.name(),
                      layout.timeColumns().contains(field.name())
                          ? "the partition column"
                          : field.dataType().sql()),
              numeric.isEmpty()
                  ? "remove the measure."
                  : "build it from: " + String.join(", ", numeric) + ".");
        }
      }
    }
    return spec.figures().measures().isEmpty()
        ? byName(numeric, Stream.concat(spec.key().stream(), unsummable.stream()).toList())
        : spec.figures().measures();
  }

  /** The sums of the columns that are neither left out nor named like an identifier. */
  public static List<Measure> byName(Collection<String> numeric, List<String> leftOut) {
    return numeric.stream()
        .filter(
            column ->
                leftOut.stream().noneMatch(column::equalsIgnoreCase)
                    && !IDENTIFIER.matcher(column).matches())
        .map(Measure::sumOf)
        .toList();
  }
}
