package dev.backfill.rows;

import dev.backfill.api.Totals;
import dev.backfill.ledger.Digest;

/**
 * One partition's rows in brief.
 *
 * @param offStart how many hold another value than the partition's start
 */
public record Summary(Digest digest, Totals totals, long offStart) {
  public static final Summary EMPTY = new Summary(Digest.EMPTY, Totals.NONE, 0);

  public boolean isEmpty() {
    return digest.rows() == 0;
  }
}
