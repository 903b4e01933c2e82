package dev.backfill.bind;

import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Selection;
import dev.backfill.config.TableSpec;
import dev.backfill.query.RowCondition;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;

/**
 * The part of a table that a partial backfill changes.
 *
 * @param flags as they are recorded
 * @param rows true for the rows that change
 * @param tested the columns that the condition on the rows reads
 * @param columns those that change, as the table spells them; empty for all
 */
public record Part(String flags, Column rows, List<String> tested, List<String> columns) {

  /** Refuses a part that the table does not have. */
  static Optional<Part> of(SparkSession spark, Selection selection, TableSpec spec, Layout layout) {
    String where = selection.where();
    return selection
        .partOf(spec.name())
        .map(
            flags -> {
              Column rows =
                  where == null
                      ? lit(true)
                      : RowCondition.parse(spark, spec.name(), layout.schema(), where);
              return new Part(
                  flags,
                  rows,
                  RowCondition.columnsOf(spark, layout.schema(), rows),
                  selection.columns().stream()
                      .map(name -> column(name, spec, layout))
                      .distinct()
                      .toList());
            });
  }

  private static String column(String typed, TableSpec spec, Layout layout) {
    String problem = "Cannot apply --columns to " + spec.name() + ".";
    if (spec.key().isEmpty()) {
      throw BackfillException.refused(
          problem,
          "it has no key, by which old and new rows could be paired.",
          "set tables.%s.key to the columns that tell its rows apart.".formatted(spec.name()));
    }
    List<String> changeable =
        Stream.of(layout.schema().fieldNames())
            .filter(
                name ->
                    Stream.concat(spec.key().stream(), layout.timeColumns().stream())
                        .noneMatch(name::equalsIgnoreCase))
            .toList();
    return changeable.stream()
        .filter(typed::equalsIgnoreCase)
        .findFirst()
        .orElseThrow(
            () ->
                BackfillException.refused(
                    problem,
                    SafeCast.field(layout.schema(), typed).isPresent()
                        ? typed + " is one of the columns by which rows are paired."
                        : "it has no column " + typed + ".",
                    "name some of: " + String.join(", ", changeable) + "."));
  }
}
