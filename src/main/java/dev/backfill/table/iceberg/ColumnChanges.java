package dev.backfill.table.iceberg;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.BackfillException;
import dev.backfill.rows.SafeCast;
import dev.backfill.table.TableShape;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SortField;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Takes an Iceberg table to the columns of a shape. A column that keeps its name and type keeps its
 * id and all else. One whose type changes is dropped and added anew, which only a rebuild may do.
 */
final class ColumnChanges {
  private final Schema stored;
  private final StructType wanted;
  private final @Nullable StructType former;
  private final boolean isRebuild;
  private final List<Types.NestedField> dropped;

  /** Refuses to drop a column that the table's layout or another branch rests on. */
  ColumnChanges(Table table, TableShape shape) {
    stored = table.schema();
    wanted = shape.layout().schema();
    former = shape.former();
    isRebuild = shape.replaces(SparkSchemaUtil.convert(stored));
    dropped = stored.columns().stream().filter(column -> !isKept(column)).toList();
    if (isRebuild) {
      dropped.forEach(column -> requireUnused(table, column));
    }
  }

  /** Whether every row must be replaced along with the columns. */
  boolean isRebuild() {
    return isRebuild;
  }

  boolean dropsAny() {
    return !dropped.isEmpty();
  }

  /** What a rebuild cannot keep, each as a part of a sentence. */
  List<String> losses() {
    return dropped.stream()
        .filter(
            column ->
                column.writeDefault() != null && SafeCast.field(wanted, column.name()).isPresent())
        .map(column -> column.name() + " loses its default, since its type changes")
        .toList();
  }

  void applyIn(Transaction transaction) {
    if (dropsAny()) {
      UpdateSchema drop = transaction.updateSchema();
      dropped.forEach(column -> drop.deleteColumn(column.name()));
      drop.commit();
    }
    Types.StructType kept = transaction.table().schema().asStruct();
    List<Types.NestedField> columns =
        SparkSchemaUtil.convert(requireNonNullElse(former, wanted)).columns();
    if (!isRebuild && columns.size() == kept.fields().size()) {
      return;
    }
    UpdateSchema update =
        transaction.updateSchema().caseSensitive(false).allowIncompatibleChanges();
    for (Types.NestedField column : columns) {
      if (kept.caseInsensitiveField(column.name()) == null) {
        add(update, column);
      }
    }
    if (isRebuild) {
      for (int i = columns.size() - 1; i >= 0; i--) {
        update.moveFirst(columns.get(i).name());
      }
    }
    update.commit();
  }

  /** A column that changes its type keeps its comment and NOT NULL; an undo brings its own. */
  private void add(UpdateSchema update, Types.NestedField column) {
    Types.NestedField model =
        former != null
            ? column
            : requireNonNullElse(stored.asStruct().caseInsensitiveField(column.name()), column);
    if (model.isRequired()) {
      update.addRequiredColumn(null, column.name(), column.type(), model.doc());
    } else {
      update.addColumn(null, column.name(), column.type(), model.doc());
    }
  }

  private boolean isKept(Types.NestedField column) {
    return SafeCast.field(wanted, column.name())
        .filter(field -> SafeCast.isSame(field.dataType(), SparkSchemaUtil.convert(column.type())))
        .isPresent();
  }

  private static void requireUnused(Table table, Types.NestedField column) {
    if (StoredTypes.isNarrower(column)) {
      throw BackfillException.refused(
          "Cannot rebuild the Iceberg table under new columns.",
          "%s would be dropped or change its type, and an undo could not make it a %s again."
              .formatted(column.name(), column.type()),
          "keep that column as it is, or backfill into a new table.");
    }
    table
        .refs()
        .forEach(
            (name, ref) -> {
              if (ref.isBranch() && !name.equals(SnapshotRef.MAIN_BRANCH)) {
                throw BackfillException.refused(
                    "Cannot rebuild the Iceberg table under new columns.",
                    "its branch %s has the same columns, and would lose the values of %s for good."
                        .formatted(name, column.name()),
                    "drop the branch or replace it with a tag, or backfill into a new table.");
              }
            });
    Set<Integer> ids = TypeUtil.indexById(Types.StructType.of(column)).keySet();
    Map<String, Stream<Integer>> uses = new TreeMap<>();
    uses.put(
        "it is or was partitioned by",
        table.specs().values().stream()
            .flatMap(spec -> spec.fields().stream())
            .map(PartitionField::sourceId));
    uses.put("it is sorted by", table.sortOrder().fields().stream().map(SortField::sourceId));
    uses.put("its rows are identified by", table.schema().identifierFieldIds().stream());
    uses.forEach(
        (use, users) -> {
          if (users.anyMatch(ids::contains)) {
            throw BackfillException.refused(
                "Cannot rebuild the Iceberg table under new columns.",
                "%s %s, which would be dropped or change its type.".formatted(use, column.name()),
                "keep that column as it is, or backfill into a new table.");
          }
        });
  }
}
