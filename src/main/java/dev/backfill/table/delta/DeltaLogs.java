package dev.backfill.table.delta;

import dev.backfill.config.Location;
import dev.backfill.io.FileAccess;
import dev.backfill.spark.SparkNeeded;
import dev.backfill.table.Landmark;
import dev.backfill.table.TableLogs;
import java.util.Optional;

/** Follows Delta tables that are given by path. */
public final class DeltaLogs implements TableLogs {
  /** Beyond that, Spark's start is the smaller cost, and a run then sets a newer landmark. */
  private static final int MOST_COMMITS = 200;

  private final FileAccess files;

  public DeltaLogs(FileAccess files) {
    this.files = files;
  }

  @Override
  public Followed follow(Location location, Landmark since) {
    CommitLog log = new CommitLog(files, pathOf(location));
    LogListing listing = log.listing();
    if (!listing.footing(CommitLog.versionOf(since.snapshotId())).equals(since.footing())) {
      throw new SparkNeeded();
    }
    String stamp =
        newest(log, listing, since.snapshotId(), since.isRigid()).orElseThrow(SparkNeeded::new);
    return new Followed(
        stamp,
        time ->
            new LogChanges(
                log,
                listing.latestVersion(),
                since.mapsColumns() ? null : time,
                version -> {
                  throw new SparkNeeded();
                }));
  }

  /**
   * The newest commit's stamp, if a known one is still there and those after it changed nothing but
   * rows.
   */
  static Optional<String> newest(CommitLog log, LogListing listing, String known, boolean isRigid) {
    long first = CommitLog.versionOf(known);
    long last = listing.latestVersion();
    if (first < 0
        || last - first > (isRigid ? 0 : MOST_COMMITS)
        || !log.stamp(first).equals(known)) {
      return Optional.empty();
    }
    Optional<String> stamp = Optional.of(known);
    for (long version = first + 1; version <= last && stamp.isPresent(); version++) {
      stamp = log.stampIfOnlyRows(version);
    }
    return stamp;
  }

  @Override
  public Optional<String> tableId(Location location) {
    String path = pathOf(location);
    if (files.list(path).isEmpty()) {
      return Optional.empty();
    }
    CommitLog log = new CommitLog(files, path);
    return Optional.of(
        log.checksum(log.latestVersion())
            .flatMap(DeltaMetadata::inChecksum)
            .orElseThrow(SparkNeeded::new)
            .tableId());
  }

  private static String pathOf(Location location) {
    return Optional.ofNullable(location.path()).orElseThrow(SparkNeeded::new);
  }
}
