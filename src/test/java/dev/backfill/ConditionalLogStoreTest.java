package dev.backfill;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.io.FileAccess;
import dev.backfill.testing.S3Bucket;
import dev.backfill.testing.S3Gateway;
import io.delta.storage.LogStore;
import io.delta.storage.S3SingleDriverLogStore;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConditionalLogStoreTest {
  private S3Bucket bucket;
  private Configuration hadoop;
  private Path commit;
  private final AtomicBoolean fired = new AtomicBoolean();

  @BeforeEach
  void createBucket() throws IOException {
    bucket = new S3Bucket();
    hadoop = bucket.hadoop();
    commit = new Path(bucket.uri("t/_delta_log/00000000000000000001.json"));
  }

  @AfterEach
  void closeBucket() throws IOException {
    bucket.close();
  }

  private void write(LogStore store, String action) throws IOException {
    store.write(commit, List.of(action).iterator(), false, hadoop);
  }

  private void write(String action) throws IOException {
    write(new ConditionalLogStore(hadoop), action);
  }

  private String stored() {
    return new FileAccess(hadoop).readText(commit.toString());
  }

  private void onFirstCommit(S3Gateway.Interceptor fault) {
    bucket
        .gateway()
        .intercept(
            (call, server) ->
                call.isCommitTo("t") && fired.compareAndSet(false, true)
                    ? fault.reply(call, server)
                    : server.call());
  }

  private void letARivalCommitFirst() {
    onFirstCommit(
        (call, server) -> {
          write("rival");
          return server.call();
        });
  }

  @Test
  void theLoserOfARaceIsToldAndTheWinnerStays() {
    letARivalCommitFirst();

    assertThatThrownBy(() -> write("mine"))
        .isInstanceOf(FileAlreadyExistsException.class)
        .hasMessage(commit.toString());
    assertThat(stored()).isEqualTo("rival\n");
  }

  @Test
  void deltasDefaultStoreOverwritesTheWinnerOfTheSameRace() throws IOException {
    letARivalCommitFirst();

    write(new S3SingleDriverLogStore(hadoop), "mine");

    assertThat(bucket.gateway().drain()).filteredOn(call -> call.isCommitTo("t")).hasSize(2);
    assertThat(stored()).isEqualTo("mine\n");
  }

  @Test
  void aCommitWhoseReplyWasLostSucceeds() throws IOException {
    onFirstCommit(
        (call, server) -> {
          server.call();
          return new byte[0];
        });

    write("mine");

    assertThat(bucket.gateway().drain()).filteredOn(call -> call.isCommitTo("t")).hasSize(2);
    assertThat(stored()).isEqualTo("mine\n");
  }

  @Test
  void aConflictWithARequestThatNeverLandedIsRetried() throws IOException {
    onFirstCommit((call, server) -> S3Gateway.error(409, "ConditionalRequestConflict"));

    write("mine");

    assertThat(fired).isTrue();
    assertThat(stored()).isEqualTo("mine\n");
  }

  @Test
  void aDeniedCommitIsAnErrorAndNoConflict() {
    onFirstCommit((call, server) -> S3Gateway.error(403, "AccessDenied"));

    assertThatThrownBy(() -> write("mine"))
        .isInstanceOf(java.nio.file.AccessDeniedException.class)
        .hasMessageContaining("injected");
  }

  @Test
  void anEarlierCommitIsSparedWithoutRelyingOnTheServer() throws IOException {
    write("first");
    bucket.gateway().drain();

    assertThatThrownBy(() -> write("second")).isInstanceOf(FileAlreadyExistsException.class);
    assertThat(bucket.gateway().drain()).noneMatch(call -> call.isCommitTo("t"));
  }

  @Test
  void withoutConditionalCreatesItWritesAsDeltaDoes() throws IOException {
    hadoop.setBoolean("fs.s3a.create.conditional.enabled", false);
    commit.getFileSystem(hadoop).mkdirs(commit.getParent());

    write("first");

    assertThatThrownBy(() -> write("second")).isInstanceOf(FileAlreadyExistsException.class);
    assertThat(stored()).isEqualTo("first\n");
  }

  @Test
  void theLogIsListedInOrderFromAVersionInOneRequest() throws IOException {
    LogStore store = new ConditionalLogStore(hadoop);
    assertThatThrownBy(() -> store.listFrom(commit, hadoop))
        .isInstanceOf(FileNotFoundException.class);
    for (String name : List.of("3", "1", "2")) {
      store.write(new Path(commit.getParent(), name), List.of(name).iterator(), false, hadoop);
    }
    bucket.gateway().drain();

    assertThat(store.listFrom(new Path(commit.getParent(), "2"), hadoop))
        .toIterable()
        .extracting(file -> file.getPath().getName())
        .containsExactly("2", "3");
    assertThat(bucket.gateway().drain()).hasSize(1);
  }
}
