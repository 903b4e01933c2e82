package dev.backfill.table;

import dev.backfill.api.BackfillException;
import dev.backfill.config.SchemaChanges;
import dev.backfill.config.TableSpec;
import dev.backfill.io.Errors;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.rows.TimeColumns;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.TimeFormat;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a table will have once its query is written to it.
 *
 * @param rebuildCause how the stored columns differ, where they are replaced along with all rows
 * @param former the saved columns that an undo brings back, with their comments and constraints
 */
public record TableShape(
    Layout layout, @Nullable String rebuildCause, @Nullable StructType former) {
  private static final Pattern UNSTORABLE_NAME = Pattern.compile("[ ,;{}()\\n\\t=]");

  public TableShape(Layout layout, @Nullable String rebuildCause) {
    this(layout, rebuildCause, null);
  }

  /**
   * The shape that takes a rebuild back, from what {@link Snapshot#schemaToSave} gave before it.
   */
  public static TableShape restoring(TableSpec spec, ZoneId zone, StructType saved) {
    return new TableShape(layoutOf(spec, zone, saved), "undo", saved);
  }

  /** Refuses a query whose columns the table cannot take, unless the table may be rebuilt. */
  public static TableShape of(
      TableSpec spec,
      ZoneId zone,
      StructType query,
      @Nullable StructType stored,
      boolean mayRebuild) {
    if (stored == null) {
      return new TableShape(fresh(spec, zone, query, new StructType()), null);
    }
    StructType kept = stored.asNullable();
    if (spec.schemaChanges() == SchemaChanges.ADD_COLUMNS) {
      for (StructField field : query.asNullable().fields()) {
        kept =
            SafeCast.field(kept, field.name()).isPresent()
                ? kept
                : kept.add(storable(spec, field, stored));
      }
    }
    Layout layout = layoutOf(spec, zone, kept);
    Optional<String> misfit = misfit(layout, query);
    if (mayRebuild) {
      Optional<String> cause =
          misfit.or(
              () ->
                  declared(spec)
                      .filter(declared -> !SafeCast.isSame(declared, stored))
                      .map(declared -> "its schema in the pipeline file is not the stored one"));
      if (cause.isPresent()) {
        return new TableShape(fresh(spec, zone, query, stored), cause.get());
      }
    }
    if (misfit.isPresent()) {
      throw BackfillException.refused(
          "Cannot write the query's rows to " + spec.name() + ".",
          misfit.get() + ".",
          "make the query match the table; or set schema-changes = add-columns to add a column; or rebuild the table under the query's columns with --full alone.");
    }
    return new TableShape(layout, null);
  }

  /** How rows of a given schema fall into the table's partitions. */
  public static Layout layoutOf(TableSpec spec, ZoneId zone, StructType schema) {
    if (spec.isWhole()) {
      return new Layout(spec.name(), schema.asNullable(), null, spec.grain(), zone);
    }
    boolean isText =
        SafeCast.field(schema, spec.partitionColumn())
            .filter(field -> field.dataType() instanceof StringType)
            .isPresent();
    String format =
        spec.partitionFormat() == null && isText
            ? TimeFormat.ISO_DATE.pattern()
            : spec.partitionFormat();
    TimeColumn time =
        TimeColumns.in(
            schema,
            List.of(spec.partitionColumn()),
            format,
            zone,
            "tables." + spec.name(),
            "partition-format");
    if (!time.resolution().nestsIn(spec.grain())) {
      throw BackfillException.refused(
          "Cannot partition %s by the %s.".formatted(spec.name(), spec.grain().label()),
          "%s tells only the %s.".formatted(spec.partitionColumn(), time.resolution().label()),
          "use a TIMESTAMP for hours and a DATE otherwise, or a finer partition-format.");
    }
    return new Layout(spec.name(), schema.asNullable(), time, spec.grain(), zone);
  }

  public static Optional<StructType> declared(TableSpec spec) {
    String ddl = spec.schema();
    try {
      return ddl == null ? Optional.empty() : Optional.of(StructType.fromDDL(ddl));
    } catch (Exception e) {
      throw BackfillException.refused(
          "Cannot read tables." + spec.name() + ".schema.",
          Errors.describe(e),
          "write it as \"day DATE, total DECIMAL(12,2)\".",
          e);
    }
  }

  /** Whether Delta takes a name among these columns only in a table that maps its columns. */
  public static boolean needsMapping(StructType columns) {
    return columns.existsRecursively(
        type ->
            type instanceof StructType struct
                && Arrays.stream(struct.fieldNames()).anyMatch(UNSTORABLE_NAME.asPredicate()));
  }

  /** Whether the stored table is still to be rebuilt. */
  public boolean replaces(StructType stored) {
    return rebuildCause != null && !SafeCast.isSame(stored, layout.schema());
  }

  private static Layout fresh(TableSpec spec, ZoneId zone, StructType query, StructType stored) {
    StructField[] fields =
        Arrays.stream(query.fields())
            .map(
                field -> {
                  boolean printed =
                      spec.partitionFormat() != null
                          && field.name().equalsIgnoreCase(spec.partitionColumn())
                          && SafeCast.isTemporal(field.dataType());
                  return printed
                      ? DataTypes.createStructField(field.name(), DataTypes.StringType, true)
                      : field;
                })
            .toArray(StructField[]::new);
    StructType schema = declared(spec).orElse(new StructType(fields));
    Layout layout =
        layoutOf(
            spec,
            zone,
            new StructType(
                Arrays.stream(schema.fields())
                    .map(field -> storable(spec, field, stored))
                    .toArray(StructField[]::new)));
    misfit(layout, query)
        .ifPresent(
            cause -> {
              throw BackfillException.refused(
                  "Cannot write the query's rows to " + spec.name() + ".",
                  cause + ".",
                  "make the query and tables." + spec.name() + ".schema agree.");
            });
    return layout;
  }

  /** Without the metadata that it brings along from its source. */
  private static StructField storable(TableSpec spec, StructField field, StructType stored) {
    if (UNSTORABLE_NAME.matcher(field.name()).find() && !needsMapping(stored)) {
      throw BackfillException.refused(
          "Cannot add the column '%s' to %s.".formatted(field.name(), spec.name()),
          "Delta takes no spaces, commas, brackets or = in a name.",
          "name it with AS in the query.");
    }
    return DataTypes.createStructField(field.name(), field.dataType(), true);
  }

  private static Optional<String> misfit(Layout layout, StructType query) {
    List<String> faults = new ArrayList<>();
    for (StructField given : query.fields()) {
      Optional<StructField> wanted = SafeCast.field(layout.schema(), given.name());
      if (wanted.isEmpty()) {
        faults.add("the query has a column %s that the table lacks".formatted(given.name()));
      } else if (!layout.accepts(given, wanted.get())) {
        faults.add(
            "%s is %s in the query and %s in the table"
                .formatted(given.name(), given.dataType().sql(), wanted.get().dataType().sql()));
      }
    }
    Arrays.stream(layout.schema().fieldNames())
        .filter(name -> SafeCast.field(query, name).isEmpty())
        .forEach(
            name -> faults.add("the table has a column %s that the query lacks".formatted(name)));
    return faults.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", faults));
  }
}
