package dev.backfill.rows;

import static org.apache.spark.sql.functions.col;

import dev.backfill.time.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A column's values as people read them. */
public final class Cells {
  private Cells() {}

  public static Column text(StructField field) {
    return text(col(Sql.name(field.name())), field.dataType()).as(field.name());
  }

  public static Column text(Column value, DataType type) {
    if (type instanceof StructType || type instanceof ArrayType || type instanceof MapType) {
      return functions.to_json(value, Map.of("ignoreNullFields", "false"));
    }
    return type.equals(DataTypes.BinaryType) ? functions.hex(value) : value.cast("string");
  }

  /** Numbers and times in their own order, and all else by its text. */
  public static Column sortable(StructField field) {
    return sortable(col(Sql.name(field.name())), field.dataType());
  }

  static Column sortable(Column value, DataType type) {
    return type instanceof NumericType || SafeCast.isTemporal(type) ? value : text(value, type);
  }

  /** A row whose columns are all text. */
  public static List<@Nullable String> of(Row row) {
    List<@Nullable String> cells = new ArrayList<>();
    IntStream.range(0, row.size()).forEach(i -> cells.add(row.getString(i)));
    return cells;
  }
}
