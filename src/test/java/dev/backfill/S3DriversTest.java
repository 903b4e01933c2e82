package dev.backfill;

import static dev.backfill.S3Pipeline.computed;
import static dev.backfill.S3Pipeline.old;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Status;
import dev.backfill.io.FileAccess;
import dev.backfill.testing.Jvm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Driver processes on S3 that are killed, stopped, or race each other. The gateway sets the moment.
 */
@Tag("slow")
class S3DriversTest {
  private static final String THREE_BATCHES =
      "run --start 2024-01-01 --end 2024-01-06 --batch-size 2 --id fix";
  private static final String FIRST_HALF = "run --start 2024-01-01 --end 2024-01-03";
  private static final String SECOND_HALF = "run --start 2024-01-04 --end 2024-01-06";

  @TempDir Path folder;
  private S3Pipeline pipeline;
  private final AtomicBoolean held = new AtomicBoolean();
  private final CountDownLatch release = new CountDownLatch(1);

  @BeforeEach
  void createPipeline() throws IOException {
    pipeline = new S3Pipeline("s3a");
  }

  @AfterEach
  void closePipeline() throws IOException {
    pipeline.close();
  }

  private Jvm start(String words) throws IOException {
    return pipeline.start(folder, words, Map.of());
  }

  private void holdTheFirstCommitOnItsWayToS3() {
    pipeline
        .bucket
        .gateway()
        .intercept(
            (call, server) -> {
              if (call.isCommitTo("revenue") && held.compareAndSet(false, true)) {
                release.await();
              }
              return server.call();
            });
  }

  private void assertRows(List<String> earlier, List<String> later) {
    assertThat(pipeline.rows()).isEqualTo(Stream.concat(earlier.stream(), later.stream()).toList());
  }

  @Test
  void afterKill9BetweenACommitAndItsRecordTheSameCommandFinishesAndUndoStillWorks()
      throws Exception {
    AtomicInteger commits = new AtomicInteger();
    pipeline
        .bucket
        .gateway()
        .intercept(
            (call, server) -> {
              byte[] reply = server.call();
              if (call.isCommitTo("revenue") && commits.incrementAndGet() == 2) {
                held.set(true);
                release.await();
              }
              return reply;
            });
    try (Jvm driver = start(THREE_BATCHES)) {
      driver.await(held::get);
      driver.kill();
      assertThat(driver.exitCode()).isEqualTo(128 + 9);
    }
    assertRows(computed(1, 4), old(5, 6));
    assertThat(pipeline.finishers("2024-01-03")).isEmpty();

    pipeline.succeed(THREE_BATCHES);

    assertThat(pipeline.rows()).isEqualTo(computed(1, 6));
    assertThat(pipeline.commits()).isEqualTo(3);
    pipeline.succeed("undo fix");
    assertThat(pipeline.rows()).isEqualTo(old(1, 6));
  }

  @Test
  @Tag("long")
  void sigtermLetsTheBatchFinishAndSaysHowToResume() throws Exception {
    holdTheFirstCommitOnItsWayToS3();
    try (Jvm driver = start(THREE_BATCHES + " --json")) {
      driver.await(held::get);
      driver.terminate();
      driver.await(() -> driver.stderr().contains("Stopping after the current batch"));
      release.countDown();

      assertThat(driver.exitCode()).as(driver::toString).isEqualTo(128 + 15);
      assertThat(driver.stdout().lines())
          .singleElement()
          .asString()
          .contains("\"status\":\"incomplete\"");
      assertThat(driver.stderr())
          .contains("resume fix")
          .doesNotContain("INFO", "WARN", "Exception");
    }
    assertRows(computed(1, 2), old(3, 6));
    assertThat(pipeline.finishers("2024-01-02")).containsExactly("fix");

    pipeline.succeed("resume fix");

    assertThat(pipeline.rows()).isEqualTo(computed(1, 6));
  }

