package dev.backfill.rows;

import dev.backfill.api.Totals;
import dev.backfill.ledger.Digest;
import java.util.List;

/**
 * One partition's rows in brief.
 *
 * @param offStart how many hold another value than the partition's start
 * @param notFinite the columns that have no sum, because of a NaN or an infinity
 */
public record Summary(Digest digest, Totals totals, long offStart, List<String> notFinite) {
  public static final Summary EMPTY = new Summary(Digest.EMPTY, Totals.NONE, 0, List.of());

  public boolean isEmpty() {
    return digest.rows() == 0;
  }
}
