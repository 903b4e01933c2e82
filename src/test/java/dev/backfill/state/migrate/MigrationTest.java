package dev.backfill.state.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Impact;
import dev.backfill.api.Totals;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.BackupHistory;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.state.StateJson;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class MigrationTest {
  private static String evidenceWith(String stamp, Digest digest) {
    return StateJson.write(
        new Evidence(
            "logic",
            Map.of("orders", new InputMark(stamp, "", digest, List.of(), null, null, null, null)),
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

  @Test
  void aBackupOfFormat1HasAPartitionsRowsOnlyIfItIsTheFirst() {
    Digest original = new Digest(1, 1);
    Digest first = new Digest(2, 2);
    Digest second = new Digest(3, 3);
    List<Backup> backups =
        Migration.backups(List.of(format1("a", original, first), format1("b", first, second)));
    BackupHistory history = new BackupHistory(backups, snapshot -> Optional.empty());

    assertThat(history.landed("day", second))
        .extracting(step -> step.backup().folder())
        .containsExactly("a");
    assertThat(history.wrote("day", second)).isTrue();
  }

  private static Backup format1(String folder, Digest before, Digest after) {
    return new Backup(
        1,
        folder,
        "",
        false,
        List.of(new Backup.Item("day", before, Totals.NONE, after, null)),
        null,
        null);
  }
}
