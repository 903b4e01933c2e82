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
  EXPIRED
}
