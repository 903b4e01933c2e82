package dev.backfill.rows;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A table's rows before and after a change, in one dataset with all the columns of both.
 *
 * @param rows with {@link #FRESH} besides, which is true for those after
 * @param layout of the columns without that
 */
public record RowPair(Dataset<Row> rows, Layout layout) {
  static final String FRESH = "_backfill_fresh";

  /** Some rows of one side, in the columns that they were stored in. */
  public record Piece(Dataset<Row> rows, boolean isFresh) {}

  /**
   * {@code layoutOf} tells how rows of a schema fall into partitions. There is at least one piece.
   */
  public static RowPair of(List<Piece> pieces, Function<StructType, Layout> layoutOf) {
    List<Piece> freshFirst =
        pieces.stream().sorted(Comparator.comparing(piece -> !piece.isFresh())).toList();
    Layout first = layoutOf.apply(freshFirst.get(0).rows().schema());
    Map<String, StructField> columns = new LinkedHashMap<>();
    freshFirst.stream()
        .flatMap(piece -> Stream.of(piece.rows().schema().fields()))
        .forEach(
            field ->
                columns.merge(
                    field.name().toLowerCase(Locale.ROOT),
                    field,
                    (kept, other) ->
                        first.timeColumns().contains(kept.name()) ? kept : shared(kept, other)));
    Layout layout = layoutOf.apply(new StructType(columns.values().toArray(StructField[]::new)));
    return new RowPair(
        freshFirst.stream()
            .map(
                piece ->
                    layout
                        .conform(asText(piece.rows(), layout))
                        .withColumn(FRESH, lit(piece.isFresh())))
            .reduce(Dataset::union)
            .orElseThrow(),
        layout);
  }

  /** For a column whose type a rebuild changed: a type that holds both. */
  private static StructField shared(StructField one, StructField other) {
    if (SafeCast.isSame(one.dataType(), other.dataType())) {
      return one;
    }
    List<DataType> types = List.of(one.dataType(), other.dataType());
    int scale =
        types.stream()
            .mapToInt(type -> type instanceof DecimalType decimal ? decimal.scale() : 0)
            .max()
            .orElse(0);
    return DataTypes.createStructField(
        one.name(),
        !types.stream().allMatch(NumericType.class::isInstance)
            ? DataTypes.StringType
            : types.stream().anyMatch(RowDiff::isFloating)
                ? DataTypes.DoubleType
                : DataTypes.createDecimalType(38, scale),
        true);
  }

  private static Dataset<Row> asText(Dataset<Row> rows, Layout layout) {
    return rows.select(
        Stream.of(rows.schema().fields())
            .map(
                field -> {
                  DataType wanted =
                      SafeCast.field(layout.schema(), field.name()).orElseThrow().dataType();
                  Column value = col(Sql.name(field.name()));
                  return layout.timeColumns().contains(field.name())
                          || SafeCast.isSame(field.dataType(), wanted)
                      ? value
                      : wanted instanceof StringType
                          ? Cells.text(field)
                          : value.cast(wanted).as(field.name());
                })
            .toArray(Column[]::new));
  }

  public Dataset<Row> side(boolean fresh) {
    return rows.where(col(FRESH).equalTo(fresh)).drop(FRESH);
  }

  public RowPair cut(Collection<Partition> partitions) {
    return new RowPair(layout.cut(rows, partitions), layout);
  }
}
