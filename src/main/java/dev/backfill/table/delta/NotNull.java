package dev.backfill.table.delta;

import static dev.backfill.table.delta.TableDefinition.INVARIANT;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.backfill.io.Json;
import dev.backfill.time.Sql;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Keeps NOT NULL through a rebuild. Delta makes every column nullable when it overwrites a schema,
 * and has no command that takes this back. So the overwrite carries each NOT NULL as a column
 * invariant, which writers enforce alike, and the very next commit, written by the open protocol
 * through Delta's log store, declares it again. If that commit cannot be made, the invariant stays.
 */
final class NotNull {
  /** With these, a commit needs more than its file, or more in it than the schema. */
  private static final Pattern NEEDS_DELTAS_WRITER =
      Pattern.compile(
          "delta\\.(enableInCommitTimestamps|coordinatedCommits|universalFormat|enableIcebergCompat).*");

  private NotNull() {}

  static boolean isIn(StructType columns) {
    return Arrays.stream(columns.fields())
        .anyMatch(field -> conditions("", field).findAny().isPresent());
  }

  /** The columns as an overwrite can store them. */
  static StructType asInvariants(StructType columns) {
    return Rebuild.map(columns, NotNull::asInvariant).asNullable();
  }

  static boolean canDeclare(DeltaSnapshot snapshot) {
    return writerOf(snapshot).isPresent()
        && snapshot.definition().properties().entrySet().stream()
            .noneMatch(
                property ->
                    NEEDS_DELTAS_WRITER.matcher(property.getKey()).matches()
                        && !property.getValue().equalsIgnoreCase("false"));
  }

  /** Follows the overwrite at {@code version}, unless another writer already has. */
  static void declare(DeltaSnapshot before, StructType columns, long version, String token) {
    if (!isIn(columns) || !canDeclare(before)) {
      return;
    }
    ObjectNode metadata = (ObjectNode) before.files().history().metadataIn(version).orElseThrow();
    metadata.put("schemaString", declared(TableDefinition.of(metadata).columns(), columns).json());
    Map<String, JsonNode> actions = new LinkedHashMap<>();
    actions.put("commitInfo", LogWriter.info("CHANGE COLUMN", version, token));
    actions.put("metaData", metadata);
    try {
      writerOf(before)
          .orElseThrow()
          .commit(before.files().history().commitFile(version + 1), actions);
    } catch (IOException e) {
      // The new rows have landed, and the invariant guards them.
    }
  }

  /** {@code logged} holds what Delta has added, such as the names of mapped columns. */
  private static StructType declared(StructType logged, StructType wanted) {
    return Rebuild.map(
        logged,
        field -> {
          StructField goal = wanted.apply(field.name());
          MetadataBuilder metadata =
              new MetadataBuilder().withMetadata(field.metadata()).remove(INVARIANT);
          if (goal.metadata().contains(INVARIANT)) {
            metadata.putString(INVARIANT, goal.metadata().getString(INVARIANT));
          }
          return new StructField(
              field.name(),
              field.dataType() instanceof StructType nested
                  ? declared(nested, (StructType) goal.dataType())
                  : field.dataType(),
              goal.nullable(),
              metadata.build());
        });
  }

  private static StructField asInvariant(StructField field) {
    List<String> conditions = new ArrayList<>(conditions("", field).toList());
    if (conditions.isEmpty()) {
      return field;
    }
    if (field.metadata().contains(INVARIANT)) {
      JsonNode own = Json.parse(field.metadata().getString(INVARIANT));
      conditions.add("(" + own.at("/expression/expression").asText() + ")");
    }
    ObjectNode invariant = JsonNodeFactory.instance.objectNode();
    invariant.putObject("expression").put("expression", String.join(" AND ", conditions));
    return new StructField(
        field.name(),
        field.dataType(),
        true,
        new MetadataBuilder()
            .withMetadata(field.metadata())
            .putString(INVARIANT, invariant.toString())
            .build());
  }

  private static Stream<String> conditions(String parent, StructField field) {
    String name = parent + Sql.name(field.name());
    return Stream.concat(
        field.nullable() ? Stream.empty() : Stream.of(name + " IS NOT NULL"),
        field.dataType() instanceof StructType nested
            ? Arrays.stream(nested.fields()).flatMap(inner -> conditions(name + ".", inner))
            : Stream.empty());
  }

  private static Optional<LogWriter> writerOf(DeltaSnapshot snapshot) {
    return LogWriter.at(snapshot.sessions().ofPipeline(), snapshot.files().path());
  }
}
