package dev.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.databricks.sdk.service.jobs.CreateJob;
import com.databricks.sdk.service.jobs.JobParameterDefinition;
import com.databricks.sdk.service.jobs.Task;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.backfill.cli.Cli;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.deploy.SparkSubmitArguments;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.collection.JavaConverters;

/**
 * The job files' shape. Their arguments go through Spark's and the job's own parsers; no service is
 * called.
 */
class JobDefinitionsTest {
  private static final ObjectMapper STRICT =
      new ObjectMapper().enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
  private static final String JAR = "s3://my-bucket/backfill/backfill.jar";
  private static final List<String> COMMAND =
      List.of(
          "run",
          "--config",
          "s3a://my-bucket/backfill/revenue.conf",
          "--affected-by",
          "orders: region = 'EU'");

  private static JsonNode read(String name) throws IOException {
    return STRICT.readTree(new File("submit-scripts", name));
  }

  private static List<String> strings(JsonNode array) {
    return List.of(STRICT.convertValue(array, String[].class));
  }

  /** Parses spark-submit's words, then those that it would hand to the job. */
  @SuppressWarnings("deprecation") // The only converter that Scala 2.12 and 2.13 share.
  private static SparkSubmitArguments submit(List<String> words) {
    SparkSubmitArguments parsed =
        new SparkSubmitArguments(
            JavaConverters.asScalaBuffer(words).toList(),
            new scala.collection.immutable.Map.Map1<>("HADOOP_CONF_DIR", "unused"));
    assertThat(parsed.mainClass()).isEqualTo(Main.class.getName());
    assertThat(parsed.primaryResource()).isEqualTo(JAR);
    assertThat(JavaConverters.bufferAsJavaList(parsed.childArgs())).startsWith("run");
    Cli.parse(JavaConverters.bufferAsJavaList(parsed.childArgs()).toArray(String[]::new));
    return parsed;
  }

