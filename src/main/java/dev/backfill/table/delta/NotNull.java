package dev.backfill.table.delta;

import static dev.backfill.table.delta.TableDefinition.INVARIANT;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.backfill.io.Json;
import dev.backfill.time.Sql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Keeps NOT NULL through a rebuild, as column invariants. Delta makes every column nullable when it
 * overwrites a schema, and neither ALTER TABLE nor Delta Kernel can take that back. Writers enforce
 * an invariant just as they do NOT NULL.
 */
final class NotNull {
  private static final String AND = " AND ";

  private NotNull() {}

  static boolean isIn(StructType columns) {
    return Arrays.stream(columns.fields())
        .anyMatch(field -> conditions("", field).findAny().isPresent());
  }

  /** The columns as an overwrite can store them. */
  static StructType asInvariants(StructType columns) {
    return Rebuild.map(columns, NotNull::asInvariant).asNullable();
  }

  /**
   * The reverse of {@link #asInvariants}, so that a later rebuild can drop a nested field that an
   * earlier one's invariant names. An invariant that says anything else stays as it is.
   */
  static StructType fromInvariants(StructType columns) {
    return Rebuild.map(columns, NotNull::fromInvariant);
  }

  private static StructField asInvariant(StructField field) {
    List<String> conditions = new ArrayList<>(conditions("", field).toList());
    if (conditions.isEmpty()) {
      return field;
    }
    invariantOf(field).ifPresent(own -> conditions.add("(" + own + ")"));
    ObjectNode invariant = JsonNodeFactory.instance.objectNode();
    invariant.putObject("expression").put("expression", String.join(AND, conditions));
    return new StructField(
        field.name(),
        field.dataType(),
        true,
        new MetadataBuilder()
            .withMetadata(field.metadata())
            .putString(INVARIANT, invariant.toString())
            .build());
  }

  private static StructField fromInvariant(StructField field) {
    List<String> stated = List.of(invariantOf(field).orElse("").split(AND, -1));
    StructField required = requiring(stated, "", field);
    if (!conditions("", required).toList().equals(stated)) {
      return field;
    }
    return new StructField(
        field.name(),
        required.dataType(),
        required.nullable(),
        new MetadataBuilder().withMetadata(field.metadata()).remove(INVARIANT).build());
  }

  /** The field with NOT NULL wherever one of the conditions asks for it. */
  private static StructField requiring(List<String> conditions, String parent, StructField field) {
    String name = parent + Sql.name(field.name());
    return new StructField(
        field.name(),
        field.dataType() instanceof StructType nested
            ? Rebuild.map(nested, inner -> requiring(conditions, name + ".", inner))
            : field.dataType(),
        field.nullable() && !conditions.contains(name + " IS NOT NULL"),
        field.metadata());
  }

  private static Optional<String> invariantOf(StructField field) {
    return field.metadata().contains(INVARIANT)
        ? Optional.of(
            Json.parse(field.metadata().getString(INVARIANT)).at("/expression/expression").asText())
        : Optional.empty();
  }

  private static Stream<String> conditions(String parent, StructField field) {
    String name = parent + Sql.name(field.name());
    return Stream.concat(
        field.nullable() ? Stream.empty() : Stream.of(name + " IS NOT NULL"),
        field.dataType() instanceof StructType nested
            ? Arrays.stream(nested.fields()).flatMap(inner -> conditions(name + ".", inner))
            : Stream.empty());
  }
}
