package dev.backfill.rows;

import static org.apache.spark.sql.functions.expr;

import dev.backfill.api.BackfillException;
import dev.backfill.time.Grain;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.TimeFormat;
import dev.backfill.time.Window;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Finds how a schema tells time. */
public final class TimeColumns {
  private static final Set<String> INTEGERS = Set.of("short", "integer", "long");

  private TimeColumns() {}

  /**
   * The time that the named columns tell; refuses columns that tell none.
   *
   * @param owner the section of the pipeline file, such as {@code sources.orders}
   * @param formatKey the key in it that gives the format
   */
  public static TimeColumn in(
      StructType schema,
      List<String> names,
      @Nullable String pattern,
      ZoneId zone,
      String owner,
      String formatKey) {
    String problem = "Cannot tell time by %s in %s.".formatted(String.join(", ", names), owner);
    List<StructField> fields =
        names.stream()
            .map(
                name ->
                    SafeCast.field(schema, name)
                        .orElseThrow(
                            () ->
                                BackfillException.refused(
                                    problem,
                                    "there is no column " + name + ".",
                                    "name one of: "
                                        + String.join(", ", schema.fieldNames())
                                        + ".")))
            .toList();
    List<String> columns = fields.stream().map(StructField::name).toList();
    if (fields.size() > 1) {
      if (fields.size() > 4 || !fields.stream().allMatch(field -> holdsFormat(field.dataType()))) {
        throw BackfillException.refused(
            problem,
            "several time columns are read as year, month, day and hour, each an integer or text.",
            "list them coarsest first, or name one DATE or TIMESTAMP column.");
      }
      return new TimeColumn(columns, TimeColumn.Kind.FOLDERS, null, zone);
    }
    DataType type = fields.get(0).dataType();
    if (SafeCast.isTemporal(type)) {
      return new TimeColumn(
          columns,
          type.equals(DataTypes.DateType)
              ? TimeColumn.Kind.DATE
              : type.equals(DataTypes.TimestampType)
                  ? TimeColumn.Kind.TIMESTAMP
                  : TimeColumn.Kind.LOCAL_TIMESTAMP,
          null,
          zone);
    }
    if (pattern == null || !holdsFormat(type)) {
      throw BackfillException.refused(
          problem,
          "it is " + type.sql() + ".",
          "use a DATE or TIMESTAMP column or, for text or an integer, set %s.%s, such as \"yyyyMMdd\"."
              .formatted(owner, formatKey));
    }
    TimeFormat format = new TimeFormat(pattern);
    Optional<String> flaw =
        format
            .flaw()
            .or(
                () ->
                    type instanceof StringType || pattern.matches("y[yMdDHms]+")
                        ? Optional.empty()
                        : Optional.of("an integer needs digits only, with the year first"));
    if (flaw.isPresent()) {
      throw BackfillException.refused(
          problem,
          "in the format \"%s\", %s.".formatted(pattern, flaw.get()),
          "correct %s.%s.".formatted(owner, formatKey));
    }
    return new TimeColumn(
        columns,
        type instanceof StringType ? TimeColumn.Kind.TEXT : TimeColumn.Kind.INTEGER,
        format,
        zone);
  }

  /** From the first row's hour to the last one's. */
  public static Optional<Window> extent(Dataset<Row> rows, TimeColumn time) {
    Column hour = expr(time.unitSql(Grain.HOUR));
    Row ends = rows.agg(functions.min(hour), functions.max(hour)).first();
    return ends.isNullAt(0)
        ? Optional.empty()
        : Optional.of(
            new Window(
                Instant.ofEpochSecond(ends.getLong(0)),
                Instant.ofEpochSecond(ends.getLong(1) + 1)));
  }

  private static boolean holdsFormat(DataType type) {
    return type instanceof StringType || INTEGERS.contains(type.typeName());
  }
}
