package dev.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.S3Gateway;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An S3 that misbehaves, with this JVM as the driver. */
@Tag("slow")
class S3FaultsTest {
  private static final String RUN = "run --start 2024-01-01 --end 2024-01-06 --id fix";

  private static void assertDoneExactlyOnce(S3Pipeline pipeline) {
    pipeline.bucket.gateway().intercept((call, server) -> server.call());
    assertThat(pipeline.rows()).isEqualTo(S3Pipeline.computed(1, 6));
    assertThat(pipeline.commits()).isEqualTo(1);
    assertThat(pipeline.finishers("2024-01-03")).containsExactly("fix");
  }

  @Test
  void aSpellOf503sLosesNothingAndRepeatsNothing() throws IOException {
    try (S3Pipeline pipeline = new S3Pipeline("s3a")) {
      // More in a row than the AWS SDK retries by itself, from the data commit on; and a few
      // elsewhere.
      int spell = 8;
      AtomicInteger sinceCommit = new AtomicInteger();
      AtomicInteger requests = new AtomicInteger();
      pipeline
          .bucket
          .gateway()
          .intercept(
              (call, server) -> {
                boolean inSpell =
                    (call.isCommitTo("revenue") || sinceCommit.get() > 0)
                        && sinceCommit.incrementAndGet() <= spell;
                return inSpell || requests.incrementAndGet() % 25 == 0
                    ? S3Gateway.error(503, "SlowDown")
                    : server.call();
              });

      pipeline.succeed(RUN);

      assertThat(sinceCommit).hasValueGreaterThan(spell);
      assertThat(requests).hasValueGreaterThan(50);
      assertDoneExactlyOnce(pipeline);
    }
  }

  @Test
  void aLostReplyToEveryCommitLosesNothingAndRepeatsNothing() throws IOException {
    try (S3Pipeline pipeline = new S3Pipeline("s3a")) {
      Set<String> unanswered = ConcurrentHashMap.newKeySet();
      pipeline
          .bucket
          .gateway()
          .intercept(
              (call, server) -> {
                byte[] reply = server.call();
                return call.isCommitTo("(revenue|progress)") && unanswered.add(call.target())
                    ? new byte[0]
                    : reply;
              });

      pipeline.succeed(RUN);

      assertThat(unanswered)
          .anyMatch(target -> target.contains("/revenue/"))
          .anyMatch(target -> target.contains("/progress/"));
      assertDoneExactlyOnce(pipeline);
    }
  }
}
