package dev.backfill.source;

import dev.backfill.config.PipelineLoader;
import dev.backfill.config.SourceSpec;
import dev.backfill.io.FileAccess;
import dev.backfill.spark.PinnedSession;
import dev.backfill.table.delta.DeltaFormat;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.util.HadoopOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.SparkSession;

/** Files in a temporary folder, and a source in Tokyo's zone that reads them. */
public record SourceFolder(Path root) {
  public static final ZoneId TOKYO = ZoneId.of("Asia/Tokyo");
  public static final FileAccess STORAGE = new FileAccess(new Configuration());

  /** A source with these keys of {@code sources.s}. */
  public SourceSpec spec(String keys) {
    return PipelineLoader.load(
            root.resolve("pipeline.conf").toString(),
            location ->
                """
                backfill {
                  state = state
                  sources.s { %s }
                  tables.t { path = t, partition-column = day, sql = "SELECT * FROM s" }
                }
                """
                    .formatted(keys),
            List.of(),
            Map.of())
        .sources()
        .get("s");
  }

  public Input open(String keys) {
    SparkSession spark = PinnedSession.from(SharedSpark.session(), TOKYO);
    return new Sources(spark, STORAGE, new DeltaFormat(spark, STORAGE), TOKYO).open(spec(keys));
  }

  public List<String> rows(String keys) {
    return Rows.of(open(keys).rows(Windows.ALL));
  }

  public static Window day(String day) {
    LocalDate date = LocalDate.parse("2024-" + day);
    return new Window(
        date.atStartOfDay(TOKYO).toInstant(), date.plusDays(1).atStartOfDay(TOKYO).toInstant());
  }

  /** What a query for that day sees. */
  public static List<String> rowsOn(Input input, String day, String... expressions) {
    Windows windows = Windows.of(List.of(day(day)));
    return Rows.of(
        input.rows(windows).where(input.time().scanSql(windows)).selectExpr(expressions));
  }

  public Path file(String name) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return root.resolve(name);
  }

  public void text(String name, String text) throws IOException {
    Files.writeString(file(name), text);
  }

  /** One row, written without Spark. A list holds the values of a group. */
  public void parquet(String name, String columns, Object... values) throws IOException {
    MessageType schema = MessageTypeParser.parseMessageType("message m { " + columns + " }");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(
                HadoopOutputFile.fromPath(
                    new org.apache.hadoop.fs.Path(file(name).toUri()), new Configuration()))
            .withType(schema)
            .build()) {
      writer.write(filled(new SimpleGroup(schema), List.of(values)));
    }
  }

  private static Group filled(Group group, List<?> values) {
    for (int i = 0; i < values.size(); i++) {
      Object value = values.get(i);
      if (value instanceof List<?> parts) {
        filled(group.addGroup(i), parts);
      } else if (value instanceof LocalDate day) {
        group.add(i, (int) day.toEpochDay());
      } else if (value instanceof Integer number) {
        group.add(i, number);
      } else if (value instanceof Long number) {
        group.add(i, number);
      } else if (value instanceof Double number) {
        group.add(i, number);
      } else {
        group.add(i, (String) value);
      }
    }
    return group;
  }
}
