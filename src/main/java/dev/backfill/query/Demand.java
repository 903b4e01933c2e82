package dev.backfill.query;

import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * The stretch of an input's time that one place in a query asks for, in one partition.
 *
 * @param line of the SQL, or 0
 * @param what the place, in the user's words
 */
record Demand(
    InputShape input, Partition partition, Window asked, Kind kind, String what, int line) {

  /** How firmly the rows are asked for. */
  enum Kind {
    /** A filter that compares the time with the partition. */
    FILTER,
    /** The same in a CASE or a conditional aggregate, where an open end is often just a guard. */
    BRANCH,
    /** A RANGE frame, or a partition column that moves the time. */
    OFFSET,
    /** A comparison with another row's time. */
    MATCH,
    /** The same between two inputs that {@code reads} declares to share their partitions. */
    DECLARED_MATCH,
    /** Anything that would use other rows if it had them, but may be meant as it is. */
    POSSIBLE
  }

  enum Verdict {
    MET,
    DOUBTFUL,
    UNMET
  }

  Verdict verdict() {
    boolean misses = !asked.overlaps(window());
    Duration overshoot = beyond(window());
    boolean exceeds = overshoot.compareTo(Duration.ZERO) > 0;
    boolean far = misses || overshoot.plusSeconds(2).compareTo(dayOrPartition()) >= 0;
    boolean open = asked.hasStart() != asked.hasEnd();
    boolean unmet =
        switch (kind) {
          case FILTER -> misses || exceeds || (isToDate() && !input.windowStated());
          case BRANCH -> exceeds;
          case OFFSET -> misses || exceeds;
          case MATCH -> far;
          case DECLARED_MATCH, POSSIBLE -> false;
        };
    if (unmet) {
      return Verdict.UNMET;
    }
    boolean doubtful =
        switch (kind) {
          case FILTER, BRANCH -> misses || (open && coversPartition());
          case OFFSET, MATCH -> exceeds || open;
          case DECLARED_MATCH -> far;
          case POSSIBLE -> exceeds || !asked.hasStart() || !asked.hasEnd();
        };
    return doubtful && (kind == Kind.DECLARED_MATCH || !input.windowStated())
        ? Verdict.DOUBTFUL
        : Verdict.MET;
  }

  /** Whether a {@code reads} line that is to be pasted should meet it. */
  boolean isFirm() {
    return kind != Kind.POSSIBLE;
  }

  boolean liesInWindow() {
    return asked.span(window()).equals(window());
  }

  /** Whether it names a time before the window. */
  boolean looksBack() {
    return asked.hasStart() && asked.start().isBefore(window().start());
  }

  /** Whether one of its bounds lies at least this far from the partition. */
  boolean reachesBeyond(Duration distance) {
    return isFirm() && beyond(partition.window()).plusSeconds(1).compareTo(distance) >= 0;
  }

  /** Whether only a window that reaches to the beginning of time would do. */
  boolean needsAllBefore() {
    return !asked.hasStart() && verdict() == Verdict.UNMET && !asked.end().isAfter(window().end());
  }

  boolean needsAllAfter() {
    return !asked.hasEnd() && verdict() == Verdict.UNMET && !looksBack();
  }

  /** As {@code day <= :partition} is, which has no use but to take in every earlier row. */
  private boolean isToDate() {
    return !asked.hasStart()
        && asked.hasEnd()
        && coversPartition()
        && !asked.end().isAfter(window().end());
  }

  private boolean coversPartition() {
    Window own = partition.window();
    return !asked.start().isAfter(own.start()) && !asked.end().plusSeconds(1).isBefore(own.end());
  }

  private Window window() {
    return input.windowedTime().windowOf(partition);
  }

  /** How far its bounded sides lie outside a window. */
  private Duration beyond(Window window) {
    return Collections.max(
        List.of(
            asked.hasStart() ? Duration.between(asked.start(), window.start()) : Duration.ZERO,
            asked.hasEnd() ? Duration.between(window.end(), asked.end()) : Duration.ZERO));
  }

  private Duration dayOrPartition() {
    return Collections.min(
        List.of(Duration.ofDays(1), Duration.between(partition.start(), partition.end())));
  }
}
