package dev.backfill.api;

/** What happened to one partition. */
public enum Outcome implements Labelled {
  WRITTEN,
  /** Had rows, and now has none. */
  CLEARED,
  /** Recomputed, with the same rows. */
  UNCHANGED,
  /** Already done. */
  SKIPPED,
  STAGED,
  FAILED,
  /** An upstream partition in its window is failed, pending or was never built. */
  BLOCKED,
  PENDING,
  /** Keeps its rows, since an input has lost some of those that it read. */
  EXPIRED,
  /** Keeps its rows, since its period is closed. The change goes into the waiting stage. */
  FROZEN
}
