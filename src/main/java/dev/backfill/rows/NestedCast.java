package dev.backfill.rows;

import static java.util.stream.Collectors.joining;

import dev.backfill.time.Sql;
import java.util.Arrays;
import java.util.Optional;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Writes the SQL that converts a value to another type at any depth. A struct's fields are paired
 * by name, where Spark's cast would go by position.
 */
public interface NestedCast {
  /**
   * Converts a value that has no parts to pair.
   *
   * @param name the column, with a struct's fields after dots
   */
  String leaf(String value, DataType from, DataType to, String name);

  /** Stands in for a column or field that is not there. */
  default String absent(DataType type, String name) {
    return "CAST(NULL AS " + type.sql() + ")";
  }

  /** The field from which one of the wanted fields takes its values. */
  default Optional<StructField> partner(StructType from, StructType wanted, StructField to) {
    return SafeCast.field(from, to.name());
  }

  default String column(StructType from, StructField to) {
    return column(from, new StructType().add(to), to);
  }

  default String column(StructType from, StructType wanted, StructField to) {
    return field("", from, wanted, to, to.name());
  }

  private String field(
      String prefix, StructType from, StructType wanted, StructField to, String name) {
    return partner(from, wanted, to)
        .map(
            given ->
                convert(prefix + Sql.name(given.name()), given.dataType(), to.dataType(), name))
        .orElseGet(() -> absent(to.dataType(), name));
  }

  private String convert(String value, DataType from, DataType to, String name) {
    if (SafeCast.isSame(from, to)) {
      return value;
    }
    if (from instanceof StructType given && to instanceof StructType wanted) {
      return Arrays.stream(wanted.fields())
          .map(
              part ->
                  Sql.text(part.name())
                      + ", "
                      + field(value + ".", given, wanted, part, name + "." + part.name()))
          .collect(joining(", ", "if(" + value + " IS NULL, NULL, named_struct(", "))"));
    }
    if (from instanceof ArrayType given && to instanceof ArrayType wanted) {
      return "transform(%s, _item -> %s)"
          .formatted(value, convert("_item", given.elementType(), wanted.elementType(), name));
    }
    if (from instanceof MapType given && to instanceof MapType wanted) {
      return "transform_values(transform_keys(%s, (_key, _item) -> %s), (_key, _item) -> %s)"
          .formatted(
              value,
              convert("_key", given.keyType(), wanted.keyType(), name),
              convert("_item", given.valueType(), wanted.valueType(), name));
    }
    return leaf(value, from, to, name);
  }
}
