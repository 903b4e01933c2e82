package dev.backfill.source.file;

import dev.backfill.time.Sql;
import java.io.IOException;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.TimeZone;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;
import org.apache.orc.TypeDescription;
import org.apache.orc.impl.RecordReaderImpl;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Reads an ORC file's schema. ORC's plain timestamp is a wall-clock time, which its reader places
 * in the zone of the JVM. So this must run where the rows will be read, to undo that.
 */
final class OrcFooter {
  private static final String SPARK_TYPE = "spark.sql.catalyst.type";
  private static final String SPARK_VERSION = "org.apache.spark.version";

  private OrcFooter() {}

  /**
   * @param zone of times that have none
   */
  static FileSchema read(Path path, Configuration hadoop, ZoneId zone) throws IOException {
    try (Reader reader = OrcFile.createReader(path, OrcFile.readerOptions(hadoop))) {
      StructType stored = (StructType) typeOf(reader.getSchema(), DataTypes.TimestampType);
      StructType marked = (StructType) typeOf(reader.getSchema(), DataTypes.TimestampNTZType);
      if (stored.equals(marked)) {
        return FileSchema.asStored(stored);
      }
      ZoneId meant = zoneOfSpark(reader).orElse(zone);
      ZoneId machine = ZoneId.systemDefault();
      return meant.getRules().equals(machine.getRules())
          ? FileSchema.asStored(stored)
          : FileSchema.decoded(
              stored,
              marked,
              (time, from, to, name) ->
                  "to_utc_timestamp(from_utc_timestamp(%s, %s), %s)"
                      .formatted(time, Sql.text(machine.getId()), Sql.text(meant.getId())),
              List.of());
    }
  }

  /** Spark means instants, and stores them as the wall-clock time of its own JVM. */
  private static Optional<ZoneId> zoneOfSpark(Reader reader) throws IOException {
    if (!reader.hasMetadataValue(SPARK_VERSION) || reader.getStripes().isEmpty()) {
      return Optional.empty();
    }
    try (RecordReader rows = reader.rows(reader.options().range(0, 0))) {
      String zone =
          ((RecordReaderImpl) rows)
              .readStripeFooter(reader.getStripes().get(0))
              .getWriterTimezone();
      return Optional.of(TimeZone.getTimeZone(zone).toZoneId());
    }
  }

  private static DataType typeOf(TypeDescription type, DataType wallClock) {
    List<TypeDescription> parts = type.getChildren();
    String noted = type.getAttributeValue(SPARK_TYPE);
    return switch (type.getCategory()) {
      case STRUCT ->
          DataTypes.createStructType(
              IntStream.range(0, parts.size())
                  .mapToObj(
                      i ->
                          DataTypes.createStructField(
                              type.getFieldNames().get(i), typeOf(parts.get(i), wallClock), true))
                  .toList());
      case LIST -> DataTypes.createArrayType(typeOf(parts.get(0), wallClock));
      case MAP ->
          DataTypes.createMapType(typeOf(parts.get(0), wallClock), typeOf(parts.get(1), wallClock));
      case TIMESTAMP -> wallClock;
      case TIMESTAMP_INSTANT, UNION ->
          throw new UnsupportedOperationException(
              "Spark cannot read a file with the type " + type + ".");
      case CHAR, VARCHAR -> DataTypes.StringType;
      default -> DataType.fromDDL(noted == null ? type.toString() : noted);
    };
  }
}
