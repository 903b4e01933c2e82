package dev.backfill.source.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.SharedSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TextReaderTest {
  @TempDir Path folder;
  private final SparkSession spark = SharedSpark.session().newSession();

  @Test
  void smallFilesOfDifferentLayoutsShareTasks() throws IOException {
    List<Path> files = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      files.add(
          Files.writeString(
              folder.resolve(i + ".csv"),
              i % 2 == 0 ? "units,orders\n" + i + ",1\n" : "orders;units\n1;" + i + "\n"));
    }
    Dataset<Row> rows = TextSource.csv("orders INT, units INT").inSpark(spark, files);
    assertThat(rows.rdd().getNumPartitions()).isEqualTo(spark.sparkContext().defaultParallelism());
    assertThat(rows.collectAsList())
        .isEqualTo(IntStream.range(0, 100).mapToObj(i -> RowFactory.create(1, i)).toList());
    assertThat(TextSource.csv("orders INT").inSpark(spark, List.of()).collectAsList()).isEmpty();
  }

  @Test
  void everyTypeReachesSpark() throws IOException {
    String schema =
        "`a.b` TINYINT, f FLOAT, b BOOLEAN, d DATE, t TIMESTAMP, n TIMESTAMP_NTZ, s STRUCT<on: DATE, items: ARRAY<DECIMAL(4,2)>>, m MAP<STRING, TIMESTAMP>";
    Path file =
        Files.writeString(
            folder.resolve("types.json"),
            """
        {"a.b": 1, "f": 1.5, "b": true, "d": "0001-01-01", "t": "2024-01-05 09:00:00.000001", "n": "2024-03-10 02:30", "s": {"on": "5 Jan 2024", "items": [1.5, null]}, "m": {"k": "2024-01-05"}}
        """);
    Dataset<Row> rows =
        TextSource.json(schema).with("time-zone", "Asia/Tokyo").inSpark(spark, List.of(file));
    assertThat(rows.schema()).isEqualTo(StructType.fromDDL(schema));
    assertThat(rows.selectExpr("CAST(struct(*) AS STRING)").first().getString(0))
        .isEqualTo(
            "{1, 1.5, true, 0001-01-01, 2024-01-05 00:00:00.000001, 2024-03-10 02:30:00, {2024-01-05, [1.50, null]}, {k -> 2024-01-04 15:00:00}}");
  }
}
