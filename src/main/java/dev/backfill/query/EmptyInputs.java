package dev.backfill.query;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Empty stand-ins for a query's inputs, which can be told apart in its plan. */
final class EmptyInputs {
  private static final String MARK = "backfill input ";

  private final Map<String, InputShape> shapes = new LinkedHashMap<>();

  EmptyInputs(List<InputShape> inputs) {
    inputs.forEach(input -> shapes.put(input.name().toLowerCase(Locale.ROOT), input));
  }

  Map<String, Dataset<Row>> frames(SparkSession spark) {
    Map<String, Dataset<Row>> frames = new HashMap<>();
    shapes.forEach(
        (name, shape) ->
            frames.put(
                name, spark.createDataFrame(List.<Row>of(), shape.schema()).alias(MARK + name)));
    return frames;
  }

  /** The input that this node of a plan stands for, if any. */
  @Nullable InputShape at(CatalystNode node) {
    String alias = node.is("SubqueryAlias") ? node.text("alias") : "";
    return alias.startsWith(MARK) ? shapes.get(alias.substring(MARK.length())) : null;
  }
}
