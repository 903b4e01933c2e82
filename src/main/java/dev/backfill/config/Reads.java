package dev.backfill.config;

import dev.backfill.time.Reach;

/** How far an input's window reaches beyond a partition. */
public record Reads(Reach before, Reach after) {
  /** {@code reads.x = partition} */
  public static final Reads OWN_WINDOW = new Reads(Reach.NONE, Reach.NONE);

  /** {@code reads.x = all}: every row, also one whose time is NULL. */
  public static final Reads ALL = new Reads(Reach.ALL, Reach.ALL);
}
