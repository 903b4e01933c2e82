package dev.backfill.api;

/** Why a partition is computed: the first of these that holds. */
public enum Reason implements Labelled {
  MISSING,
  FAILED,
  UNDONE,
  LOGIC_CHANGED,
  INPUT_CHANGED,
  TARGET_CHANGED,
  WAS_OPEN,
  FORCED,
  ROLLING,
  /** It is not computed: an input has lost rows that it read, so it keeps its stored rows. */
  EXPIRED,
  /**
   * Only in {@code status}: it is what its inputs give, but a table that it reads is out of date.
   */
  UPSTREAM_STALE
}
