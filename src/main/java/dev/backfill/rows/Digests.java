package dev.backfill.rows;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import dev.backfill.ledger.Digest;
import dev.backfill.time.Sql;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The SQL behind a {@link Digest}. Stored digests depend on every detail of it. */
public final class Digests {
  private static final Map<String, String> JSON_OPTIONS =
      Map.of(
          "timeZone", "UTC",
          "timestampFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS",
          "timestampNTZFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS",
          "ignoreNullFields", "true");

  private Digests() {}

  /** An aggregate that gives the digest of a group's rows, for {@link #read}. */
  public static Column ofGroup(StructType schema) {
    return functions.struct(
        functions.count(lit(1)).as("rows"),
        sum(hash(schema)).as("hash"),
        detail(schema).map(Digests::sum).orElseGet(() -> lit(null)).as("detail"));
  }

  /** As {@link #ofGroup}, but it only counts, and so reads no column. */
  public static Column ofCountAlone() {
    return functions.struct(functions.count(lit(1)), lit(BigDecimal.ZERO), lit(null));
  }

  public static Digest read(Row digest) {
    return new Digest(
        digest.getLong(0),
        digest.getDecimal(1).longValue(),
        digest.isNullAt(2) ? null : digest.getDecimal(2).longValue());
  }

  /** Whether a result of {@link #ofGroup} equals a digest. */
  public static Column matches(Column found, Digest digest) {
    Long detail = digest.detail();
    return found
        .getField("rows")
        .equalTo(digest.rows())
        .and(isSum(found.getField("hash"), digest.hash()))
        .and(
            detail == null
                ? lit(true)
                : functions.coalesce(isSum(found.getField("detail"), detail), lit(true)));
  }

  /** A row's part in a digest, as the columns {@code hash} and {@code detail}. */
  public static List<Column> partsOfRow(StructType schema) {
    return List.of(
        hash(schema).as("hash"),
        detail(schema).orElseGet(() -> lit(null).cast("long")).as("detail"));
  }

  /** A number that tells one row from another. */
  public static Column ofRow(StructType schema) {
    return detail(schema)
        .map(detail -> functions.coalesce(detail, hash(schema)))
        .orElseGet(() -> hash(schema));
  }

  public static boolean holdsVariant(DataType type) {
    return holds(type, Digests::isVariant);
  }

  /**
   * A hash over a row's named, non-null values: neither the order of columns nor a new, empty
   * column changes it.
   */
  private static Column hash(StructType schema) {
    return functions.xxhash64(
        byName(schema)
            .flatMap(
                field ->
                    Stream.of(when(column(field).isNotNull(), lit(label(field))), value(field)))
            .toArray(Column[]::new));
  }

  /** NULL for a row of which {@link #hash} tells all. Empty if it does so for any row. */
  private static Optional<Column> detail(StructType schema) {
    List<Column> details = byName(schema).flatMap(field -> detail(field).stream()).toList();
    return details.isEmpty()
        ? Optional.empty()
        : Optional.of(
            when(
                functions.coalesce(details.toArray(Column[]::new)).isNotNull(),
                functions.xxhash64(
                    Stream.concat(Stream.of(hash(schema)), details.stream())
                        .toArray(Column[]::new))));
  }

  private static Optional<Column> detail(StructField field) {
    Column value = column(field);
    if (RowDiff.isFloating(field.dataType())) {
      return Optional.of(
          when(value.equalTo(0).and(value.cast("string").startsWith("-")), lit(label(field))));
    }
    return holdsVariant(field.dataType())
        ? Optional.of(when(value.isNotNull(), spelledOutJson(field)))
        : Optional.empty();
  }

  /** Spark hashes a decimal without its scale, so 1.00 and 10.0 would be alike. */
  private static String label(StructField field) {
    return field.name().toLowerCase(Locale.ROOT)
        + (field.dataType() instanceof DecimalType decimal ? "/" + decimal.scale() : "");
  }

  /** Spark's own hash cannot take maps, and does not see where a nested NULL stands. */
  private static Column value(StructField field) {
    Column value = column(field);
    DataType type = field.dataType();
    if (holds(type, Digests::hasUnprintableKeys)) {
      return when(value.isNotNull(), spelledOutJson(field));
    }
    if (isNested(type) || isVariant(type)) {
      return functions.to_json(value, JSON_OPTIONS);
    }
    // As bytes, a collation cannot make different texts alike.
    return type instanceof StringType ? value.cast("binary") : value;
  }

  private static Column spelledOutJson(StructField field) {
    return functions.to_json(
        functions.struct(spelledOut(column(field), field.dataType()).as("value")), JSON_OPTIONS);
  }

  /** With each map as its entries and each VARIANT beside its types, so that JSON loses nothing. */
  private static Column spelledOut(Column value, DataType type) {
    if (isVariant(type)) {
      return when(
          value.isNotNull(),
          functions.struct(value.as("json"), VariantTypes.of(value).as("types")));
    } else if (type instanceof ArrayType array) {
      return functions.transform(value, element -> spelledOut(element, array.elementType()));
    } else if (type instanceof MapType map) {
      return spelledOut(
          functions.map_entries(value),
          DataTypes.createArrayType(
              new StructType().add("key", map.keyType()).add("value", map.valueType())));
    } else if (type instanceof StructType struct) {
      return when(
          value.isNotNull(),
          functions.struct(
              Arrays.stream(struct.fields())
                  .map(
                      field ->
                          spelledOut(value.getField(field.name()), field.dataType())
                              .as(field.name()))
                  .toArray(Column[]::new)));
    }
    return value;
  }

  /** JSON would print such a key as its address in memory. */
  private static boolean hasUnprintableKeys(DataType type) {
    return type instanceof MapType map
        && (isNested(map.keyType()) || map.keyType().equals(DataTypes.BinaryType));
  }

  private static boolean holds(DataType type, Predicate<DataType> wanted) {
    return wanted.test(type)
        || (type instanceof ArrayType array && holds(array.elementType(), wanted))
        || (type instanceof MapType map && holds(map.valueType(), wanted))
        || (type instanceof StructType struct
            && Arrays.stream(struct.fields()).anyMatch(field -> holds(field.dataType(), wanted)));
  }

  private static boolean isNested(DataType type) {
    return type instanceof StructType || type instanceof ArrayType || type instanceof MapType;
  }

  /** By name, since Spark 3.5 has no such class. */
  private static boolean isVariant(DataType type) {
    return type.typeName().equals("variant");
  }

  private static Stream<StructField> byName(StructType schema) {
    return Arrays.stream(schema.fields())
        .sorted(Comparator.comparing(field -> field.name().toLowerCase(Locale.ROOT)));
  }

  private static Column column(StructField field) {
    return col(Sql.name(field.name()));
  }

  /** Wide enough never to overflow. */
  private static Column sum(Column rowHash) {
    return functions.coalesce(functions.sum(rowHash.cast("decimal(20,0)")), lit(0));
  }

  private static Column isSum(Column sum, long modulo2To64) {
    return functions
        .pmod(sum, lit(BigDecimal.valueOf(2).pow(64)))
        .equalTo(lit(new BigDecimal(Long.toUnsignedString(modulo2To64))));
  }
}
