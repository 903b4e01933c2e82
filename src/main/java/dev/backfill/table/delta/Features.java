package dev.backfill.table.delta;

import dev.backfill.api.BackfillException;
import dev.backfill.rows.Layout;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.types.StructField;

/**
 * The features and types of Delta's protocol that a backfill is known to work with. Any other is
 * refused.
 */
final class Features {
  /** With these, the log's own files tell all that has changed. */
  private static final Set<String> KNOWN =
      Set.of(
          "allowColumnDefaults",
          "appendOnly",
          "changeDataFeed",
          "checkConstraints",
          "checkpointProtection",
          "clustering",
          "columnMapping",
          "deletionVectors",
          "domainMetadata",
          "generatedColumns",
          "icebergCompatV1",
          "icebergCompatV2",
          "icebergCompatV3",
          "identityColumns",
          "inCommitTimestamp",
          "invariants",
          "materializePartitionColumns",
          "rowTracking",
          "timestampNtz",
          "typeWidening",
          "typeWidening-preview",
          "v2Checkpoint",
          "vacuumProtocolCheck",
          "variantShredding",
          "variantShredding-preview",
          "variantType",
          "variantType-preview");

  /** Such a table is reached through its catalog alone. */
  static final Set<String> OF_CATALOGS = Set.of("catalogManaged", "catalogOwned-preview");

  private static final Pattern TYPES =
      Pattern.compile(
          "boolean|byte|short|integer|long|float|double|decimal.*|string|(var)?char.*|binary|date|timestamp(_ntz)?|variant|struct|array|map");

  private Features() {}

  /** Those of a table's features that are not on the list, for the way in which it is reached. */
  static List<String> unknownIn(DeltaSnapshot table) {
    return table.metadata().features().stream()
        .filter(
            feature ->
                !KNOWN.contains(feature)
                    && !(table.route() instanceof ByName && OF_CATALOGS.contains(feature)))
        .toList();
  }

  /** Whether Iceberg's readers see it too, through metadata that only a commit by name renews. */
  static boolean isUniForm(DeltaSnapshot table) {
    return !table
        .metadata()
        .properties()
        .getOrDefault("delta.universalFormat.enabledFormats", "")
        .isBlank();
  }

  static void requireSupported(DeltaSnapshot table) {
    String problem = "Cannot write the table " + table.route() + ".";
    List<String> unknown = unknownIn(table);
    if (unknown.stream().anyMatch(feature -> feature.startsWith("redirect"))) {
      throw BackfillException.refused(
          problem,
          "it has been redirected, so its own log no longer shows its commits.",
          "name the table that it was redirected to.");
    }
    if (!unknown.isEmpty()) {
      throw BackfillException.refused(
          problem,
          "it has the table feature %s, with which backfill is not known to be exact."
              .formatted(String.join(" and ", unknown)),
          "drop the feature with ALTER TABLE ... DROP FEATURE, or backfill into a new table.");
    }
    if (Boolean.parseBoolean(table.metadata().properties().get("delta.appendOnly"))) {
      throw BackfillException.refused(
          problem,
          "it is append-only, so no partition could be replaced or undone.",
          "run ALTER TABLE ... SET TBLPROPERTIES ('delta.appendOnly' = false).");
    }
    if (isUniForm(table) && table.route().name() == null) {
      throw BackfillException.refused(
          problem,
          "it has UniForm, whose Iceberg readers see only commits that go through the catalog.",
          "give its name as table, in place of its path.");
    }
    if (table.metadata().features().contains("identityColumns")) {
      requireNoIdentity(table, problem);
    }
  }

  private static void requireNoIdentity(DeltaSnapshot table, String problem) {
    String fix = "backfill into a table whose query computes the id, as with xxhash64 of its key.";
    if (table.route() instanceof ByName) {
      throw BackfillException.refused(
          problem,
          "it may have an identity column, and its catalog does not show whether that takes given values.",
          fix);
    }
    for (StructField column : table.definition().columns().fields()) {
      String key = "delta.identity.allowExplicitInsert";
      if (column.metadata().contains(key) && !column.metadata().getBoolean(key)) {
        throw BackfillException.refused(
            problem,
            "its column %s is GENERATED ALWAYS AS IDENTITY, so a fix would give its rows new ids and an undo could not bring back the old ones."
                .formatted(column.name()),
            fix);
      }
    }
  }

  static void requireStorable(Layout layout) {
    for (StructField column : layout.schema().fields()) {
      if (column.dataType().existsRecursively(type -> !TYPES.matcher(type.typeName()).matches())) {
        throw BackfillException.refused(
            "Cannot store the column %s in %s.".formatted(column.name(), layout.table()),
            "Delta has no type for %s.".formatted(column.dataType().sql()),
            "cast it in the query: an interval to a number, or a text with a collation by COLLATE UTF8_BINARY.");
      }
    }
  }
}
