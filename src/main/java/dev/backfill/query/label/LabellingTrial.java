package dev.backfill.query.label;

import static dev.backfill.query.catalyst.Obstacle.require;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.query.Batching;
import dev.backfill.query.InputShape;
import dev.backfill.query.Labels;
import dev.backfill.query.TimeShape;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.Obstacle;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Reach;
import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * Decides whether a query without a proof can be labelled, by trying that on empty inputs.
 *
 * @param usesTime whether the query has a time parameter
 * @param query the query on some inputs, with a stand-in for each time parameter
 */
public record LabellingTrial(
    SparkSession spark,
    List<InputShape> inputs,
    Partition partition,
    boolean usesTime,
    BiFunction<Map<String, Dataset<Row>>, Grain, Dataset<Row>> query) {
  /** Past this, the copies of a row cost more than a query for each partition does. */
  private static final int MOST_LABELS_A_ROW = 200;

  private static final Set<DataType> TIMESTAMPS =
      Set.of(DataTypes.TimestampType, DataTypes.TimestampNTZType);

  /**
   * Says whether a batch can be one labelled query.
   *
   * @param plain the query's rows for that partition
   * @param unproved what stood in the proof's way, which is named if Spark refuses the new plan
   */
  public Batching decide(Dataset<Row> plain, String unproved) {
    try {
      inputs.forEach(this::requireFewLabels);
      requireOneKindOfTimestamp(CatalystNode.analysed(plain));
      Labelling labelling = new Labelling(spark, List.of(partition, partition.next()));
      Dataset<Row> rows = labelling.rewrite(query.apply(emptyInputs(), partition.grain()));
      require(
          SafeCast.isSame(rows.drop(Layout.PARTITION).schema(), plain.schema()),
          "a parameter in a column that has no name");
      return new Batching.Labelled(labelling.needsInputRows());
    } catch (Obstacle obstacle) {
      return new Batching.PerPartition(obstacle.phrase());
    } catch (Exception | LinkageError | StackOverflowError e) {
      return new Batching.PerPartition(unproved + ", which Spark cannot label in this query");
    }
  }

  private void requireFewLabels(InputShape input) {
    TimeShape time = input.time();
    if (time != null) {
      require(
          !time.reach().before().equals(Reach.ALL) && !time.reach().after().equals(Reach.ALL),
          "the unbounded window of " + input.name());
      require(
          Partition.overlapping(time.windowOf(partition), partition.grain(), zone())
                  .limit(MOST_LABELS_A_ROW + 1)
                  .count()
              <= MOST_LABELS_A_ROW,
          "the window of %s, which is longer than %s"
              .formatted(input.name(), partition.grain().count(MOST_LABELS_A_ROW)));
    }
  }

  /**
   * Spark 4 moves such a cast from a column to a constant that it is compared with, which changes
   * the answer where clocks change. A label's parameter is no constant.
   */
  private void requireOneKindOfTimestamp(CatalystNode plan) {
    require(
        !usesTime
            || zone().getRules().isFixedOffset()
            || plan.tree().stream().noneMatch(LabellingTrial::changesKindOfTimestamp),
        "a parameter in a query that casts between TIMESTAMP and TIMESTAMP_NTZ");
  }

  private static boolean changesKindOfTimestamp(CatalystNode node) {
    CatalystNode cast = node.is("Expression") ? node.replaced() : node;
    return cast.is("Cast")
        && !cast.values("references").isEmpty()
        && TIMESTAMPS.contains(cast.type())
        && TIMESTAMPS.contains(cast.child().type())
        && !cast.type().equals(cast.child().type());
  }

  private Map<String, Dataset<Row>> emptyInputs() {
    Map<String, Dataset<Row>> frames = new HashMap<>();
    for (InputShape input : inputs) {
      Dataset<Row> rows = spark.createDataFrame(List.<Row>of(), input.schema());
      Column anyTime = lit(Instant.EPOCH);
      frames.put(
          input.key(),
          input.isAsOf()
              ? Labels.versions(
                  rows, input.schema(), anyTime, anyTime, List.of(Instant.EPOCH, Instant.EPOCH))
              : input.time() == null ? rows : Labels.withFirstLabel(rows));
    }
    return frames;
  }

  private ZoneId zone() {
    return partition.start().getZone();
  }
}
