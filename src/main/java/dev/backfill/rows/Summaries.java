package dev.backfill.rows;

import static org.apache.spark.sql.functions.col;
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
import java.util.stream.IntStream;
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
    Map<Partition, Summary> summaries = new HashMap<>();
    for (Row row : aggregate(rows, layout, rows.schema()).collectAsList()) {
      summaries.put(layout.partitionAt(row.getLong(0)), read(row, layout, rows.schema()));
    }
    return new Summaries(summaries);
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
                    .map(field -> sum(col(Sql.name(field.name())), field.dataType())))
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
    List<StructField> columns = summed(layout, schema);
    return new Summary(
        digest,
        new Totals(digest.rows(), sumsIn(row, at + 2, columns)),
        row.getLong(at + 1),
        IntStream.range(0, columns.size())
            .filter(i -> row.get(at + 2 + i) instanceof Double sum && !Double.isFinite(sum))
            .mapToObj(i -> columns.get(i).name())
            .toList());
  }

  /** The columns' sums, which stand in a row from {@code first} on. */
  static Map<String, BigDecimal> sumsIn(Row row, int first, List<StructField> columns) {
    Map<String, BigDecimal> sums = new LinkedHashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      Object sum = row.get(first + i);
      if (sum instanceof BigDecimal exact) {
        sums.put(columns.get(i).name(), exact);
      } else if (sum instanceof Double floating && Double.isFinite(floating)) {
        sums.put(columns.get(i).name(), BigDecimal.valueOf(floating));
      }
    }
    return sums;
  }

  static List<StructField> summed(Layout layout, StructType schema) {
    return Arrays.stream(schema.fields())
        .filter(
            field ->
                field.dataType() instanceof NumericType
                    && layout.timeColumns().stream().noneMatch(field.name()::equalsIgnoreCase))
        .toList();
  }

  static Column sum(Column value, DataType type) {
    return functions.try_sum(
        type instanceof DecimalType || RowDiff.isFloating(type)
            ? value
            : value.cast("decimal(20,0)"));
  }
}
