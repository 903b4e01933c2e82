package dev.backfill.rows;

import dev.backfill.api.Totals;
import dev.backfill.ledger.Digest;

/**
 * The digest and totals of one partition's rows.
 *
 * @param offStart how many rows hold another value than the partition's start in their partition
 *     column
 */
public record Summary(Digest digest, Totals totals, long offStart) {
  public static final Summary EMPTY = new Summary(Digest.EMPTY, Totals.NONE, 0);

  public boolean isEmpty() {
    return digest.rows() == 0;
  }
}
