package dev.backfill.query;

import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Analyses a query over empty inputs: first the refusals, then the proof. */
final class QueryAnalyser {
  private static final Instant ANY_TIME = Instant.parse("2024-01-15T12:00:00Z");
  private static final Set<String> OWN_LEAVES =
      Set.of(
          "LocalRelation",
          "OneRowRelation",
          "Range",
          "ResolvedInlineTable",
          "CTERelationRef",
          "UnionLoopRef");

  private final SparkSession spark;
  private final Refusals refusals;
  private final EmptyInputs probes;
  private final OutputShape output;

  QueryAnalyser(
      SparkSession spark, Refusals refusals, List<InputShape> inputs, OutputShape output) {
    this.spark = spark;
    this.refusals = refusals;
    this.probes = new EmptyInputs(inputs);
    this.output = output;
  }

  /** The last two arguments are what the query knows of itself and its plan does not show. */
  Analysis inspect(Query query, Optional<Unrepeatable> inText, @Nullable String knownObstacle) {
    Dataset<Row> rows =
        query.evaluate(
            probes.frames(spark), Partition.containing(ANY_TIME, output.grain(), output.zone()));
    StructType schema = rows.schema();
    requireStorable(schema);
    inText.ifPresent(this::requireAllowed);
    try {
      CatalystNode plan = CatalystNode.analysed(rows);
      requireDeclared(plan);
      Optional<Unrepeatable> unrepeatable = inText.or(() -> Unrepeatable.inPlan(plan));
      unrepeatable.ifPresent(this::requireAllowed);
      AnalysedPlan analysed = new AnalysedPlan(plan, probes);
      TimeJoins.require(analysed, output, refusals);
      if (knownObstacle != null) {
        return new Analysis(schema, knownObstacle);
      }
      return new Analysis(
          schema,
          unrepeatable
              .map(Unrepeatable::what)
              .or(() -> SpanProof.obstacle(analysed, output))
              .orElse(null));
    } catch (LinkageError e) {
      return new Analysis(schema, "this Spark's query plans cannot be read");
    }
  }

  private void requireAllowed(Unrepeatable found) {
    if (!output.allowNondeterministic()) {
      throw refusals.unrepeatable(found);
    }
  }

  private void requireDeclared(CatalystNode plan) {
    for (CatalystNode node : plan.tree()) {
      if (node.is("View") && node.tree().stream().allMatch(part -> probes.at(part) == null)) {
        throw refusals.undeclared("the view " + node.node("desc").text("identifier"), node.line());
      } else if (node.is("ScriptTransformation")) {
        throw refusals.notAQuery("it runs a script with TRANSFORM", node.line());
      } else if (node.is("LogicalPlan")
          && node.children().isEmpty()
          && !OWN_LEAVES.contains(node.kind())) {
        throw refusals.undeclared(
            "a table or file directly ("
                + node.toString().lines().findFirst().orElse("").replaceAll("#\\d+L?", "")
                + ")",
            node.line());
      }
    }
  }

  private void requireStorable(StructType schema) {
    Map<String, DataType> types = new HashMap<>();
    for (StructField field : schema.fields()) {
      if (types.put(field.name().toLowerCase(Locale.ROOT), field.dataType()) != null) {
        throw refusals.duplicateColumn(field.name());
      }
      if (holdsVoid(field.dataType())) {
        throw refusals.untypedColumn(field.name());
      }
    }
    DataType type = types.get(output.partitionColumn().toLowerCase(Locale.ROOT));
    if (type == null) {
      throw refusals.missingColumn(output.partitionColumn(), List.of(schema.fieldNames()));
    }
    if (!TimeKeys.isTemporal(type)
        && !(type instanceof StringType)
        && !(type instanceof NumericType && output.format() != null)) {
      throw refusals.partitionType(output.partitionColumn(), type);
    }
  }

  private static boolean holdsVoid(DataType type) {
    if (type instanceof StructType struct) {
      return Arrays.stream(struct.fields()).anyMatch(field -> holdsVoid(field.dataType()));
    } else if (type instanceof MapType map) {
      return holdsVoid(map.keyType()) || holdsVoid(map.valueType());
    }
    return type instanceof ArrayType array
        ? holdsVoid(array.elementType())
        : type.equals(DataTypes.NullType);
  }
}
