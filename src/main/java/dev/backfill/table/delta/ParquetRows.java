package dev.backfill.table.delta;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Writes rows of texts, times and integers to a Parquet file, with no Spark job. */
final class ParquetRows {
  private static final Map<String, String> TYPES =
      Map.of(
          "string",
          "binary %s (STRING)",
          "timestamp",
          "int64 %s (TIMESTAMP(MICROS,true))",
          "long",
          "int64 %s",
          "integer",
          "int32 %s");

  private ParquetRows() {}

  /** Returns the file's size. */
  static long write(List<Row> rows, StructType columns, Path file, Configuration hadoop)
      throws IOException {
    MessageType schema =
        MessageTypeParser.parseMessageType(
            Arrays.stream(columns.fields())
                .map(
                    column ->
                        "optional "
                            + requireNonNull(TYPES.get(column.dataType().typeName()))
                                .formatted(column.name())
                            + ";")
                .collect(joining(" ", "message row { ", " }")));
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(HadoopOutputFile.fromPath(file, hadoop))
            .withConf(hadoop)
            .withType(schema)
            .withCompressionCodec(CompressionCodecName.SNAPPY)
            .build()) {
      for (Row row : rows) {
        writer.write(groupOf(row, schema));
      }
    }
    return file.getFileSystem(hadoop).getFileStatus(file).getLen();
  }

  private static Group groupOf(Row row, MessageType schema) {
    Group group = new SimpleGroup(schema);
    for (int i = 0; i < row.length(); i++) {
      Object value = row.get(i);
      if (value instanceof String text) {
        group.add(i, text);
      } else if (value instanceof Instant time) {
        group.add(i, ChronoUnit.MICROS.between(Instant.EPOCH, time));
      } else if (value instanceof Integer number) {
        group.add(i, number.intValue());
      } else if (value != null) {
        group.add(i, ((Long) value).longValue());
      }
    }
    return group;
  }
}
