package dev.backfill.source;

import dev.backfill.rows.Digests;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * An input's columns, each as a hash of its name and type. Stored signatures depend on that hash.
 */
public record ColumnTypes(List<Long> hashes, boolean holdsVariant) {
  static ColumnTypes of(StructType schema) {
    return new ColumnTypes(
        Stream.of(schema.fields()).map(ColumnTypes::hash).toList(), Digests.holdsVariant(schema));
  }

  private static long hash(StructField field) {
    return ByteBuffer.wrap(
            DigestUtils.sha256(
                (field.name() + " " + field.dataType().catalogString()).toLowerCase(Locale.ROOT)))
        .getLong();
  }
}
