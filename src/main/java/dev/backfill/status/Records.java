package dev.backfill.status;

import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.BackfillRecord;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the progress table says, with no look at any input. A partition that is done here may be
 * stale.
 *
 * @param sequence changes whenever anything is recorded
 * @param backfills by id
 */
public record Records(long sequence, Overview overview, Map<String, Backfill> backfills) {

  /**
   * One backfill.
   *
   * @param done the partitions that it was the last to finish, or has staged
   * @param claimed those that it has still to do
   * @param approvals present while it is staged
   */
  public record Backfill(
      BackfillRecord record, long done, long claimed, @Nullable Approvals approvals) {}
}
