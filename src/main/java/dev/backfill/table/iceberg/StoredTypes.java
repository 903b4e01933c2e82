package dev.backfill.table.iceberg;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.BackfillException;
import dev.backfill.time.Sql;
import java.util.Locale;
import java.util.Set;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;

/**
 * The types of Iceberg's specification that keep every value which Spark gives them. Any other is
 * refused.
 */
final class StoredTypes {
  private static final Set<String> EXACT =
      Set.of(
          "BOOLEAN",
          "INTEGER",
          "LONG",
          "FLOAT",
          "DOUBLE",
          "DECIMAL",
          "DATE",
          "TIMESTAMP",
          "STRING",
          "BINARY",
          "STRUCT",
          "LIST",
          "MAP",
          "VARIANT");

  /** Spark sees these as text or bytes of any form, so each value is checked. */
  private static final Set<String> NARROWER = Set.of("UUID", "FIXED");

  private StoredTypes() {}

  static void requireKnown(Schema stored, String table) {
    for (Types.NestedField column : stored.columns()) {
      boolean isKnown =
          isNarrower(column)
              || TypeUtil.find(new Schema(column), type -> !EXACT.contains(type.typeId().name()))
                  == null;
      if (!isKnown) {
        throw BackfillException.refused(
            "Cannot write the Iceberg table " + table + ".",
            "its column %s is of the type %s, whose values Spark might change."
                .formatted(column.name(), column.type()),
            "store it in another type, or backfill into a new table.");
      }
    }
  }

  static void requireFreeName(String column, String table) {
    if (MetadataColumns.isMetadataColumn(column.toLowerCase(Locale.ROOT))) {
      throw BackfillException.refused(
          "Cannot store the column %s in %s.".formatted(column, table),
          "Iceberg keeps that name for a column of its own.",
          "give it another name with AS in the query.");
    }
  }

  /** Whether Spark's type for it says less than Iceberg's, so that it could not be added again. */
  static boolean isNarrower(Types.NestedField column) {
    return NARROWER.contains(column.type().typeId().name());
  }

  /** The column's values, which raise an error where they would be stored as others. */
  static Column exactly(Types.NestedField column) {
    Column value = col(Sql.name(column.name()));
    if (!isNarrower(column)) {
      return value;
    }
    Column fits =
        column.type() instanceof Types.FixedType fixed
            ? functions.octet_length(value).equalTo(fixed.length())
            : value.rlike("\\A[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\\z");
    return functions
        .when(value.isNull().or(fits), value)
        .otherwise(
            functions.raise_error(
                lit(
                    "A value would change in %s, which is %s. Give a UUID in lower case with all its digits, and fixed bytes at their full length."
                        .formatted(column.name(), column.type()))));
  }
}
