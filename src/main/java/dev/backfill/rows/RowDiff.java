package dev.backfill.rows;

import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.RowChanges;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Compares two sets of rows of one layout, row by row, on the cluster. */
public final class RowDiff {
  private RowDiff() {}

  public static boolean isFloating(DataType type) {
    return type.equals(DataTypes.DoubleType) || type.equals(DataTypes.FloatType);
  }

  /** Added, removed and changed rows by partition, pairing them by key. */
  public static Map<Partition, RowChanges> byKey(
      Dataset<Row> before, Dataset<Row> after, Layout layout, List<String> key) {
    Column keyHash =
        Digests.ofRow(
            new StructType(
                key.stream()
                    .flatMap(name -> SafeCast.field(layout.schema(), name).stream())
                    .toArray(StructField[]::new)));
    BiFunction<Dataset<Row>, Boolean, Dataset<Row>> side =
        (rows, isNew) ->
            rows.select(
                layout.partitionOfRow().as("partition"),
                keyHash.as("key"),
                Digests.ofRow(layout.schema()).as("hash"),
                lit(isNew).as("fresh"));
    Dataset<Row> pairs =
        side.apply(before, false)
            .union(side.apply(after, true))
            .groupBy("partition", "key")
            .agg(
                expr("count_if(NOT fresh) AS olds"),
                expr("count_if(fresh) AS news"),
                expr("max(IF(fresh, NULL, hash)) != max(IF(fresh, hash, NULL)) AS differs"));
    Map<Partition, RowChanges> changes = new HashMap<>();
    pairs
        .groupBy("partition")
        .agg(
            expr("sum(greatest(news - olds, 0))"),
            expr("sum(greatest(olds - news, 0))"),
            expr("count_if(differs)"))
        .collectAsList()
        .forEach(
            row ->
                changes.put(
                    layout.partitionAt(row.getLong(0)),
                    new RowChanges(row.getLong(1), row.getLong(2), row.getLong(3))));
    return changes;
  }

  /**
   * The partitions whose rows differ, where top-level FLOAT and DOUBLE values may differ by a
   * relative tolerance.
   */
  public static Set<Partition> beyondTolerance(
      Dataset<Row> one, Dataset<Row> other, Layout layout, double tolerance) {
    List<String> floating =
        Arrays.stream(layout.schema().fields())
            .filter(field -> isFloating(field.dataType()))
            .map(field -> Sql.name(field.name()))
            .toList();
    Column exact =
        Digests.ofRow(
            new StructType(
                Arrays.stream(layout.schema().fields())
                    .filter(field -> !isFloating(field.dataType()))
                    .toArray(StructField[]::new)));
    UnaryOperator<Dataset<Row>> ranked =
        rows ->
            rows.select(
                    layout.partitionOfRow().as("partition"),
                    exact.as("exact"),
                    expr(
                        "CAST(array("
                            + String.join(", ", floating)
                            + ") AS ARRAY<DOUBLE>) AS floats"))
                .withColumn(
                    "rank",
                    expr("row_number() OVER (PARTITION BY partition, exact ORDER BY floats)"));
    Column differs =
        expr(
            "a IS NULL OR b IS NULL OR exists(zip_with(a, b, (x, y) -> x <=> y OR coalesce(abs(x - y) / greatest(abs(x), abs(y)) <= %sD, false)), close -> NOT close)"
                .formatted(BigDecimal.valueOf(tolerance).toPlainString()));
    return ranked
        .apply(one)
        .withColumnRenamed("floats", "a")
        .join(
            ranked.apply(other).withColumnRenamed("floats", "b"),
            new String[] {"partition", "exact", "rank"},
            "full")
        .where(differs)
        .select("partition")
        .distinct()
        .collectAsList()
        .stream()
        .map(row -> layout.partitionAt(row.getLong(0)))
        .collect(Collectors.toSet());
  }
}
