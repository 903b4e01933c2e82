package dev.backfill.rows;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.types.variant.Variant;
import org.apache.spark.unsafe.types.VariantVal;
import org.jspecify.annotations.Nullable;

/**
 * The type of each value inside a VARIANT, which its JSON does not show. {@code schema_of_variant}
 * would merge those of an array's elements. Spark 3.5 has no VARIANT, and never loads this class.
 */
final class VariantTypes {
  private VariantTypes() {}

  static Column of(Column variant) {
    UDF1<@Nullable VariantVal, String> types =
        value -> {
          StringBuilder names = new StringBuilder();
          if (value != null) {
            list(new Variant(value.getValue(), value.getMetadata()), names);
          }
          return names.toString();
        };
    return functions.udf(types, DataTypes.StringType).apply(variant);
  }

  private static void list(Variant variant, StringBuilder names) {
    switch (variant.getType()) {
      case OBJECT -> {
        for (int i = 0; i < variant.objectSize(); i++) {
          list(variant.getFieldAtIndex(i).value, names);
        }
      }
      case ARRAY -> {
        for (int i = 0; i < variant.arraySize(); i++) {
          list(variant.getElementAtIndex(i), names);
        }
      }
      default -> names.append(variant.getType().name()).append(' ');
    }
  }
}
