package dev.backfill.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.spark.LazySession;
import dev.backfill.testing.S3Bucket;
import dev.backfill.testing.SharedSpark;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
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
  void aFileSystemWithoutConditionalCreatesGetsOneWarningABucket() throws IOException {
    try (S3Bucket bucket = new S3Bucket()) {
      SparkSession spark = bucket.session();
      spark.conf().set("fs.s3a.create.conditional.enabled", "false");

      assertThat(
              S3Access.check(
                  LazySession.of(spark),
                  pipeline(bucket.uri("state"), "path = \"" + bucket.uri("revenue") + "\"")))
          .singleElement()
          .asString()
          .contains("can be lost", "cannot create a file conditionally", "Hadoop 3.4.2");
    }
  }

  @Test
  void aNewCatalogTableInALocalWarehouseGetsNone() {
    assertThat(
            S3Access.check(
                LazySession.of(SharedSpark.session()),
                pipeline("/state", "table = \"default.not_yet_there\"")))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"hadoop, 1", "glue, 0"})
  void ofIcebergsCatalogsOnlyAFolderOnS3GetsOne(String type, int warnings) {
    String text =
        """
        backfill {
          state = /state
          catalogs.own { type = %s, warehouse = "s3a://unreached/lake" }
          tables.revenue { table = own.shop.revenue, grain = none, sql = "SELECT 1 AS one" }
        }
        """
            .formatted(type);

    assertThat(
            S3Access.check(
                LazySession.of(SharedSpark.session()),
                PipelineLoader.load("/p.conf", location -> text, List.of(), Map.of())))
        .hasSize(warnings);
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
