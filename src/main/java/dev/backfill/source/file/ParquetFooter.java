package dev.backfill.source.file;

import dev.backfill.rows.SafeCast;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.apache.spark.sql.execution.datasources.parquet.ParquetToSparkSchemaConverter;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Reads a Parquet file's schema. Spark has no nanosecond times, so those are read as numbers. */
final class ParquetFooter {
  /** Spark's own files name types here that Parquet lacks, such as intervals. */
  private static final String SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata";

  private ParquetFooter() {}

  static FileSchema read(Path path, Configuration hadoop) throws IOException {
    FileMetaData footer;
    try (ParquetFileReader reader =
        ParquetFileReader.open(
            HadoopInputFile.fromPath(path, hadoop),
            HadoopReadOptions.builder(hadoop, path)
                .withMetadataFilter(ParquetMetadataConverter.SKIP_ROW_GROUPS)
                .build())) {
      footer = reader.getFileMetaData();
    }
    ParquetToSparkSchemaConverter converter = new ParquetToSparkSchemaConverter(new SQLConf());
    StructType noted = sparkSchemaIn(footer);
    List<StructField> stored = new ArrayList<>();
    List<StructField> meant = new ArrayList<>();
    List<String> unreadable = new ArrayList<>();
    for (Type column : footer.getSchema().getFields()) {
      Optional<StructField> asNumber = converted(withoutNanos(column, false), converter);
      Optional<StructField> asTime = converted(withoutNanos(column, true), converter);
      // Tools that rewrite a file may copy Spark's schema although they change the column.
      Optional<StructField> onlyInSpark =
          SafeCast.field(noted, column.getName()).filter(ParquetFooter::isSparksOwn);
      onlyInSpark
          .or(() -> asNumber)
          .ifPresentOrElse(stored::add, () -> unreadable.add(column.getName()));
      onlyInSpark.or(() -> asTime).ifPresent(meant::add);
    }
    return FileSchema.decoded(
        DataTypes.createStructType(stored),
        DataTypes.createStructType(meant),
        (nanos, from, to, name) -> timeSql(nanos, to),
        unreadable);
  }

  private static StructType sparkSchemaIn(FileMetaData footer) {
    String json = footer.getKeyValueMetaData().get(SPARK_SCHEMA);
    try {
      return json == null ? new StructType() : (StructType) DataType.fromJson(json);
    } catch (RuntimeException e) {
      // Spark, too, goes by the Parquet types when it cannot read its own schema.
      return new StructType();
    }
  }

  private static boolean isSparksOwn(StructField field) {
    return DataTypes.createStructType(List.of(field))
        .json()
        .matches(".*(\"interval |\"variant\"|\"udt\"| collate |__COLLATIONS).*");
  }

  private static Optional<StructField> converted(
      Type column, ParquetToSparkSchemaConverter converter) {
    try {
      return Optional.of(converter.convert(new MessageType("file", column)).fields()[0]);
    } catch (Exception e) {
      return Optional.empty();
    }
  }

  private static Type withoutNanos(Type type, boolean asMicros) {
    if (!type.isPrimitive()) {
      return type.asGroupType()
          .withNewFields(
              type.asGroupType().getFields().stream()
                  .map(field -> withoutNanos(field, asMicros))
                  .toList());
    }
    if (type.getLogicalTypeAnnotation() instanceof TimestampLogicalTypeAnnotation time
        && time.getUnit() == TimeUnit.NANOS) {
      return Types.primitive(PrimitiveTypeName.INT64, type.getRepetition())
          .as(
              asMicros
                  ? LogicalTypeAnnotation.timestampType(time.isAdjustedToUTC(), TimeUnit.MICROS)
                  : LogicalTypeAnnotation.intType(Long.SIZE, true))
          .named(type.getName());
    }
    return type;
  }

  /** Rounds down, so that a time before 1970 stays on its day. */
  private static String timeSql(String nanos, DataType type) {
    String micros = "(%1$s div 1000 - if(%1$s %% 1000 < 0, 1, 0))".formatted(nanos);
    return type.equals(DataTypes.TimestampType)
        ? "timestamp_micros(" + micros + ")"
        : "(TIMESTAMP_NTZ '1970-01-01 00:00:00' + INTERVAL '0.000001' SECOND * " + micros + ")";
  }
}
