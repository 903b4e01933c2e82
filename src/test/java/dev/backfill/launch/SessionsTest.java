package dev.backfill.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Properties;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SessionsTest {
  private static final String DELTA = "io.delta.sql.DeltaSparkSessionExtension";
  private static final String S3A_STORE = "spark.delta.logStore.s3a.impl";

  private static Map<String, String> additionsTo(String key, String value) {
    return Sessions.additionsTo(new SparkConf(false).set(key, value));
  }

  @Test
  void withNoMasterTheSessionIsLocalAndHasDelta() {
    assertThat(Sessions.additionsTo(new SparkConf(false)))
        .containsEntry("spark.sql.extensions", DELTA)
        .containsEntry(S3A_STORE, "dev.backfill.ConditionalLogStore")
        .containsKeys(
            "spark.master", "spark.sql.shuffle.partitions", "spark.sql.catalog.spark_catalog");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "yarn",
        "spark://127.0.0.1:7077",
        "k8s://https://127.0.0.1:6443",
        "local-cluster[2,1,1024]"
      })
  void aClusterGetsNoLocalSetting(String master) {
    assertThat(additionsTo("spark.master", master).keySet())
        .contains("spark.sql.extensions")
        .doesNotContainAnyElementsOf(LocalSettings.forCores(2).keySet());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spark.sql.shuffle.partitions",
        "spark.sql.catalog.spark_catalog",
        "spark.app.name",
        S3A_STORE
      })
  void theUsersSettingIsKept(String key) {
    assertThat(Sessions.additionsTo(new SparkConf(false))).containsKey(key);
    assertThat(additionsTo(key, "theirs")).doesNotContainKey(key);
  }

  @Test
  void deltaJoinsTheUsersExtensionsOnce() {
    assertThat(additionsTo("spark.sql.extensions", "com.acme.Rules"))
        .containsEntry("spark.sql.extensions", "com.acme.Rules," + DELTA);
    assertThat(additionsTo("spark.sql.extensions", DELTA))
        .doesNotContainKey("spark.sql.extensions");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"spark.delta.logStore.class", "delta.logStore.class", "delta.logStore.s3a.impl"})
  void anotherLogStoreIsRespectedUnderEachOfItsKeys(String key) {
    assertThat(additionsTo(key, "io.delta.storage.S3DynamoDBLogStore"))
        .doesNotContainKey(S3A_STORE);
  }

  @ParameterizedTest
  @CsvSource({
    "yarn, cluster, , false, YARN_CLUSTER",
    "yarn, client, , false, OWN_PROCESS",
    "spark://127.0.0.1:7077, cluster, , false, OWN_PROCESS",
    "local[2], client, 17.3, false, HOSTED",
    "yarn, cluster, , true, HOSTED"
  })
  void theJobExitsOnlyAProcessOfItsOwn(
      String master, String mode, String databricks, boolean sessionExists, Platform expected) {
    Properties system = new Properties();
    system.putAll(Map.of("spark.master", master, "spark.submit.deployMode", mode));
    Map<String, String> environment =
        databricks == null ? Map.of() : Map.of("DATABRICKS_RUNTIME_VERSION", databricks);

    assertThat(Platform.detect(environment, system, sessionExists)).isEqualTo(expected);
  }
}
