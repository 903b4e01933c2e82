package dev.backfill.source.text;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.io.Errors;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextReaderTest {
  @TempDir Path folder;
  private final SparkSession spark = SharedSpark.session().newSession();

  @Test
  void aLargeFileWithLineBreaksInCellsIsReadByManyTasks() throws IOException {
    spark.conf().set("spark.sql.files.maxPartitionBytes", "20k");
    String text =
        IntStream.range(0, 3000)
            .mapToObj(id -> id + ";\"one\n7;\"\"two\"\"\"\r\n")
            .collect(joining("", "Notes\r\nID;Note\r\n", ""));
    TextSource source = TextSource.csv("id INT, note STRING");
    Dataset<Row> rows =
        source.inSpark(spark, List.of(Files.writeString(folder.resolve("notes.csv"), text)));
    assertThat(rows.rdd().getNumPartitions()).isEqualTo(4);
    assertThat(rows.collectAsList())
        .isEqualTo(
            IntStream.range(0, 3000)
                .mapToObj(id -> RowFactory.create(id, "one\n7;\"two\""))
                .toList());

    Dataset<Row> damaged =
        source.inSpark(
            spark,
            List.of(
                Files.writeString(folder.resolve("damaged.csv"), text.replace("\n2900;", "\nx;"))));
    assertThatThrownBy(damaged::count)
        .satisfies(
            error ->
                assertThat(Errors.describe(error))
                    .startsWith("Cannot read line 5803 of " + folder.resolve("damaged.csv")));
  }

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
  void jsonLinesAreReadByManyTasksAndAnArrayByOne() throws IOException {
    spark.conf().set("spark.sql.files.maxPartitionBytes", "8k");
    List<String> records = IntStream.range(0, 2000).mapToObj(id -> "{\"id\":" + id + "}").toList();
    Dataset<Row> rows =
        TextSource.json("id INT")
            .inSpark(
                spark,
                List.of(
                    Files.write(folder.resolve("lines.json"), records),
                    Files.writeString(
                        folder.resolve("array.json"), "[\n" + String.join(",\n", records) + "]")));
    assertThat(rows.rdd().getNumPartitions()).isEqualTo(3 + 1);
    assertThat(rows.collectAsList())
        .isEqualTo(IntStream.range(0, 4000).mapToObj(i -> RowFactory.create(i % 2000)).toList());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyTypeReachesSparkWhicheverTimeClassesTheSessionUses(boolean javaTime)
      throws IOException {
    spark.conf().set("spark.sql.datetime.java8API.enabled", javaTime);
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
