package dev.backfill.source;

import dev.backfill.time.Window;

/** An input whose changes are told by stamps that also work without its rows. */
interface StampedInput extends Input {
  Stamps stamps();

  @Override
  default String stamp(Window window) {
    return stamps().stamp(window);
  }

  @Override
  default boolean mayHaveChanged(String stamp, Window window) {
    return stamps().mayHaveChanged(stamp, window);
  }

  @Override
  default boolean mayHaveLost(String stamp, Window window) {
    return stamps().mayHaveLost(stamp, window);
  }

  @Override
  default boolean isFading(String stamp, Window window) {
    return stamps().isFading(stamp, window);
  }

  @Override
  default boolean wasRetypedSince(String stamp) {
    return stamps().wasRetypedSince(stamp);
  }
}
