package dev.backfill.rows;

import dev.backfill.time.Sql;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Takes rows between the columns that a table had and those that it has, after its owner has
 * renamed or widened one, or added a field. A value that does not fit becomes NULL, so the caller
 * compares digests.
 *
 * @param byPlace a field that has no namesake pairs with the one in its place, if that has none
 *     either
 */
public record ColumnHistory(boolean byPlace) implements NestedCast {
  /** {@code kept} are columns of the rows that are passed on, unless {@code to} has their names. */
  public Dataset<Row> convert(Dataset<Row> rows, StructType to, List<String> kept) {
    return rows.selectExpr(
        Stream.concat(
                Stream.of(to.fields())
                    .map(
                        field ->
                            column(rows.schema(), to, field) + " AS " + Sql.name(field.name())),
                kept.stream().filter(name -> SafeCast.field(to, name).isEmpty()).map(Sql::name))
            .toArray(String[]::new));
  }

  /** The earlier columns, and those that were added since. */
  public StructType before(StructType earlier, StructType now) {
    StructType all = earlier.asNullable();
    for (StructField field : now.fields()) {
      all = partner(earlier, now, field).isPresent() ? all : all.add(field);
    }
    return all;
  }

  @Override
  public Optional<StructField> partner(StructType from, StructType wanted, StructField to) {
    return SafeCast.field(from, to.name())
        .or(
            () ->
                Stream.of(from.fields())
                    .skip(wanted.fieldIndex(to.name()))
                    .limit(1)
                    .filter(field -> byPlace && SafeCast.field(wanted, field.name()).isEmpty())
                    .findFirst());
  }

  @Override
  public String leaf(String value, DataType from, DataType to, String name) {
    return SafeCast.isPossible(from, to)
        ? "try_cast(%s AS %s)".formatted(value, to.sql())
        : absent(to, name);
  }
}