  private static Process script(Map<String, String> environment, String options)
      throws IOException {
    List<String> words =
        new ArrayList<>(List.of("bash", "submit-scripts/spark-submit.sh", "--print"));
    words.addAll(List.of(options.split(" ")));
    words.add("--");
    words.addAll(COMMAND);
    ProcessBuilder builder = new ProcessBuilder(words).redirectErrorStream(true);
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.startsWith("BACKFILL_") || name.startsWith("SPARK_"));
    builder.environment().putAll(environment);
    return builder.start();
  }

  private static SparkSubmitArguments submitByScript(String packages, String options)
      throws IOException {
    List<String> words =
        script(Map.of("BACKFILL_JAR", JAR, "BACKFILL_PACKAGES", packages), options)
            .inputReader(UTF_8)
            .lines()
            .toList();
    assertThat(words).startsWith("spark-submit").endsWith(COMMAND.toArray(String[]::new));
    return submit(words.subList(1, words.size()));
  }

  @ParameterizedTest
  @CsvSource({
    "yarn, client,",
    "yarn, cluster, spark.yarn.maxAppAttempts",
    "k8s://https://127.0.0.1:6443, client,",
    "k8s://https://127.0.0.1:6443, cluster,",
    "spark://127.0.0.1:7077, client,",
    "spark://127.0.0.1:7077, cluster, spark.standalone.submit.waitAppCompletion"
  })
  void theScriptSubmitsToEachManagerInEachMode(String master, String mode, String setting)
      throws IOException {
    SparkSubmitArguments parsed =
        submitByScript("", "--master " + master + " --deploy-mode=" + mode);

    assertThat(parsed.master()).isEqualTo(master);
    assertThat(parsed.deployMode()).isEqualTo(mode);
    assertThat(parsed.packages()).isNull();
    if (setting != null) {
      assertThat(parsed.sparkProperties().contains(setting)).as(setting).isTrue();
    }
  }

  @Test
  void theScriptKeepsTheUsersPackagesAndSettings() throws IOException {
    SparkSubmitArguments parsed =
        submitByScript(
            "io.delta:delta:1",
            "--master yarn --deploy-mode cluster --packages a:b:2 --conf spark.yarn.maxAppAttempts=3");

    assertThat(parsed.packages()).isEqualTo("io.delta:delta:1,a:b:2");
    assertThat(parsed.sparkProperties().get("spark.yarn.maxAppAttempts").get()).isEqualTo("3");
  }

  @Test
  void aPodFetchesPackagesIntoAFolderThatItMayWrite() throws IOException {
    String pod = "--master k8s://https://127.0.0.1:6443 --deploy-mode cluster";

    assertThat(submitByScript("a:b:1", pod).ivyRepoPath()).isEqualTo("/tmp/.ivy");
    assertThat(submitByScript("a:b:1", pod + " --conf spark.jars.ivy=/mine").ivyRepoPath())
        .isEqualTo("/mine");
  }

  @Test
  void theScriptRefusesAJarThatAPodCannotRead() throws Exception {
    Process script =
        script(Map.of(), "--master k8s://https://127.0.0.1:6443 --deploy-mode cluster");

    assertThat(new String(script.getInputStream().readAllBytes(), UTF_8))
        .contains("set BACKFILL_JAR");
    assertThat(script.waitFor()).isEqualTo(2);
  }

  @Test
  void theEmrStepHasTheFlatShapeOfTheAwsCli() throws IOException {
    JsonNode step = read("emr-step.json").get(0);
    List<String> words = strings(step.get("Args"));

    assertThat(step.fieldNames())
        .toIterable()
        .containsExactly("Type", "Name", "ActionOnFailure", "Jar", "Args");
    assertThat(step.get("Jar").asText()).isEqualTo("command-runner.jar");
    assertThat(words).startsWith("spark-submit");
    assertThat(submit(words.subList(1, words.size())).deployMode()).isEqualTo("cluster");
  }

  @Test
  void theEmrServerlessJobHasOneStringOfSparkOptions() throws IOException {
    JsonNode job = read("emr-serverless-job.json");
    JsonNode driver = job.get("jobDriver").get("sparkSubmit");
    List<String> words =
        new ArrayList<>(List.of(driver.get("sparkSubmitParameters").textValue().split(" ")));
    words.add(driver.get("entryPoint").textValue());
    words.addAll(strings(driver.get("entryPointArguments")));

    assertThat(job.fieldNames()).toIterable().contains("applicationId", "executionRoleArn");
    assertThat(driver.fieldNames())
        .toIterable()
        .containsExactly("entryPoint", "entryPointArguments", "sparkSubmitParameters");
    assertThat(submit(words).jars()).contains("/usr/share/aws/delta/lib/delta-spark.jar");
  }

  @Test
  void theDatabricksJobFitsTheSdksClassesAndTakesItsRangeFromJobParameters() throws IOException {
    JsonNode file = read("databricks-job.json");
    CreateJob job = STRICT.treeToValue(file, CreateJob.class);
    Task task = job.getTasks().iterator().next();
    String words = String.join("\n", task.getSparkJarTask().getParameters());
    for (JobParameterDefinition parameter : job.getParameters()) {
      String reference = "{{job.parameters." + parameter.getName() + "}}";
      assertThat(words).contains(reference);
      words = words.replace(reference, parameter.getDefault());
    }

    assertThat(task.getSparkJarTask().getMainClassName()).isEqualTo(Main.class.getName());
    assertThat(words).contains("--start", "--end").doesNotContain("{{");
    Cli.parse(words.lines().toArray(String[]::new));
  }

  @Test
  void theIamPolicyCannotWriteASourceOrDeleteATablesData() throws IOException {
    IamPolicy policy = new IamPolicy();

    assertThat(
            policy.allows(
                new IamPolicy.Need("s3:PutObject", "warehouse/revenue/day=2024-01-01/a.parquet")))
        .isTrue();
    assertThat(
            List.of(
                new IamPolicy.Need("s3:DeleteObject", "warehouse/revenue/day=2024-01-01/a.parquet"),
                new IamPolicy.Need("s3:PutObject", "raw/orders/a.csv"),
                new IamPolicy.Need("s3:PutObject", "backfill/backfill.jar"),
                new IamPolicy.Need("s3:GetObject", "warehouse/salaries/a.parquet")))
        .noneMatch(policy::allows);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "revenue/_backfill_creating",
        "revenue_$folder$",
        "revenue/day=2024-01-01_$folder$",
        "_backfill_$folder$"
      })
  void theIamPolicyLetsMarkersComeAndGo(String key) throws IOException {
    assertThat(List.of("s3:GetObject", "s3:PutObject", "s3:DeleteObject"))
        .map(action -> new IamPolicy.Need(action, "warehouse/" + key))
        .allMatch(new IamPolicy()::allows);
  }

  @ParameterizedTest
  @ValueSource(strings = {"demo.txt", "demo-console.txt", "training.txt"})
  void theScriptedCommandsParse(String name) throws IOException {
    assertThat(Files.readAllLines(Path.of("submit-scripts", "lib", name)))
        .filteredOn(line -> !line.isBlank() && !line.startsWith("#"))
        .isNotEmpty()
        .allSatisfy(line -> Cli.parse(Script.words(line)));
  }
}
