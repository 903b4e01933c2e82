package dev.backfill.table.delta;

import com.fasterxml.jackson.databind.JsonNode;
import dev.backfill.io.FileAccess;
import dev.backfill.io.Json;
import dev.backfill.time.Sql;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A Delta table's columns and properties as its log has them. A dataset's schema leaves out
 * generation expressions and defaults.
 */
record TableDefinition(StructType columns, Map<String, String> properties) {
  static final String GENERATED = "delta.generationExpression";
  static final String INVARIANT = "delta.invariants";
  private static final String CONSTRAINT = "delta.constraints.";

  /** From the version's checksum file, or else the last commit or checkpoint that states it. */
  static TableDefinition at(SparkSession spark, CommitLog log, long version) {
    Optional<JsonNode> metadata =
        log.checksum(version)
            .map(sum -> sum.path("metadata"))
            .filter(node -> node.has("schemaString"));
    Map<Long, List<String>> checkpoints = metadata.isPresent() ? Map.of() : log.checkpoints();
    for (long earlier = version; metadata.isEmpty() && earlier >= 0; earlier--) {
      List<String> checkpoint = checkpoints.getOrDefault(earlier, List.of());
      metadata =
          log.metadataIn(earlier)
              .or(() -> checkpoint.stream().flatMap(file -> metadataIn(spark, file)).findFirst());
    }
    return of(metadata.orElseThrow());
  }

  private static Stream<JsonNode> metadataIn(SparkSession spark, String checkpointFile) {
    return spark
        .read()
        .schema("metaData STRUCT<schemaString: STRING, configuration: MAP<STRING, STRING>>")
        .format(checkpointFile.endsWith(".json") ? "json" : "parquet")
        .load(FileAccess.literal(checkpointFile))
        .where("metaData.schemaString IS NOT NULL")
        .selectExpr("to_json(metaData)")
        .collectAsList()
        .stream()
        .map(row -> Json.parse(row.getString(0)));
  }

  private static TableDefinition of(JsonNode metadata) {
    Map<String, String> properties = new TreeMap<>();
    JsonNode configuration = metadata.path("configuration");
    configuration
        .fieldNames()
        .forEachRemaining(key -> properties.put(key, configuration.get(key).asText()));
    return new TableDefinition(
        (StructType) DataType.fromJson(metadata.path("schemaString").asText()), properties);
  }

  /** The conditions of the CHECK constraints, by name. */
  Map<String, String> constraints() {
    Map<String, String> conditions = new TreeMap<>();
    properties.forEach(
        (key, value) -> {
          if (key.startsWith(CONSTRAINT)) {
            conditions.put(key.substring(CONSTRAINT.length()), value);
          }
        });
    return conditions;
  }

  /** What the constraints and generated columns ask of every row, as one SQL condition. */
  String rulesSql() {
    return Stream.concat(
            constraints().values().stream(),
            Arrays.stream(columns.fields()).flatMap(field -> generationRule(field).stream()))
        .map(rule -> "(" + rule + "\n)")
        .reduce((one, other) -> one + " AND " + other)
        .orElse("true");
  }

  static Optional<String> generationRule(StructField field) {
    return field.metadata().contains(GENERATED)
        ? Optional.of(
            "%s <=> (%s\n)"
                .formatted(Sql.name(field.name()), field.metadata().getString(GENERATED)))
        : Optional.empty();
  }
}
