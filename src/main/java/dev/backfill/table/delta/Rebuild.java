package dev.backfill.table.delta;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.rows.SafeCast;
import dev.backfill.table.IncompleteCommit;
import dev.backfill.table.TableShape;
import dev.backfill.time.Sql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * What a table keeps when it is rewritten under other columns. Delta's overwrite keeps the table's
 * id, comment, properties and CHECK constraints. The columns' own attributes, the partitioning and
 * the clustering are carried over here.
 */
final class Rebuild {
  /** In a {@link #saved} schema, a column's place among the partition or clustering columns. */
  private static final String PARTITIONS = "backfill.partitionColumn";

  private static final String CLUSTERS = "backfill.clusteringColumn";

  private static final Map<String, String> BOUND_TO_THE_TYPE =
      new TreeMap<>(
          Map.of(
              TableDefinition.GENERATED,
              "generation expression",
              "CURRENT_DEFAULT",
              "default",
              "delta.identity.start",
              "identity",
              "__CHAR_VARCHAR_TYPE_STRING",
              "length limit"));

  private final DeltaSnapshot snapshot;
  private final ByPath files;
  private final StructType wanted;
  private final List<String> losses = new ArrayList<>();
  private final TableDefinition definition;
  private final List<String> partitioning;
  private final List<String> clustering;

  /** Refuses where a CHECK constraint stands in the way. */
  Rebuild(DeltaSnapshot snapshot, TableShape shape) {
    this.snapshot = snapshot;
    this.files = snapshot.files();
    this.wanted = shape.layout().schema();
    TableDefinition stored = snapshot.definition();
    stored.constraints().forEach(this::requireApplicable);
    StructType former = shape.former();
    StructType kept = carried(NotNull.fromInvariants(stored.columns()), wanted, "");
    StructType columns = former == null ? kept : restored(former, kept);
    this.definition =
        new TableDefinition(map(columns, this::withApplicableRule), stored.properties());
    this.partitioning =
        marked(former, PARTITIONS)
            .orElseGet(
                () ->
                    snapshot.partitionColumns().stream().allMatch(this::isWanted)
                        ? snapshot.partitionColumns()
                        : lose(
                            "partitioning by",
                            snapshot.partitionColumns(),
                            Overwrite.ownPartitioning(shape.layout())));
    List<String> clustered = snapshot.clusteringColumns();
    List<String> surviving = clustered.stream().filter(this::isWanted).toList();
    this.clustering =
        marked(former, CLUSTERS)
            .orElseGet(
                () ->
                    surviving.equals(clustered)
                        ? clustered
                        : lose("clustering by", clustered, surviving));
    if (NotNull.isIn(definition.columns())) {
      losses.add(
          "Delta cannot declare NOT NULL again after a rebuild, so it stays as a column invariant: NULLs are refused, but the schema shows the columns as nullable");
    }
  }

  /** The table's columns with all that a later rebuild needs to bring them back. */
  static StructType saved(DeltaSnapshot snapshot) {
    List<String> clustering = snapshot.clusteringColumns();
    return map(
        snapshot.definition().columns(),
        field -> {
          MetadataBuilder metadata = portable(field.metadata());
          Map.of(PARTITIONS, snapshot.partitionColumns(), CLUSTERS, clustering)
              .forEach(
                  (mark, names) -> {
                    if (names.contains(field.name())) {
                      metadata.putLong(mark, names.indexOf(field.name()));
                    }
                  });
          return new StructField(
              field.name(), field.dataType(), field.nullable(), metadata.build());
        });
  }

  /** What cannot be kept, each as a part of a sentence. */
  List<String> losses() {
    return losses;
  }

  TableDefinition definition() {
    return definition;
  }

  List<String> partitioning() {
    return partitioning;
  }

  /**
   * Declares the clustering, which the overwrite cannot change, in a commit that changes no row.
   */
  void recluster(String token) {
    try {
      if (!clustering.isEmpty() && !clustering.equals(snapshot.clusteringColumns())) {
        snapshot.sessions().tagged(token).sql(clusterSql());
      }
    } catch (Exception e) {
      throw new IncompleteCommit(
          "Its clustering could not be declared again. Compare DESCRIBE DETAIL with what it had, and run: "
              + clusterSql()
              + ".",
          e);
    }
  }

  private String clusterSql() {
    return "ALTER TABLE delta.%s CLUSTER BY (%s)"
        .formatted(
            Sql.name(files.path()), clustering.stream().map(Sql::name).collect(joining(", ")));
  }

  private StructType carried(StructType stored, StructType fresh, String parent) {
    return map(
        fresh,
        field ->
            SafeCast.field(stored, field.name())
                .map(old -> carried(old, field, parent + field.name()))
                .orElse(field));
  }

