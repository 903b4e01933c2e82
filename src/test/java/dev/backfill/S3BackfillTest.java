package dev.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.io.FileAccess;
import dev.backfill.launch.Sessions;
import dev.backfill.spark.EarlySettings;
import dev.backfill.spark.LazySession;
import dev.backfill.testing.S3Gateway.Call;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class S3BackfillTest {
  @Test
  void aBackfillRunsWithEverythingOnS3AndWithinTheIamPolicy() throws IOException {
    try (S3Pipeline pipeline = new S3Pipeline("s3")) {
      pipeline.bucket.gateway().drain();
      String resultFile = "backfill/results/revenue.json";

      String output =
          pipeline.succeed(
              "run --start 2024-01-02 --end 2024-01-06 --result-file " + pipeline.uri(resultFile));

      List<Call> calls = pipeline.bucket.gateway().drain();
      assertThat(pipeline.rows())
          .isEqualTo(
              Stream.concat(S3Pipeline.old(1, 1).stream(), S3Pipeline.computed(2, 6).stream())
                  .toList());
      assertThat(output).doesNotContain("can be lost");
      assertThat(new FileAccess(pipeline.bucket.hadoop()).readText(pipeline.bucket.uri(resultFile)))
          .contains("\"status\":\"succeeded\"");
      assertThat(calls)
          .filteredOn(call -> call.isCommitTo("revenue"))
          .singleElement()
          .matches(call -> call.hasHeader("if-none-match"));
      assertThat(calls)
          .filteredOn(call -> call.isCommitTo("progress"))
          .isNotEmpty()
          .allMatch(call -> call.hasHeader("if-none-match"));
      assertThat(calls.stream().flatMap(IamPolicy::needs))
          .isNotEmpty()
          .allMatch(new IamPolicy()::allows);
    }
  }

  @Tag("slow")
  @Test
  void withoutSparkTheBucketIsReachedAsWithIt() throws IOException {
    try (S3Pipeline pipeline = new S3Pipeline("s3")) {
      Properties system = new Properties();
      system.putAll(pipeline.bucket.sparkSettings());
      Optional<EarlySettings> earlySettings = Sessions.earlySettings(system);
      LazySession asleep =
          LazySession.onDemand(
              () -> {
                throw new AssertionError("Spark was started");
              },
              () -> earlySettings);
      Function<String, String> withSpark =
          words ->
              pipeline.succeed(
                  LazySession.onDemand(() -> pipeline.spark, asleep::earlySettings), words);
      String days = " --start 2024-01-01 --end 2024-01-06";
      assertThat(withSpark.apply("run" + days)).doesNotContain("Nothing to do");
      pipeline.bucket.gateway().drain();

      assertThat(pipeline.succeed(asleep, "run" + days))
          .contains("Nothing to do")
          .doesNotContain("can be lost");

      List<Call> calls = pipeline.bucket.gateway().drain();
      assertThat(calls).isNotEmpty().noneMatch(call -> call.isCommitTo("progress"));
      assertThat(calls.stream().flatMap(IamPolicy::needs)).allMatch(new IamPolicy()::allows);

      new FileAccess(pipeline.bucket.hadoop())
          .writeText(
              pipeline.bucket.uri("raw/orders/late.csv"), "day,country,total\n2024-01-02,FR,1");
      assertThat(withSpark.apply("plan" + days)).contains("input-changed");
    }
  }
}
