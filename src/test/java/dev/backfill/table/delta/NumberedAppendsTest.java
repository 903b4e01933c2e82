package dev.backfill.table.delta;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.io.FileAccess;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NumberedAppendsTest {
  private static final StructType COLUMNS =
      StructType.fromDDL("note STRING, at TIMESTAMP, small INT, sequence BIGINT");

  @TempDir Path folder;
  private Warehouse warehouse;
  private NumberedAppends appends;

  @BeforeEach
  void noTableYet() {
    warehouse = new Warehouse(folder.resolve("a folder"));
    SparkSession spark = SharedSpark.session();
    appends =
        new NumberedAppends(
            spark,
            new FileAccess(spark.sessionState().newHadoopConf()),
            warehouse.path("t"),
            COLUMNS,
            "test");
  }

  private void append(long number, long after) {
    appends.append(
        List.of(RowFactory.create(null, null, null, number)), number, after, "token " + number);
  }

  /** For each version, "+" if the commit was made without Delta. */
  private String writers() {
    return warehouse.query("DESCRIBE HISTORY @t").orderBy("version").collectAsList().stream()
        .map(commit -> "backfill".equals(commit.getAs("engineInfo")) ? "+" : "D")
        .collect(joining());
  }

  @Test
  void deltaReadsTheRowsAndANumberLandsOnce() {
    appends.append(
        List.of(
            RowFactory.create("größer ✓", Instant.parse("2024-01-01T10:00:00.123456789Z"), 7, 1L)),
        1,
        -1,
        "first");
    append(2, 0);

    assertThatThrownBy(() -> append(2, 0)).isInstanceOf(ConcurrentModificationException.class);
    assertThatThrownBy(() -> append(1, -1)).isInstanceOf(ConcurrentModificationException.class);
    assertThat(warehouse.rows("t"))
        .containsExactly("größer ✓=01-01T10:00:00.123456Z=7=1", "null=null=null=2");
    assertThat(
            Rows.of(warehouse.query("SELECT sequence FROM @t WHERE sequence > 1 AND note IS NULL")))
        .containsExactly("2");
  }

  @Tag("slow")
  @Test
  void deltaWritesEachFiftiethVersionAndSoACheckpoint() {
    LongStream.range(0, 50).forEach(version -> append(version + 1, version - 1));
    append(50, 49);
    assertThat(warehouse.version("t")).as("Delta knows the numbers that were used").isEqualTo(49);

    append(51, 49);
    append(52, 50);

    assertThat(writers()).isEqualTo("+".repeat(50) + "D+");
    assertThat(Path.of(warehouse.path("t/_delta_log/00000000000000000050.checkpoint.parquet")))
        .exists();
    assertThat(warehouse.rows("t")).hasSize(52);
  }

  @Tag("slow")
  @Test
  void aTableThatAsksMoreOfItsWritersIsLeftToDelta() {
    append(1, -1);
    warehouse.query("ALTER TABLE @t SET TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'true')");
    append(2, 1);
    append(3, 2);

    assertThat(writers()).isEqualTo("+DDD");
    assertThat(warehouse.rows("t")).hasSize(3);
  }
}
