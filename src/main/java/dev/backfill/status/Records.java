package dev.backfill.status;

import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.BackfillRecord;
import java.util.Map;
import java.util.Set;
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
   * @param done while it is open, the partitions that it has written or staged
   * @param claimed those that it has still to do
   * @param written the tables that hold rows which it wrote
   * @param rivals the other backfills that have claimed some of its partitions
   * @param approvals present while it is staged
   */
  public record Backfill(
      BackfillRecord record,
      long done,
      long claimed,
      Set<String> written,
      Set<String> rivals,
      @Nullable Approvals approvals) {}
}
