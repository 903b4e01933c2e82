package dev.backfill.source.file;

import static dev.backfill.source.SourceFolder.rowsOn;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.source.Input;
import dev.backfill.source.SourceFolder;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import dev.backfill.time.Windows;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkFilesTest {
  private static final String PARQUET = "format = parquet, path = raw, ";
  private static final String DAY = "optional int32 day (DATE); ";
  private static final String V = "optional int32 v;";
  private static final LocalDate FIRST = LocalDate.parse("2024-01-01");
  private static final Instant EVENING = Instant.parse("2024-01-01T20:00:00Z");

  private SourceFolder folder;

  @BeforeEach
  void anEmptyFolder(@TempDir Path root) {
    folder = new SourceFolder(root.resolve("day=2020-01-01/shop"));
  }

  @Test
  void aFolderAboveThePathIsNoColumnAndHidesNoNewFile() throws IOException {
    folder.text("csv/a.csv", "day,v\n2024-01-01,1");
    folder.parquet("raw/a.parquet", DAY + V, FIRST, 1);
    String before = folder.open(PARQUET + "time-column = day").stamp(SourceFolder.day("01-01"));
    folder.parquet("raw/b [copy].parquet", DAY + V, FIRST, 2);
    Input after = folder.open(PARQUET + "time-column = day");

    assertThat(after.mayHaveChanged(before, SourceFolder.day("01-01"))).isTrue();
    assertThat(rowsOn(after, "01-01", "v")).containsExactly("1", "2");
    assertThat(
            rowsOn(
                folder.open(
                    "format = csv, path = csv, time-column = day, schema = \"day DATE, v INT\""),
                "01-01",
                "v"))
        .containsExactly("1");
  }

  @Test
  void thePathsOwnKeyFillsOnlyADeclaredColumnThatTheFilesLack() throws IOException {
    String at = "raw/store=007/day=2023-05-05/";
    folder.text(at + "a.csv", "day,v\n2024-01-01,1");
    folder.parquet(at + "a.parquet", DAY + V, FIRST, 1);
    for (String format : List.of("csv", "parquet")) {
      Input input =
          folder.open(
              "format = %1$s, path = \"%2$s*.%1$s\", time-column = day, schema = \"day DATE, store STRING, v INT\""
                  .formatted(format, at));
      assertThat(rowsOn(input, "01-01", "*")).containsExactly("01-01=007=1");
    }
  }

  @Test
  void folderColumnsHaveOneTypeUnderAnyGlobAndBetweenPlainFolders() throws IOException {
    folder.parquet("raw/Store=007/x/day=2024-01-01/a.parquet", V, 1);
    folder.parquet("raw/Store=A%3A12/day=2024-01-02/y/a.parquet", V, 2);
    folder.parquet("raw/_temporary/Store=007/day=2024-01-01/a.parquet", V, 1);
    folder.text("raw/Store=007/x/day=2024-01-01/empty.parquet", "");
    for (String path : List.of("raw", "raw/*/*/*/*.parquet")) {
      Input input = folder.open("format = parquet, time-column = day, path = \"" + path + "\"");
      assertThat(input.schema().toDDL()).isEqualTo("v INT,Store STRING,day DATE");
      assertThat(rowsOn(input, "01-01", "*")).containsExactly("1=007=01-01");
      assertThat(rowsOn(input, "01-02", "*")).containsExactly("2=A:12=01-02");
      assertThat(rowsOn(input, "01-03", "*")).isEmpty();
    }
  }

  @Test
  void aFolderThatIsDeclaredAsTextKeepsItsLeadingZeros() throws IOException {
    folder.parquet("raw/store=007/a.parquet", V, 1);
    assertThat(folder.rows(PARQUET)).containsExactly("1=7");
    assertThat(folder.rows(PARQUET + "schema = \"store STRING\"")).containsExactly("007");
  }

  @Test
  void aFileThatSparkWouldPassOverIsRefused() throws IOException {
    folder.parquet("raw/store=007/a.parquet", V, 1);
    folder.parquet("raw/b.parquet", V, 2);
    folder.parquet("_c.parquet", V, 3);
    assertThatThrownBy(() -> folder.open(PARQUET))
        .hasMessageContainingAll("raw/b.parquet", "raw/store=007/");
    assertThatThrownBy(() -> folder.rows("format = parquet, path = _c.parquet"))
        .hasMessageContaining("passes over");
  }

  @Test
  void aFileThatLacksAColumnStopsWhatNeedsItUnlessItIsOptional() throws IOException {
    folder.parquet("raw/a.parquet", DAY + V, FIRST, 1);
    folder.parquet("raw/b.parquet", DAY + "optional int32 amount;", FIRST.plusDays(1), 2);
    for (String schema : List.of("", "schema = \"day DATE, v INT\", ")) {
      String keys = PARQUET + schema + "time-column = day, ";
      Input input = folder.open(keys);
      assertThatThrownBy(() -> rowsOn(input, "01-02", "sum(v)"))
          .hasMessageContainingAll("no column v", "raw/b.parquet", "amount", "optionalColumns");
      assertThat(rowsOn(input, "01-01", "v")).containsExactly("1");
      assertThat(folder.rows(keys + "options.optionalColumns = v"))
          .containsExactly("01-01=1", "01-02=null");
    }
    assertThat(folder.rows(PARQUET + "options.mergeSchema = true"))
        .containsExactly("01-01=1=null", "01-02=null=2");
    assertThatThrownBy(() -> folder.open(PARQUET + "schema = \"w INT\""))
        .hasMessageContainingAll("Cannot read w INT", "raw/a.parquet");
    assertThatThrownBy(() -> folder.open(PARQUET + "options.optionalColumns = w"))
        .hasMessageContaining("none of its columns");
  }

  @Test
  @Tag("slow")
  void aBackfillNeedsOnlyTheColumnsThatItsQueryUses() throws IOException {
    folder.parquet("raw/a.parquet", DAY + V, FIRST, 1);
    folder.parquet("raw/b.parquet", DAY + "optional int32 amount;", FIRST, 2);
    Warehouse warehouse =
        new Warehouse(folder.root())
            .set("sources.orders { " + PARQUET + "time-column = day }")
            .set("tables.revenue { path = revenue, partition-column = day }");

    warehouse
        .sql("SELECT day, count(*) AS total FROM orders GROUP BY 1")
        .run(days("01-01", "01-01"));
    warehouse.sql("SELECT day, sum(v) AS total FROM orders GROUP BY 1");

    assertThat(Rows.errors(warehouse.attempt(days("01-01", "01-01"))))
        .contains("no column v", "raw/b.parquet");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=2");
  }

  @Test
  void theFieldsOfAStructArePairedByName() throws IOException {
    folder.parquet(
        "raw/a.parquet", "optional group p { optional int32 x; optional int32 y; }", List.of(1, 2));
    folder.parquet(
        "raw/b.parquet",
        "optional group p { optional int64 Y; optional int32 z; }",
        List.of(3L, 4));
    assertThatThrownBy(() -> folder.rows(PARQUET))
        .hasMessageContainingAll("no column p.x", "b.parquet");
    assertThat(folder.rows(PARQUET + "options.optionalColumns = p.x"))
        .containsExactly("[1,2]", "[null,3]");
  }

  @Test
  void localTimesAndInstantsEachLandOnTheirOwnDay() throws IOException {
    long micros = EVENING.toEpochMilli() * 1000;
    folder.parquet("raw/a.parquet", "optional int64 ts (TIMESTAMP(MICROS,false));" + V, micros, 1);
    folder.parquet(
        "raw/b.parquet", "optional int64 ts (TIMESTAMP(MILLIS,true));" + V, micros / 1000, 2);
    for (String schema :
        List.of("", "schema = \"ts TIMESTAMP, v INT\"", "schema = \"ts TIMESTAMP_NTZ, v INT\"")) {
      Input input = folder.open(PARQUET + "time-column = ts, " + schema);
      assertThat(rowsOn(input, "01-01", "v", "hour(ts)")).containsExactly("1=20");
      assertThat(rowsOn(input, "01-02", "v", "hour(ts)")).containsExactly("2=5");
    }
  }

  @Test
  void typesThatGrewAreReadAsTheWideOneAndNeverRounded() throws IOException {
    folder.parquet("raw/a.parquet", V + "optional int32 d (DECIMAL(5,1));", 1, 15);
    folder.parquet(
        "raw/b.parquet", "optional int64 d (DECIMAL(12,3)); optional double V;", 1255L, 2.5);
    assertThat(folder.rows(PARQUET + "schema = \"v DOUBLE, d DECIMAL(12,3)\""))
        .containsExactly("1.0=1.500", "2.5=1.255");
    assertThatThrownBy(() -> folder.rows(PARQUET))
        .hasMessageContainingAll("2.5", "raw/b.parquet", "sources.s.schema");
  }

  @Test
  void nanosecondsAreCutToMicrosecondsAtAnyDepth() throws IOException {
    long nanos = EVENING.toEpochMilli() * 1_000_000 + 123_456_789;
    folder.parquet(
        "raw/a.parquet",
        """
        optional int64 local (TIMESTAMP(NANOS,false)); optional int64 utc (TIMESTAMP(NANOS,true));
        optional group seen (LIST) { repeated group list { optional int64 element (TIMESTAMP(NANOS,true)); } }
        """,
        nanos,
        nanos,
        List.of(List.of(-1L)));
    assertThat(
            Rows.of(folder.open(PARQUET).rows(Windows.ALL).selectExpr("local", "utc", "seen[0]")))
        .containsExactly(
            "01-01T20:00:00.123456=01-01T20:00:00.123456Z=1969-12-31T23:59:59.999999Z");
  }

  @Test
  void aColumnThatSparkCannotReadMattersOnlyIfItIsWanted() throws IOException {
    folder.parquet("raw/a.parquet", V + "optional int64 at (TIME(NANOS,true));", 1, 5L);
    assertThat(folder.rows(PARQUET + "schema = \"v INT\"")).containsExactly("1");
    assertThatThrownBy(() -> folder.open(PARQUET)).hasMessageContaining("the type of at");
  }

  @Test
  void manyFilesAreEachReadByTheirOwnSchemaAndABrokenOneIsNamed() throws IOException {
    for (int i = 1; i <= 20; i++) {
      folder.parquet(
          "raw/" + i,
          i % 2 == 0 ? V : "optional int64 v;",
          i % 2 == 0 ? (Object) i : (Object) (long) i);
    }
    assertThat(Rows.of(folder.open(PARQUET).rows(Windows.ALL).selectExpr("sum(v)")))
        .containsExactly("210");
    folder.text("raw/5.txt", "These are not the files that you are looking for.");
    assertThatThrownBy(() -> folder.rows(PARQUET))
        .hasMessageContainingAll("5.txt", "pathGlobFilter");
  }

  @Test
  void onlyTheFilesThatAStreamingJobLoggedCount() throws IOException {
    folder.parquet("raw/a.parquet", V, 1);
    folder.parquet("raw/failed-attempt.parquet", V, 1);
    Path logged = folder.file("raw/a.parquet");
    folder.text(
        "raw/_spark_metadata/0",
        "v1\n{\"path\":\"%s\",\"size\":%d,\"isDir\":false,\"modificationTime\":1,\"blockReplication\":1,\"blockSize\":1,\"action\":\"add\"}"
            .formatted(logged.toUri(), logged.toFile().length()));
    assertThat(folder.rows(PARQUET)).containsExactly("1");

    String glob = "format = parquet, path = \"raw/*\", ";
    assertThatThrownBy(() -> folder.rows(glob))
        .hasMessageContainingAll("failed-attempt.parquet", "streamLog");
    assertThat(folder.rows(glob + "options.streamLog = follow")).containsExactly("1");
    assertThat(folder.rows(glob + "options.streamLog = ignore")).containsExactly("1", "1");
  }

  @Test
  void sparksOwnTypesAndOtherFormatsAreRead() throws IOException {
    SharedSpark.session()
        .sql("SELECT INTERVAL 2 DAYS AS wait, map('a', array(1)) AS m")
        .write()
        .parquet(folder.file("raw").toString());
    folder.text("notes/store=7/a.txt", "hello");
    assertThat(
            Rows.of(
                folder
                    .open(PARQUET + "schema = \"wait INTERVAL DAY, m MAP<STRING, ARRAY<DOUBLE>>\"")
                    .rows(Windows.ALL)
                    .selectExpr("wait", "m.a[0]")))
        .containsExactly("PT48H=1.0");
    assertThat(folder.rows("format = text, path = \"notes/*\"")).containsExactly("hello=7");
  }
}
