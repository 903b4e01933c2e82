package dev.backfill.diff;

import static java.util.stream.Collectors.toSet;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Explanation;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.Overlay;
import dev.backfill.rows.Cells;
import dev.backfill.rows.SafeCast;
import dev.backfill.time.Grain;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * What {@code show} prints.
 *
 * @param result how computing went
 */
public record ShownRows(Result result, List<Table> tables) {

  /**
   * The first rows of one table, as text.
   *
   * @param numeric the columns that hold numbers
   * @param total how many rows were computed
   */
  public record Table(
      String name,
      List<String> columns,
      Set<String> numeric,
      List<List<@Nullable String>> rows,
      long total) {}

  public static ShownRows of(Result result, Map<BoundTable, Overlay> computed, int limit) {
    List<Table> tables = new ArrayList<>();
    computed.forEach(
        (table, rows) ->
            tables.add(
                first(
                    table.name(),
                    Stream.concat(
                        table.layout().timeColumns().stream(), table.spec().key().stream()),
                    rows.rows(),
                    limit,
                    result.table(table.name()).impact().after().rows())));
    return new ShownRows(result, tables);
  }

  public static ShownRows ofView(String name, Dataset<Row> rows, int limit) {
    TableResult whole =
        new TableResult(name, Grain.NONE.label(), Evaluation.SPAN, List.of(), Explanation.NONE);
    return new ShownRows(
        new Result("show", Status.PLANNED, List.of(whole), List.of()),
        List.of(first(name, Stream.empty(), rows, limit, rows.count())));
  }

  private static Table first(
      String table, Stream<String> sortedBy, Dataset<Row> rows, int limit, long total) {
    List<StructField> fields = List.of(rows.schema().fields());
    Column[] order =
        Stream.concat(
                sortedBy.flatMap(name -> SafeCast.field(rows.schema(), name).stream()),
                fields.stream())
            .map(Cells::sortable)
            .toArray(Column[]::new);
    return new Table(
        table,
        fields.stream().map(StructField::name).toList(),
        fields.stream()
            .filter(field -> field.dataType() instanceof NumericType)
            .map(StructField::name)
            .collect(toSet()),
        rows
            .orderBy(order)
            .limit(limit)
            .select(fields.stream().map(Cells::text).toArray(Column[]::new))
            .collectAsList()
            .stream()
            .map(Cells::of)
            .toList(),
        total);
  }
}
