package dev.backfill.config;

import dev.backfill.time.Reach;

/** How far an input's window reaches beyond a partition. */
public record Reads(Reach before, Reach after) {
  public static final Reads OWN_WINDOW = new Reads(Reach.NONE, Reach.NONE);
}
