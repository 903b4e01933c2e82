package dev.backfill.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PinnedSessionTest {
  private static final String QUERY =
      "SELECT CAST(1 AS DECIMAL(38,10)) / CAST(3 AS DECIMAL(38,10)), to_json(named_struct('a', int(NULL))), CAST(array(1, NULL) AS STRING), typeof(TIMESTAMP '2024-01-01'), 'a\\tb'";

  @TempDir Path folder;

  @Test
  void noSettingOfTheClusterChangesANumberOrAStoredTime() {
    SparkSession cluster = SharedSpark.session().newSession();
    Map.of(
            "spark.sql.decimalOperations.allowPrecisionLoss", "false",
            "spark.sql.jsonGenerator.ignoreNullFields", "false",
            "spark.sql.legacy.castComplexTypesToString.enabled", "true",
            "spark.sql.timestampType", "TIMESTAMP_NTZ",
            "spark.sql.parquet.outputTimestampType", "TIMESTAMP_MILLIS")
        .forEach(cluster.conf()::set);
    SparkSession pinned = PinnedSession.from(cluster, ZoneOffset.UTC);

    assertThat(Rows.of(pinned.sql(QUERY))).containsExactly("0.333333={}=[1, null]=timestamp=a\tb");
    assertThat(Rows.of(cluster.sql(QUERY)).get(0)).startsWith("0.333333333333333333=");
    pinned.sql("SELECT timestamp_micros(123456) AS at").write().parquet(folder + "/rows");
    assertThat(Rows.of(pinned.read().parquet(folder + "/rows")))
        .containsExactly("1970-01-01T00:00:00.123456Z");
  }

  @Test
  void onlyWhatTunesOrConnectsIsTakenOver() {
    Map<String, String> wanted =
        Map.of(
            "spark.sql.shuffle.partitions", "7",
            "spark.sql.files.maxPartitionBytes", "1000000",
            "spark.sql.catalog.other.uri", "somewhere",
            "spark.sql.plugin.setting", "on",
            "spark.databricks.delta.optimizeWrite.enabled", "true",
            "fs.s3a.connection.maximum", "9");
    Map<String, String> unwanted =
        Map.of(
            "spark.sql.files.ignoreCorruptFiles", "true",
            "spark.sql.groupByOrdinal", "false",
            "spark.sql.mapKeyDedupPolicy", "LAST_WIN",
            "spark.sql.legacy.ofALaterSpark", "true",
            "spark.databricks.delta.replaceWhere.constraintCheck.enabled", "false",
            "spark.databricks.delta.write.txnAppId", "theirs");
    SparkSession cluster = SharedSpark.session().newSession();
    wanted.forEach(cluster.conf()::set);
    unwanted.forEach(cluster.conf()::set);

    SQLConf pinned = PinnedSession.from(cluster, ZoneOffset.UTC).sessionState().conf();

    wanted.forEach((key, value) -> assertThat(pinned.getConfString(key)).isEqualTo(value));
    assertThat(unwanted.keySet()).noneMatch(pinned::contains);
  }
}
