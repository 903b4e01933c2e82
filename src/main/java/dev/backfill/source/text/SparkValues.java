package dev.backfill.source.text;

import static org.apache.spark.sql.types.DataTypes.createStructField;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Types and values in the form that Spark takes. Times stay {@code java.time} values, which the
 * pinned session asks for.
 */
public final class SparkValues {
  private SparkValues() {}

  /**
   * The declared columns as a query sees them: every part nullable, and STRING for CHAR and
   * VARCHAR.
   */
  public static StructType asRead(StructType declared) {
    return DataTypes.createStructType(
        Arrays.stream(declared.fields())
            .map(field -> createStructField(field.name(), typeAsRead(field.dataType()), true))
            .toList());
  }

  static Row rowOf(@Nullable Object[] values) {
    for (int i = 0; i < values.length; i++) {
      values[i] = forSpark(values[i]);
    }
    return RowFactory.create(values);
  }

  private static @Nullable Object forSpark(@Nullable Object value) {
    if (value instanceof Map<?, ?> entries) {
      scala.collection.mutable.HashMap<Object, @Nullable Object> map =
          new scala.collection.mutable.HashMap<>();
      entries.forEach((key, item) -> map.update(key, forSpark(item)));
      return map;
    }
    return value instanceof List<?> items
        ? items.stream().map(SparkValues::forSpark).toArray()
        : value instanceof Object[] fields ? rowOf(fields) : value;
  }

  private static DataType typeAsRead(DataType type) {
    if (type instanceof StructType struct) {
      return asRead(struct);
    }
    if (type instanceof ArrayType array) {
      return DataTypes.createArrayType(typeAsRead(array.elementType()));
    }
    if (type instanceof MapType map) {
      return DataTypes.createMapType(typeAsRead(map.keyType()), typeAsRead(map.valueType()));
    }
    return type.typeName().contains("char") ? DataTypes.StringType : type;
  }
}
