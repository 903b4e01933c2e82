package dev.backfill.source.text;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.types.DataTypes.createStructField;

import dev.backfill.time.Sql;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Values in the form in which Spark takes them from a task. Dates and timestamps travel as ISO text
 * and are cast back, because the Java class that Spark accepts for them depends on a session
 * setting.
 */
public final class SparkValues {
  private SparkValues() {}

  /** The columns that a query sees, of those that are declared. */
  public static StructType asRead(StructType declared) {
    return (StructType) mapped(declared, false);
  }

  static StructType schemaFor(StructType wanted) {
    return (StructType) mapped(wanted, true);
  }

  static Column[] restoring(StructType wanted) {
    return Arrays.stream(wanted.fields())
        .map(
            field ->
                col(Sql.name(field.name())).cast(mapped(field.dataType(), false)).as(field.name()))
        .toArray(Column[]::new);
  }

  static Row rowOf(@Nullable Object[] values) {
    for (int i = 0; i < values.length; i++) {
      values[i] = carried(values[i]);
    }
    return RowFactory.create(values);
  }

  private static @Nullable Object carried(@Nullable Object value) {
    if (value instanceof Instant || value instanceof LocalDate) {
      return value.toString();
    }
    if (value instanceof Map<?, ?> entries) {
      scala.collection.mutable.HashMap<Object, @Nullable Object> map =
          new scala.collection.mutable.HashMap<>();
      entries.forEach((key, item) -> map.update(key, carried(item)));
      return map;
    }
    return value instanceof List<?> items
        ? items.stream().map(SparkValues::carried).toArray()
        : value instanceof Object[] fields ? rowOf(fields) : value;
  }

  /** The type with every part nullable, and plain STRING for CHAR and VARCHAR. */
  private static DataType mapped(DataType type, boolean timesAsText) {
    if (type instanceof StructType struct) {
      return DataTypes.createStructType(
          Arrays.stream(struct.fields())
              .map(
                  field ->
                      createStructField(field.name(), mapped(field.dataType(), timesAsText), true))
              .toList());
    }
    if (type instanceof ArrayType array) {
      return DataTypes.createArrayType(mapped(array.elementType(), timesAsText));
    }
    if (type instanceof MapType map) {
      return DataTypes.createMapType(
          mapped(map.keyType(), false), mapped(map.valueType(), timesAsText));
    }
    boolean isTime = type.equals(DataTypes.DateType) || type.equals(DataTypes.TimestampType);
    return (isTime && timesAsText) || type.typeName().contains("char")
        ? DataTypes.StringType
        : type;
  }
}
