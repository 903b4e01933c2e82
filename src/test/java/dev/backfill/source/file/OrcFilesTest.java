package dev.backfill.source.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.source.SourceFolder;
import dev.backfill.testing.SharedSpark;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.List;
import java.util.TimeZone;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("changes the JVM's zone")
class OrcFilesTest {
  private SourceFolder folder;

  @BeforeEach
  void anEmptyFolder(@TempDir Path root) {
    folder = new SourceFolder(root);
  }

  @Test
  @Tag("slow")
  void orcFilesAreReadByTheirOwnTypesInAnyMachineZone() throws IOException {
    SparkSession spark = SharedSpark.session();
    String raw = folder.file("raw").toString();
    TimeZone machine = TimeZone.getDefault();
    try {
      TimeZone.setDefault(TimeZone.getTimeZone("America/Chicago"));
      spark.sql("SELECT TIMESTAMP '2024-01-01 20:00:00Z' AS ts, 1 AS v").write().orc(raw);
      spark
          .sql("SELECT 2.5D AS v, TIMESTAMP_NTZ '2024-01-01 20:00:00' AS ts")
          .write()
          .mode("append")
          .orc(raw);
      orc("raw/local.orc", "timestamp", Timestamp.valueOf("2024-01-01 21:00:00"));

      for (String zone : List.of("UTC", "America/Chicago", "Asia/Kolkata")) {
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        assertThat(
                folder.rows(
                    "format = orc, path = raw, schema = \"ts TIMESTAMP, v DOUBLE\", options.optionalColumns = v"))
            .as(zone)
            .containsExactly("01-01T11:00:00Z=2.5", "01-01T12:00:00Z=null", "01-01T20:00:00Z=1.0");
      }
    } finally {
      TimeZone.setDefault(machine);
    }
  }

  @Test
  void anOrcTypeThatSparkLacksIsRefusedWithItsFile() throws IOException {
    orc("raw/a.orc", "timestamp with local time zone", Timestamp.from(Instant.EPOCH));
    assertThatThrownBy(() -> folder.open("format = orc, path = raw"))
        .hasMessageContainingAll(
            "raw/a.orc", "Spark cannot read", "timestamp with local time zone");
  }

  private void orc(String name, String type, Timestamp time) throws IOException {
    TypeDescription schema = TypeDescription.fromString("struct<ts:" + type + ">");
    try (Writer writer =
        OrcFile.createWriter(
            new org.apache.hadoop.fs.Path(folder.file(name).toUri()),
            OrcFile.writerOptions(new Configuration()).setSchema(schema))) {
      VectorizedRowBatch batch = schema.createRowBatch();
      ((TimestampColumnVector) batch.cols[0]).set(batch.size++, time);
      writer.addRowBatch(batch);
    }
  }
}
