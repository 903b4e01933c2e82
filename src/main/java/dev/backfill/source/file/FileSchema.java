package dev.backfill.source.file;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import dev.backfill.rows.NestedCast;
import dev.backfill.time.Sql;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.types.StructType;

/**
 * The columns of one file. Tasks return it, and a cluster may use Kryo, which needs Java's
 * serializer for a record.
 *
 * @param stored the types in which Spark's reader is asked for them
 * @param valueSql for each of those, the expression for the value that the writer meant
 * @param unreadable columns of a type that Spark lacks
 */
@DefaultSerializer(JavaSerializer.class)
record FileSchema(StructType stored, List<String> valueSql, List<String> unreadable)
    implements Serializable {

  static FileSchema asStored(StructType stored) {
    return new FileSchema(
        stored, Arrays.stream(stored.fieldNames()).map(Sql::name).toList(), List.of());
  }

  /**
   * @param marked differs from {@code stored} wherever a value needs the decoding
   */
  static FileSchema decoded(
      StructType stored, StructType marked, NestedCast decoding, List<String> unreadable) {
    return new FileSchema(
        stored,
        Arrays.stream(marked.fields()).map(field -> decoding.column(stored, field)).toList(),
        unreadable);
  }
}
