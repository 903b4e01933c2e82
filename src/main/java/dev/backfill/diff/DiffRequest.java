package dev.backfill.diff;

import dev.backfill.api.BackfillException;
import dev.backfill.api.ChangedRow;
import dev.backfill.api.DiffOptions;
import dev.backfill.api.Explanation;
import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Segment;
import dev.backfill.api.TableResult;
import dev.backfill.config.TableSpec;
import dev.backfill.rows.ChangedRows;
import dev.backfill.rows.Counts;
import dev.backfill.rows.RowPair;
import dev.backfill.rows.SafeCast;
import dev.backfill.rows.Segments;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * What is asked about a change beyond its totals, and the answers that take its rows.
 *
 * @param open makes the file for {@code options.rows()}
 */
public record DiffRequest(DiffOptions options, Depth depth, Function<String, Writer> open) {
  private static final int SAMPLE_ROWS = 8;

  /** How much is looked at. */
  public enum Depth {
    /** What is on record. */
    TOTALS,
    /** Also the segments that a table declares. */
    SEGMENTS,
    /** Also the rows, paired by key. */
    DIFF,
    /** Also a sample of them. */
    REPORT
  }

  public static DiffRequest to(Depth depth) {
    return new DiffRequest(DiffOptions.DEFAULT, depth, file -> Writer.nullWriter());
  }

  public static BackfillException needsOneTable(Collection<String> tables) {
    return BackfillException.refused(
        "Cannot write the changed rows.",
        "--rows takes the rows of one table.",
        "name it with --table, one of: " + String.join(", ", tables) + ".");
  }

  public List<String> columnsFor(TableSpec spec) {
    return depth == Depth.TOTALS
        ? List.of()
        : options.by().isEmpty() ? spec.figures().segments() : options.by();
  }

  /** Whether the user named something, so that an answer is owed even where nothing moved. */
  public boolean isSpecific() {
    return options.rows() != null || !options.by().isEmpty();
  }

  /** Refuses, before any work, a column that none of the tables has. */
  public void requireAnswerable(Collection<StructType> tables) {
    Set<String> columns =
        tables.stream()
            .flatMap(schema -> Stream.of(schema.fieldNames()))
            .collect(Collectors.toCollection(LinkedHashSet::new));
    for (String column : options.by()) {
      if (columns.stream().noneMatch(column::equalsIgnoreCase)) {
        throw BackfillException.refused(
            "Cannot split the change by " + column + ".",
            "no table of this diff has that column.",
            "pass --by with one of: " + String.join(", ", columns) + ".");
      }
    }
  }

  /**
   * The table with its segments and sample. Its changed rows go to the file, if one was asked for.
   *
   * @param notes is added to
   */
  public TableResult answer(
      TableResult table, TableSpec spec, RowPair pair, boolean takesRows, List<String> notes) {
    List<Measure> measures = table.explanation().measures();
    Impact total = table.total();
    List<StructField> by = new ArrayList<>();
    for (String column : columnsFor(spec)) {
      SafeCast.field(pair.layout().schema(), column)
          .ifPresentOrElse(
              by::add,
              () ->
                  notes.add(
                      "%s has no column %s, so it is not split by that."
                          .formatted(table.name(), column)));
    }
    List<Segment> segments =
        by.isEmpty()
            ? List.of()
            : Segments.of(pair, by.stream().distinct().toList(), measures, options.top(), total);
    List<ChangedRow> sample =
        takesRows && depth == Depth.REPORT
            ? new ChangedRows(pair, spec.key())
                .sample(
                    measures.stream().flatMap(measure -> measure.columns().stream()).findFirst(),
                    SAMPLE_ROWS)
            : List.of();
    String file = options.rows();
    if (takesRows && file != null) {
      try (Writer out = open.apply(file)) {
        long count =
            new ChangedRows(pair, spec.key())
                .write(out, total.before().rows() + total.after().rows());
        notes.add(
            "Wrote %s of %s to %s.%s"
                .formatted(
                    Counts.rows(count),
                    table.name(),
                    file,
                    spec.key().isEmpty()
                        ? " It has no key to pair rows by, so a changed row is listed as removed and as added."
                        : ""));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return table.with(new Explanation(measures, table.explanation().skipped(), segments, sample));
  }
}
