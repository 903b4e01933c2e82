package dev.backfill.table.iceberg;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/** The commits that led to an Iceberg table's current snapshot. */
final class Ancestry {
  static final String TOKEN = "backfill.token";

  private Ancestry() {}

  /** Oldest first. Empty where a commit has expired, or the table has been rolled back past it. */
  static Optional<List<Snapshot>> since(Table table, long snapshotId) {
    List<Snapshot> commits = new ArrayList<>();
    long at =
        table.currentSnapshot() == null ? Stamp.NO_SNAPSHOT : table.currentSnapshot().snapshotId();
    while (at != snapshotId) {
      Snapshot commit = table.snapshot(at);
      if (commit == null) {
        return Optional.empty();
      }
      commits.add(commit);
      at = parentOf(commit);
    }
    Collections.reverse(commits);
    return Optional.of(commits);
  }

  /** Whether REPLACE TABLE may have cut off the commits before this one. */
  static boolean isFreshStart(Snapshot commit) {
    return commit.parentId() == null && commit.sequenceNumber() > 1 && tokenOf(commit).isEmpty();
  }

  static long parentOf(Snapshot commit) {
    return requireNonNullElse(commit.parentId(), Stamp.NO_SNAPSHOT);
  }

  /** "" for another writer's commit. */
  static String tokenOf(Snapshot commit) {
    return commit.summary() == null ? "" : commit.summary().getOrDefault(TOKEN, "");
  }
}
