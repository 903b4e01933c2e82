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
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LargeFilesTest {
  private static final List<String> SCRAPS =
      List.of("\"", "\"\"", "\n", "\n", ",", " ", "x", "\\", "\u00e9", "\n7,y\n", "\",\"");
  private static final List<String> LINE_ENDS = List.of("\n", "\r\n", "\r");

  @TempDir Path folder;

  private final SparkSession spark = SharedSpark.session().newSession();
  private final TextSource notes = TextSource.csv("id INT, note STRING");

  @Test
  void aLargeFileIsReadByManyTasksAndItsFaultsKeepTheirLines() throws IOException {
    String text =
        IntStream.range(0, 3000)
            .mapToObj(id -> id + ";\"\u00e9;\"\"two\"\"\"" + LINE_ENDS.get(id % 3))
            .collect(joining("", "\uFEFFNotes\r\nID;Note\r\n", ""));

    Dataset<Row> rows = read(notes, "_notes [1], 50%.csv", text, 20_000);

    assertThat(rows.rdd().getNumPartitions()).isEqualTo(3);
    assertThat(rows.collectAsList()).isEqualTo(numbered(3000, "\u00e9;\"two\""));
    assertRefused(read(notes, "value.csv", text.replace("2900;", "x;"), 20_000), "line 2903 of");
    assertRefused(read(notes, "cells.csv", text.replace("2900;", "1;2;"), 20_000), "line 2903 of");
  }

  @Test
  void aFileThatWouldBeCutInsideACellIsReadByOneTask() throws IOException {
    String note = "one\n" + "7;two\n".repeat(500) + "8;three";
    String text =
        IntStream.range(0, 5)
            .mapToObj(id -> id + ";\"" + note + "\"\n")
            .collect(joining("", "id;note\n", ""));

    Dataset<Row> rows = read(notes, "notes.csv", text, 2000);

    assertThat(rows.rdd().getNumPartitions()).isOne();
    assertThat(rows.collectAsList()).isEqualTo(numbered(5, note));
  }

  @ParameterizedTest
  @ValueSource(chars = {'"', '\\'})
  void whereverFilesAreSplitEachRowIsReadOnce(char escape) throws IOException {
    Random random = new Random(escape);
    List<Path> files = new ArrayList<>();
    List<Row> expected = new ArrayList<>();
    for (int round = 0; round < 40; round++) {
      StringBuilder text = new StringBuilder("A title\n".repeat(round % 12) + "\nid,note\n");
      for (int i = 0; i < 10; i++) {
        boolean bare = random.nextInt(4) == 0;
        String note =
            bare
                ? "12\" wide"
                : random
                    .ints(1 + random.nextInt(4), 0, SCRAPS.size())
                    .mapToObj(SCRAPS::get)
                    .collect(joining());
        String escaped =
            escape == '"'
                ? note.replace("\"", "\"\"")
                : note.replace("\\", "\\\\").replace("\"", "\\\"");
        text.append(expected.size())
            .append(random.nextBoolean() ? "," : ", ")
            .append(bare ? note : '"' + escaped + '"')
            .append(LINE_ENDS.get(random.nextInt(3)));
        expected.add(RowFactory.create(expected.size(), note));
      }
      files.add(Files.writeString(folder.resolve(round + ".csv"), text));
    }
    spark.conf().set("spark.sql.files.maxPartitionBytes", 70);

    Dataset<Row> rows = notes.with("escape", String.valueOf(escape)).inSpark(spark, files);

    assertThat(rows.rdd().getNumPartitions()).isGreaterThan(files.size());
    assertThat(rows.collectAsList()).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void jsonLinesAreReadByManyTasksAndAnArrayByOne() throws IOException {
    TextSource source = TextSource.json("id INT, note STRING");
    List<String> records =
        IntStream.range(0, 1000).mapToObj(id -> "{\"id\":" + id + ",\"note\":\"x\"}").toList();
    String lines = String.join("\n", records);

    Dataset<Row> split = read(source, "lines.json", lines, 8000);
    Dataset<Row> array =
        read(source, "array.json", "[\n" + String.join(",\n", records) + "]", 8000);

    assertThat(split.rdd().getNumPartitions()).isEqualTo(3);
    assertThat(array.rdd().getNumPartitions()).isOne();
    assertThat(split.collectAsList())
        .isEqualTo(array.collectAsList())
        .isEqualTo(numbered(1000, "x"));
    assertRefused(read(source, "bad.json", lines.replace(":900,", ":0.5,"), 8000), "line 901 of");
  }

  @Test
  void aFileThatGrowsAfterItsTrialIsRefused() throws IOException {
    String text = "id,note\n" + "1,x\n".repeat(100);
    Dataset<Row> rows = read(notes, "notes.csv", text, 200);

    Files.writeString(folder.resolve("notes.csv"), text + "2,y\n");

    assertRefused(rows, "it has changed since the run began");
  }

  private Dataset<Row> read(TextSource source, String name, String text, int splitBytes)
      throws IOException {
    spark.conf().set("spark.sql.files.maxPartitionBytes", splitBytes);
    return source.inSpark(spark, List.of(Files.writeString(folder.resolve(name), text)));
  }

  private static List<Row> numbered(int count, String note) {
    return IntStream.range(0, count).mapToObj(id -> RowFactory.create(id, note)).toList();
  }

  private static void assertRefused(Dataset<Row> rows, String message) {
    assertThatThrownBy(rows::count)
        .satisfies(error -> assertThat(Errors.describe(error)).contains(message));
  }
}
