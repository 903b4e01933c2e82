package dev.backfill.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Impact;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MigrationTest {
  private static String evidenceWith(String stamp, Digest digest) {
    return StateJson.write(
        new Evidence(
            "logic",
            Map.of("orders", new InputMark(stamp, "", digest, List.of(), null, null)),
            Instant.EPOCH,
            false,
            "",
            Digest.EMPTY,
            Digest.EMPTY,
            Impact.NONE));
  }

  private static String stampOf(int format, String stamp, Digest digest) {
    return Migration.evidence(format, evidenceWith(stamp, digest)).inputs().get("orders").stamp();
  }

  @Test
  void anOlderStampOfFilesGivesWayToItsDigestOrHoldsForWhatItKnows() {
    assertThat(stampOf(2, "files:ab", new Digest(1, 1))).isEmpty();
    assertThat(stampOf(1, "files:ab", null)).isEqualTo("files:ab:");
    assertThat(stampOf(2, "7:delta", null)).isEqualTo("7:delta");
    assertThat(stampOf(3, "files:ab:cd", new Digest(1, 1))).isEqualTo("files:ab:cd");
  }
}
