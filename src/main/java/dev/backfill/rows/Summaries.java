package dev.backfill.rows;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import dev.backfill.api.Totals;
import dev.backfill.ledger.Digest;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Summaries of many partitions by one aggregation. Only one row a partition reaches the driver. */
public final class Summaries {
  private final Map<Partition, Summary> byPartition;

  public Summaries(Map<Partition, Summary> byPartition) {
    this.byPartition = byPartition;
  }

  public static Summaries of(Dataset<Row> rows, Layout layout) {
    return of(rows, layout, rows.schema());
  }

  /** Of some of the rows' columns. */
  public static Summaries of(Dataset<Row> rows, Layout layout, StructType columns) {
    Map<Partition, Summary> summaries = new HashMap<>();
    for (Row row : aggregate(rows, layout, columns).collectAsList()) {
      summaries.put(layout.partitionAt(row.getLong(0)), read(row, layout, columns));
    }
    return new Summaries(summaries);
  }

  public Set<Partition> partitions() {
    return byPartition.keySet();
  }

  public Summary of(Partition partition) {
    return byPartition.getOrDefault(partition, Summary.EMPTY);
  }

  public Digest total(Collection<Partition> partitions) {
    return partitions.stream()
        .map(partition -> of(partition).digest())
        .reduce(Digest.EMPTY, Digest::plus);
  }

  /** Grouped by the rows' partition, then by {@code also}, whose columns come first after it. */
  public static Dataset<Row> aggregate(
      Dataset<Row> rows, Layout layout, StructType schema, Column... also) {
    Column[] rest =
        Stream.concat(
                Stream.of(
                    functions.count(when(functions.not(layout.carriesStart()), 1)).as("off_start")),
                summed(layout, schema).stream()
                    .flatMap(field -> sums(col(Sql.name(field.name())), field.dataType()).stream()))
            .toArray(Column[]::new);
    return rows.groupBy(
            Stream.concat(Stream.of(layout.partitionOfRow().as("partition")), Arrays.stream(also))
                .toArray(Column[]::new))
        .agg(Digests.ofGroup(schema).as("digest"), rest);
  }

  /** Reads a row of {@link #aggregate}. */
  public static Summary read(Row row, Layout layout, StructType schema) {
    int at = row.fieldIndex("digest");
    Digest digest = Digests.read(row.getStruct(at));
    return new Summary(
        digest, totalsIn(row, digest.rows(), at + 2, summed(layout, schema)), row.getLong(at + 1));
  }

  /** Reads each column's {@link #sums}, which stand in a row from {@code first} on. */
  static Totals totalsIn(Row row, long rows, int first, List<StructField> columns) {
    Map<String, BigDecimal> sums = new LinkedHashMap<>();
    Map<String, Long> notFinite = new HashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      String name = columns.get(i).name();
      Object sum = row.get(first + 2 * i);
      long leftOut = row.getLong(first + 2 * i + 1);
      if (sum instanceof BigDecimal exact) {
        sums.put(name, exact);
      } else if (sum instanceof Double floating && Double.isFinite(floating)) {
        sums.put(name, BigDecimal.valueOf(floating));
      }
      if (leftOut > 0) {
        notFinite.put(name, leftOut);
      }
    }
    return new Totals(rows, sums, notFinite);
  }

  static List<StructField> summed(Layout layout, StructType schema) {
    return Arrays.stream(schema.fields())
        .filter(
            field ->
                field.dataType() instanceof NumericType
                    && layout.timeColumns().stream().noneMatch(field.name()::equalsIgnoreCase))
        .toList();
  }

  /** The sum of the finite values, and the number of the others. */
  static List<Column> sums(Column value, DataType type) {
    if (!RowDiff.isFloating(type)) {
      return List.of(
          functions.try_sum(type instanceof DecimalType ? value : value.cast("decimal(20,0)")),
          lit(0L));
    }
    // Spark takes NaN to be greater than infinity.
    Column isFinite = functions.abs(value).lt(Double.POSITIVE_INFINITY);
    return List.of(
        functions.sum(when(isFinite, value)), functions.count(when(functions.not(isFinite), 1)));
  }
}
