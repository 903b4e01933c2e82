package dev.backfill.source;

import dev.backfill.time.Window;

/** Names the state of an input's rows, and tells what has changed since, without reading them. */
public interface Stamps {
  /** Names the state of the rows in a window. */
  String stamp(Window window);

  /** False only if the window's rows are certainly those that the stamp was taken of. */
  boolean mayHaveChanged(String stamp, Window window);

  /** False only if the window certainly still has every row that the stamp was taken of. */
  default boolean mayHaveLost(String stamp, Window window) {
    return mayHaveChanged(stamp, window);
  }

  /** Whether a stamp that still holds must be renewed now, or could soon no longer be judged. */
  default boolean isFading(String stamp, Window window) {
    return false;
  }

  /** Whether its history shows that a column has changed its type since the stamp was taken. */
  default boolean wasRetypedSince(String stamp) {
    return false;
  }
}
