package dev.backfill.bind;

import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.BackfillException;
import dev.backfill.query.Batching;
import dev.backfill.query.InputShape;
import dev.backfill.query.OutputShape;
import dev.backfill.query.Query;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * A query whose every row is a failure.
 *
 * @param spans it is proved to judge each partition alone, however many it is given
 */
public record SqlCheck(Query query, boolean spans) {
  private static final int PARTITIONS_A_JOB = 16;

  /** Refuses SQL that is not valid for these inputs. */
  static SqlCheck analyse(
      SparkSession spark,
      Instant now,
      Query query,
      List<InputShape> inputs,
      OutputShape output,
      Layout layout) {
    Map<String, Dataset<Row>> empty = new HashMap<>();
    inputs.forEach(
        input -> empty.put(input.name(), spark.createDataFrame(List.<Row>of(), input.schema())));
    StructType schema =
        query.evaluate(empty, Partition.containing(now, output.grain(), output.zone())).schema();
    if (layout.time() == null || inputs.stream().anyMatch(InputShape::isAsOf)) {
      return new SqlCheck(query, false);
    }
    DataType partitionType =
        SafeCast.field(layout.schema(), output.partitionColumn()).orElseThrow().dataType();
    if (SafeCast.field(schema, output.partitionColumn())
        .filter(field -> SafeCast.isSame(field.dataType(), partitionType))
        .isEmpty()) {
      return new SqlCheck(query, false);
    }
    try {
      return new SqlCheck(
          query, query.analyse(inputs, output).batching().equals(new Batching.Proved(true)));
    } catch (BackfillException e) {
      // What a table may not store, such as two columns of one name, a check may return.
      return new SqlCheck(query, false);
    }
  }

  /** Its rows, each with {@link Layout#PARTITION}. */
  public Stream<Dataset<Row>> violations(
      List<Partition> partitions,
      Layout layout,
      Function<List<Partition>, Map<String, Dataset<Row>>> inputs) {
    if (spans) {
      return Stream.of(
          query
              .evaluate(inputs.apply(partitions), partitions.get(0))
              .withColumn(Layout.PARTITION, layout.partitionOfRow()));
    }
    return IntStream.iterate(0, from -> from < partitions.size(), from -> from + PARTITIONS_A_JOB)
        .mapToObj(
            from ->
                partitions.stream()
                    .skip(from)
                    .limit(PARTITIONS_A_JOB)
                    .map(
                        partition ->
                            distinctlyNamed(
                                    query.evaluate(inputs.apply(List.of(partition)), partition))
                                .withColumn(
                                    Layout.PARTITION, lit(partition.start().toEpochSecond())))
                    .reduce(Dataset::union)
                    .orElseThrow());
  }

  private static Dataset<Row> distinctlyNamed(Dataset<Row> rows) {
    Map<String, Integer> uses = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    return rows.toDF(
        Arrays.stream(rows.columns())
            .map(
                name -> uses.merge(name, 1, Integer::sum) == 1 ? name : name + "_" + uses.get(name))
            .toArray(String[]::new));
  }
}
