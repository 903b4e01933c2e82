package dev.backfill.rows;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import dev.backfill.ledger.Digest;
import dev.backfill.time.Sql;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The SQL behind a {@link Digest}. Stored digests depend on every detail of it. */
public final class Digests {
  private Digests() {}

  /**
   * A hash over a row's named, non-null values: neither the order of columns nor a new, empty
   * column changes it.
   */
  public static Column ofRow(StructType schema) {
    return functions.xxhash64(
        Arrays.stream(schema.fields())
            .sorted(Comparator.comparing(field -> field.name().toLowerCase(Locale.ROOT)))
            .flatMap(
                field ->
                    Stream.of(
                        when(col(Sql.name(field.name())).isNotNull(), lit(label(field))),
                        value(field)))
            .toArray(Column[]::new));
  }

  /** The sum of row hashes, wide enough never to overflow. */
  public static Column sumOf(Column rowHash) {
    return functions.coalesce(functions.sum(rowHash.cast("decimal(20,0)")), lit(0));
  }

  public static Digest read(long rows, BigDecimal hashSum) {
    return new Digest(rows, hashSum.longValue());
  }

  /** Whether a sum of hashes is the digest's, modulo 2^64. */
  public static Column matches(Column hashSum, Digest digest) {
    return functions
        .pmod(hashSum, lit(BigDecimal.valueOf(2).pow(64)))
        .equalTo(lit(new BigDecimal(Long.toUnsignedString(digest.hash()))));
  }

  /** Spark hashes a decimal without its scale, so 1.00 and 10.0 would be alike. */
  private static String label(StructField field) {
    return field.name().toLowerCase(Locale.ROOT)
        + (field.dataType() instanceof DecimalType decimal ? "/" + decimal.scale() : "");
  }

  /** Spark's own hash cannot take maps, and does not see where a nested NULL stands. */
  private static Column value(StructField field) {
    Column value = col(Sql.name(field.name()));
    DataType type = field.dataType();
    if (type instanceof StructType
        || type instanceof ArrayType
        || type instanceof MapType
        || type.typeName().equals("variant")) {
      return functions.to_json(
          value,
          Map.of(
              "timeZone",
              "UTC",
              "timestampFormat",
              "yyyy-MM-dd HH:mm:ss.SSSSSS",
              "timestampNTZFormat",
              "yyyy-MM-dd HH:mm:ss.SSSSSS",
              "ignoreNullFields",
              "true"));
    }
    // As bytes, a collation cannot make different texts alike.
    return type instanceof StringType ? value.cast("binary") : value;
  }
}
