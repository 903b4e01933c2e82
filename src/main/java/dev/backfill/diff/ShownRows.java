package dev.backfill.diff;

import static java.util.stream.Collectors.toSet;

import dev.backfill.api.Result;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.Overlay;
import dev.backfill.rows.Cells;
import dev.backfill.rows.SafeCast;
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
                    table,
                    rows.rows(),
                    limit,
                    result.table(table.name()).impact().after().rows())));
    return new ShownRows(result, tables);
  }

  private static Table first(BoundTable table, Dataset<Row> rows, int limit, long total) {
    List<StructField> fields = List.of(table.layout().schema().fields());
    Column[] order =
        Stream.concat(
                Stream.concat(table.layout().timeColumns().stream(), table.spec().key().stream())
                    .flatMap(name -> SafeCast.field(rows.schema(), name).stream()),
                fields.stream())
            .map(Cells::sortable)
            .toArray(Column[]::new);
    return new Table(
        table.name(),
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
