package dev.backfill.table.delta;

import java.util.Optional;
import java.util.stream.LongStream;

/** The commits of a Delta table, by version. */
interface DeltaHistory {
  /** The newest version, or -1 where there is no commit. */
  long latestVersion();

  /**
   * Names a version, so that the same number of a dropped and recreated table does not match. Empty
   * when the commit has been cleaned up.
   */
  String stamp(long version);

  /** A commit's {@code userMetadata}, or "" for none. */
  String token(long version);

  /** Whether a stamp of a version up to the latest is certainly another table's. */
  boolean isOfAnotherTable(String stamp);

  default LongStream versionsAfter(long version) {
    return LongStream.rangeClosed(version + 1, latestVersion());
  }

  /** The version of the commit that carries a token, if it landed after the given version. */
  default Optional<Long> find(String token, long after) {
    return versionsAfter(after).filter(version -> token(version).equals(token)).boxed().findFirst();
  }
}