  private StructField carried(StructField old, StructField fresh, String name) {
    Metadata metadata = portable(old.metadata()).build();
    if (!SafeCast.isSame(old.dataType(), fresh.dataType())) {
      MetadataBuilder lasting = new MetadataBuilder();
      for (String key : List.of("comment", TableDefinition.INVARIANT)) {
        if (old.metadata().contains(key)) {
          lasting.putString(key, old.metadata().getString(key));
        }
      }
      metadata = lasting.build();
      BOUND_TO_THE_TYPE.forEach(
          (key, what) -> {
            if (old.metadata().contains(key)) {
              losses.add("%s loses its %s, since its type changes".formatted(name, what));
            }
          });
    }
    return new StructField(
        fresh.name(), carried(old.dataType(), fresh.dataType(), name), old.nullable(), metadata);
  }

  private DataType carried(DataType old, DataType fresh, String name) {
    if (old instanceof StructType from && fresh instanceof StructType to) {
      return carried(from, to, name + ".");
    } else if (old instanceof ArrayType from && fresh instanceof ArrayType to) {
      return DataTypes.createArrayType(carried(from.elementType(), to.elementType(), name));
    } else if (old instanceof MapType from && fresh instanceof MapType to) {
      return DataTypes.createMapType(
          carried(from.keyType(), to.keyType(), name),
          carried(from.valueType(), to.valueType(), name));
    }
    return fresh;
  }

  /**
   * The former columns. What they do not state, as in an older release's backup, stays as it is.
   */
  private static StructType restored(StructType former, StructType kept) {
    return map(
        former,
        field ->
            new StructField(
                field.name(),
                field.dataType(),
                field.nullable(),
                new MetadataBuilder()
                    .withMetadata(kept.apply(field.name()).metadata())
                    .withMetadata(field.metadata())
                    .remove(PARTITIONS)
                    .remove(CLUSTERS)
                    .build()));
  }

  private StructField withApplicableRule(StructField field) {
    if (TableDefinition.generationRule(field).filter(rule -> !isApplicable(rule)).isEmpty()) {
      return field;
    }
    losses.add(
        "%s is no longer generated, since %s does not fit the new columns"
            .formatted(field.name(), field.metadata().getString(TableDefinition.GENERATED)));
    return new StructField(
        field.name(),
        field.dataType(),
        field.nullable(),
        portable(field.metadata()).remove(TableDefinition.GENERATED).build());
  }

  private void requireApplicable(String constraint, String condition) {
    if (!isApplicable(condition)) {
      throw BackfillException.refused(
          "Cannot rebuild the table at " + files.path() + " under new columns.",
          "its constraint %s, CHECK (%s), does not fit them.".formatted(constraint, condition),
          "keep the columns that it reads, or first run ALTER TABLE ... DROP CONSTRAINT %s."
              .formatted(constraint));
    }
  }

  /** Whether a condition can be asked of the new columns. */
  private boolean isApplicable(String condition) {
    try {
      snapshot
          .sessions()
          .ofPipeline()
          .createDataFrame(List.<Row>of(), wanted)
          .where(condition)
          .schema();
      return true;
    } catch (Exception e) {
      // Scala throws AnalysisException, which is checked, without declaring it.
      return false;
    }
  }

  private boolean isWanted(String column) {
    return SafeCast.field(wanted, column).isPresent();
  }

  private List<String> lose(String what, List<String> old, List<String> instead) {
    losses.add(
        "%s %s %s"
            .formatted(
                what,
                String.join(", ", old),
                instead.isEmpty() ? "ends" : "gives way to " + String.join(", ", instead)));
    return instead;
  }

  private static Optional<List<String>> marked(@Nullable StructType former, String mark) {
    return Optional.ofNullable(former)
        .map(
            schema ->
                Arrays.stream(schema.fields())
                    .filter(field -> field.metadata().contains(mark))
                    .sorted(Comparator.comparingLong(field -> field.metadata().getLong(mark)))
                    .map(StructField::name)
                    .toList())
        .filter(names -> !names.isEmpty());
  }

  /** Without what describes the files that are being replaced. */
  private static MetadataBuilder portable(Metadata metadata) {
    return new MetadataBuilder()
        .withMetadata(metadata)
        .remove("delta.columnMapping.id")
        .remove("delta.columnMapping.physicalName")
        .remove("delta.columnMapping.nested.ids")
        .remove("delta.typeChanges");
  }

  static StructType map(StructType schema, UnaryOperator<StructField> change) {
    return new StructType(Arrays.stream(schema.fields()).map(change).toArray(StructField[]::new));
  }
}
