package dev.backfill.rows;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import dev.backfill.time.Sql;
import dev.backfill.time.TimeColumn;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Casts that raise an error rather than change a value. */
public final class SafeCast {
  private static final Set<String> TEMPORAL = Set.of("date", "timestamp", "timestamp_ntz");

  private SafeCast() {}

  public static Optional<StructField> field(StructType schema, String name) {
    return Arrays.stream(schema.fields())
        .filter(field -> field.name().equalsIgnoreCase(name))
        .findFirst();
  }

  /** Nested types must be the same: Spark would cast a struct's fields by position. */
  public static boolean isPossible(DataType from, DataType to) {
    return isSame(from, to)
        || from.equals(DataTypes.NullType)
        || (isScalar(from)
            && isScalar(to)
            && (from instanceof StringType
                || to instanceof StringType
                || (from instanceof NumericType && to instanceof NumericType)
                || (isTemporal(from) && isTemporal(to))));
  }

  public static boolean isSame(DataType one, DataType other) {
    return one.catalogString().equalsIgnoreCase(other.catalogString());
  }

  public static boolean isTemporal(DataType type) {
    return TEMPORAL.contains(type.typeName());
  }

  /**
   * A column in another type, under the wanted name.
   *
   * @param owner names the table or source in an error
   */
  public static Column of(StructField given, StructField wanted, String owner) {
    String value = Sql.name(given.name());
    if (isSame(given.dataType(), wanted.dataType())) {
      return col(value).as(wanted.name());
    }
    if (given.dataType().equals(DataTypes.NullType)) {
      return lit(null).cast(wanted.dataType()).as(wanted.name());
    }
    String cast = "try_cast(%s AS %s)".formatted(value, wanted.dataType().sql());
    return checked(
        given,
        cast,
        "try_cast(%s AS %s) = %s".formatted(cast, given.dataType().sql(), value),
        wanted,
        owner);
  }

  /** A date or timestamp as the text or integer of a formatted time column. */
  public static Column formatted(
      StructField given, StructField wanted, TimeColumn time, String owner) {
    String instant = "CAST(" + Sql.name(given.name()) + " AS TIMESTAMP)";
    String value = "CAST(%s AS %s)".formatted(time.valueSql(instant), wanted.dataType().sql());
    return checked(
        given,
        value,
        "to_timestamp(CAST(%s AS STRING), %s) = %s"
            .formatted(value, Sql.text(requireNonNull(time.format()).pattern()), instant),
        wanted,
        owner);
  }

  private static Column checked(
      StructField given, String castSql, String losslessSql, StructField wanted, String owner) {
    Column value = col(Sql.name(given.name()));
    Column message =
        functions.concat(
            lit("The value "),
            value.cast("string"),
            lit(
                " would change in %s.%s, which is %s. Round or cast it yourself, or widen the column."
                    .formatted(owner, wanted.name(), wanted.dataType().sql())));
    return when(value.isNull().or(expr(losslessSql)), expr(castSql))
        .otherwise(functions.raise_error(message))
        .as(wanted.name());
  }

  private static boolean isScalar(DataType type) {
    return type instanceof NumericType
        || type instanceof StringType
        || isTemporal(type)
        || type.equals(DataTypes.BooleanType);
  }
}
