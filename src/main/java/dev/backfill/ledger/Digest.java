package dev.backfill.ledger;

/**
 * Rows reduced to their count and the sum of their hashes, modulo 2^64. Digests add up, in any
 * order.
 */
public record Digest(long rows, long hash) {
  public static final Digest EMPTY = new Digest(0, 0);

  public Digest plus(Digest other) {
    return new Digest(rows + other.rows, hash + other.hash);
  }

  public Digest minus(Digest other) {
    return new Digest(rows - other.rows, hash - other.hash);
  }
}
