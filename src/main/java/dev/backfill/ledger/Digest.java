package dev.backfill.ledger;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * Rows reduced to their count and the sum of their hashes, modulo 2^64. Digests add up, in any
 * order.
 *
 * @param detail a second sum, over what {@code hash} cannot see: the types inside a VARIANT, and
 *     the sign of a zero. Absent where no column has such a type, and in records of older releases.
 */
public record Digest(long rows, long hash, @Nullable Long detail) {
  public static final Digest EMPTY = new Digest(0, 0);

  public Digest(long rows, long hash) {
    this(rows, hash, null);
  }

  public Digest plus(Digest other) {
    return plus(other, 1);
  }

  public Digest minus(Digest other) {
    return plus(other, -1);
  }

  private Digest plus(Digest other, int times) {
    return new Digest(
        rows + times * other.rows,
        hash + times * other.hash,
        other.detail == null
            ? detail
            : Long.valueOf(requireNonNullElse(detail, 0L) + times * other.detail));
  }

  /** Whether both stand for the same rows. The detail counts only where both have one. */
  public boolean matches(@Nullable Digest other) {
    return other != null
        && rows == other.rows
        && hash == other.hash
        && (detail == null || other.detail == null || detail.equals(other.detail));
  }
}