  @Test
  void twoDriversThatRaceForOneVersionOnDisjointRangesLoseNoCommit() throws Exception {
    CountDownLatch bothAtTheirCommit = new CountDownLatch(2);
    pipeline
        .bucket
        .gateway()
        .intercept(
            (call, server) -> {
              if (call.isCommitTo("revenue") && call.target().endsWith("01.json")) {
                bothAtTheirCommit.countDown();
                bothAtTheirCommit.await();
                // One at a time, so that the server's own atomicity is not what is tested.
                synchronized (bothAtTheirCommit) {
                  return server.call();
                }
              }
              return server.call();
            });
    try (Jvm first = start(FIRST_HALF + " --id first");
        Jvm second = start(SECOND_HALF + " --id second")) {
      first.await(() -> bothAtTheirCommit.getCount() == 0 || !second.isAlive());
      assertThat(second.exitCode()).as(second::toString).isZero();
      assertThat(first.exitCode()).as(first::toString).isZero();
    }

    assertThat(bothAtTheirCommit.getCount()).isZero();
    assertThat(pipeline.rows()).isEqualTo(computed(1, 6));
    assertThat(pipeline.commits()).isEqualTo(2);
    assertThat(pipeline.finishers("2024-01-03")).containsExactly("first");
    assertThat(pipeline.finishers("2024-01-04")).containsExactly("second");
  }

  @Test
  @Tag("long")
  void withDeltasDefaultLogStoreTheRaceLosesAnAcknowledgedCommitAsTheRefusalSays()
      throws Exception {
    holdTheFirstCommitOnItsWayToS3();
    try (Jvm careless =
        pipeline.start(
            folder,
            FIRST_HALF + " --set only-writer=true",
            Map.of("spark.delta.logStore.s3a.impl", "io.delta.storage.S3SingleDriverLogStore"))) {
      careless.await(held::get);
      pipeline.succeed(SECOND_HALF);
      assertRows(old(1, 3), computed(4, 6));
      release.countDown();

      assertThat(careless.exitCode()).as(careless::toString).isZero();
    }

    assertThat(pipeline.commits()).isEqualTo(1);
    assertThat(
            new FileAccess(pipeline.bucket.hadoop())
                .readText(
                    pipeline.bucket.uri("warehouse/revenue/_delta_log/00000000000000000001.json")))
        .contains("day=2024-01-01/")
        .doesNotContain("day=2024-01-04/");
  }

  @Test
  @Tag("long")
  void case22OfTwoDriversOnOneDayTheLaterWinsAndTheEarlierIsTold() throws Exception {
    holdTheFirstCommitOnItsWayToS3();
    try (Jvm british = start("run --dates 2024-01-02 --id uk --set vars.country=UK")) {
      british.await(held::get);
      pipeline.succeed("run --dates 2024-01-02 --id fr --set vars.country=FR");
      release.countDown();

      assertThat(british.exitCode()).as(british::toString).isEqualTo(Status.OVERTAKEN.exitCode());
      assertThat(british.stdout()).contains("2024-01-02");
    }

    assertThat(pipeline.rows())
        .filteredOn(row -> row.startsWith("2024-01-02"))
        .containsExactly("2024-01-02,FR,2");
    assertThat(pipeline.finishers("2024-01-02")).containsExactly("fr");
  }

  @Test
  @Tag("long")
  void aLoadThatLandsWhileACommitIsOnItsWayIsNotOverwritten() throws Exception {
    holdTheFirstCommitOnItsWayToS3();

    // No row matches, so the day is to be cleared, by replaceWhere.
    try (Jvm driver = start("run --dates 2024-01-02 --set vars.country=none")) {
      driver.await(held::get);
      pipeline
          .spark
          .sql("SELECT DATE '2024-01-02' AS day, 'new' AS country, 1L AS total")
          .write()
          .format("delta")
          .mode("append")
          .save(pipeline.uri("warehouse/revenue"));
      release.countDown();

      assertThat(driver.exitCode()).as(driver::toString).isEqualTo(Status.OVERTAKEN.exitCode());
    }

    assertThat(pipeline.rows()).contains("2024-01-02,new,1", "2024-01-02,old,0");
  }
}
