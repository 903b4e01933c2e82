package dev.backfill.source.file;

import static org.apache.spark.sql.functions.expr;

import dev.backfill.rows.NestedCast;
import dev.backfill.rows.SafeCast;
import dev.backfill.time.Sql;
import java.util.Arrays;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Brings one file's columns to the source's types. What does not fit raises an error when it is
 * used, so it stops only the partitions and queries that need it.
 *
 * @param file names the file in an error
 */
record FileCast(String source, String file, Dataset<Row> rows, Predicate<String> isOptional)
    implements NestedCast {

  static boolean isPossible(DataType from, DataType to) {
    return SafeCast.isPossible(from, to)
        || (from.equals(DataTypes.BinaryType) && to.equals(DataTypes.StringType));
  }

  Dataset<Row> to(StructType schema) {
    return rows.select(
        Arrays.stream(schema.fields())
            .map(field -> expr(column(rows.schema(), field)).as(field.name()))
            .toArray(Column[]::new));
  }

  @Override
  public String leaf(String value, DataType from, DataType to, String name) {
    String cast = "try_cast(%s AS %s)".formatted(value, to.sql());
    if (from.equals(DataTypes.NullType)
        || (from.equals(DataTypes.TimestampNTZType) && to.equals(DataTypes.TimestampType))) {
      return "CAST(%s AS %s)".formatted(value, to.sql());
    }
    String fix = "Give it a type that fits every file in sources." + source + ".schema.";
    if (!isPossible(from, to)) {
      String problem = "In %s, %s is %s and not %s. ".formatted(file, name, from.sql(), to.sql());
      // A column that held only NULLs has whatever type its writer guessed.
      return "CAST(if(%s IS NULL, NULL, raise_error(%s)) AS %s)"
          .formatted(value, Sql.text(problem + fix), to.sql());
    }
    String problem =
        " of %s would change in %s.%s, which is %s. ".formatted(file, source, name, to.sql());
    return "if(%1$s IS NULL OR try_cast(%2$s AS %3$s) = %1$s, %2$s, raise_error(concat('The value ', CAST(%1$s AS STRING), %4$s)))"
        .formatted(value, cast, from.sql(), Sql.text(problem + fix));
  }

  @Override
  public String absent(DataType type, String name) {
    if (isOptional.test(name)) {
      return NestedCast.super.absent(type, name);
    }
    String message =
        "There is no column %1$s in %2$s, whose columns are %3$s. Correct the file or sources.%4$s.schema or, to read it as NULL, set sources.%4$s.options.optionalColumns = \"%1$s\"."
            .formatted(
                name, file, StringUtils.abbreviate(String.join(", ", rows.columns()), 300), source);
    return "CAST(raise_error(%s) AS %s)".formatted(Sql.text(message), type.sql());
  }
}
