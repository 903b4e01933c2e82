package dev.backfill.query;

import org.jspecify.annotations.Nullable;

/**
 * One set of rows whose times a query can compare: each mention of a windowed input is one, and so
 * is a generated series of dates. Two scans are never equal, which tells a self-join's sides apart.
 */
final class Scan {
  private final @Nullable InputShape input;
  private final boolean earliestOfKey;

  private Scan(@Nullable InputShape input, boolean earliestOfKey) {
    this.input = input;
    this.earliestOfKey = earliestOfKey;
  }

  static Scan of(InputShape input) {
    return new Scan(input, false);
  }

  static Scan ofSeries() {
    return new Scan(null, false);
  }

  /** The rows that an aggregate such as {@code min(ts)} picks from this scan. */
  Scan picked(boolean earliestOfKey) {
    return new Scan(input, earliestOfKey);
  }

  /** Null for a series. */
  @Nullable InputShape input() {
    return input;
  }

  /** Whether it stands for "when this key was first seen", which only all of history can tell. */
  boolean isEarliestOfKey() {
    return earliestOfKey;
  }

  boolean reads(@Nullable InputShape other) {
    return input != null && input.equals(other);
  }

  boolean isWidened() {
    return input != null && input.windowedTime().widened();
  }
}
