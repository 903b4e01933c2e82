package dev.backfill.history;

import dev.backfill.api.Labelled;
import dev.backfill.api.Reason;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code status} shows.
 *
 * @param backfills newest first; a queued request has the state {@code queued}
 */
public record Overview(List<Coverage> tables, List<BackfillSummary> backfills) {

  /**
   * A table's partitions, oldest first and without gaps, from its first known one to its last.
   *
   * @param lastProcessed the newest partition that was ever finished
   */
  public record Coverage(
      String table, Grain grain, List<Cell> cells, @Nullable Partition lastProcessed) {}

  /**
   * One partition's standing.
   *
   * @param reason why a stale partition is stale
   * @param backfillId the backfill that finished, failed, staged or claimed it
   */
  public record Cell(
      Partition partition,
      Standing standing,
      @Nullable Reason reason,
      @Nullable String backfillId,
      @Nullable String error) {}

  /** Where a partition stands. */
  public enum Standing implements Labelled {
    DONE,
    STALE,
    FAILED,
    STAGED,
    /** Claimed by an unfinished backfill. */
    PENDING,
    MISSING
  }
}
