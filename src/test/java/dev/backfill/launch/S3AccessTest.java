package dev.backfill.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.service.UnsafeCommits;
import dev.backfill.spark.LazySession;
import dev.backfill.testing.Rows;
import dev.backfill.testing.S3Bucket;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class S3AccessTest {
  private static Pipeline pipeline(String state, String table) {
    String text =
        """
        backfill {
          state = "%s"
          sources.orders { path = "/orders", time-column = day }
          tables.revenue { %s, partition-column = day, sql = "SELECT * FROM orders" }
        }
        """
            .formatted(state, table);
    return PipelineLoader.load("/revenue.conf", location -> text, List.of(), Map.of());
  }

  @Test
  void aFileSystemWithoutConditionalCreatesIsRefusedUntilThePipelineIsItsOnlyWriter(
      @TempDir Path folder) throws IOException {
    try (S3Bucket bucket = new S3Bucket()) {
      SparkSession spark = bucket.session();
      spark.conf().set("fs.s3a.create.conditional.enabled", "false");
      Warehouse warehouse =
          Warehouse.threeDays(folder)
              .session(spark)
              .set("tables.revenue.path = \"" + bucket.uri("revenue") + "\"");
      Request.Builder day = Warehouse.days("01-01", "01-01");
      for (Runnable command :
          List.<Runnable>of(() -> warehouse.plan(day), () -> warehouse.run(day))) {
        assertThatThrownBy(command::run)
            .hasMessageContainingAll(
                "can be lost", "cannot create a file conditionally", "only-writer = true");
      }
      assertThat(folder.resolve("state")).doesNotExist();
      assertThat(warehouse.engine().status(List.of()).tables()).as("looking is safe").hasSize(1);
      warehouse.with("only-writer=true").session(spark).run(day.stage().id("fix"));
      assertThatThrownBy(
              () -> warehouse.with("only-writer=false").session(spark).engine().publish("fix"))
          .hasMessageContaining("can be lost");
      assertThat(Rows.work(warehouse.engine().publish("fix")))
          .as("with the recorded flag")
          .hasSize(1);
    }
  }

  @ParameterizedTest
  @CsvSource({"hadoop, true", "glue, false"})
  void ofIcebergsCatalogsOnlyAFolderOnS3IsRefused(String type, boolean isRefused) {
    String text =
        """
        backfill {
          state = /state
          catalogs.own { type = %s, warehouse = "s3a://unreached/lake" }
          tables.revenue { table = own.shop.revenue, grain = none, sql = "SELECT 1 AS one" }
          tables.local { table = default.not_yet_there, grain = none, sql = "SELECT 1 AS one" }
        }
        """
            .formatted(type);
    Throwable refusal =
        catchThrowable(
            () ->
                UnsafeCommits.refuse(
                    LazySession.of(SharedSpark.session()),
                    PipelineLoader.load("/p.conf", location -> text, List.of(), Map.of())));
    assertThat(String.valueOf(refusal)).contains(isRefused ? "needs an atomic rename" : "null");
  }

  @Test
  void aMissingConnectorIsRefusedWithTheWayToAddIt() throws IOException {
    try (S3Bucket bucket = new S3Bucket()) {
      SparkSession spark = bucket.session();
      spark.conf().set("fs.s3a.impl", "org.example.Absent");

      assertThatThrownBy(
              () ->
                  S3Access.check(
                      LazySession.of(spark), pipeline(bucket.uri("state"), "path = \"/revenue\"")))
          .isInstanceOf(BackfillException.class)
          .hasMessageContainingAll("hadoop-aws", "BACKFILL_S3=1");
    }
  }
}
