package dev.backfill.query.proof;

import dev.backfill.config.Reads;
import dev.backfill.query.InputShape;
import dev.backfill.time.Partition;
import dev.backfill.time.Reach;
import dev.backfill.time.Window;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * The stretch of an input's time that one place in a query asks for, in one partition.
 *
 * @param byOtherDate it is asked of another date of the rows, which may or may not follow their
 *     time
 * @param aloneIsLikelier the author probably wants only the partition's own rows
 */
record Need(
    InputShape input,
    Partition partition,
    Window asked,
    Kind kind,
    Doubt doubt,
    boolean byOtherDate,
    boolean aloneIsLikelier) {

  /** How well the stretch is known. */
  enum Kind {
    /** A filter compares the time with the partition. */
    FILTER,
    /** A CASE or a conditional aggregate does, where an open end is often just a guard. */
    BRANCH,
    /** The query names a distance: in a join, a RANGE frame or the partition column. */
    DISTANCE,
    /** It looks over a period, such as the month, which one partition's rows also make sense of. */
    PERIOD,
    /** It looks at least this far, and further where rows are missing. */
    AT_LEAST,
    UNKNOWN
  }

  /** Whether it stays inside the window. */
  boolean isMet() {
    Window window = window();
    if (byOtherDate || kind == Kind.UNKNOWN) {
      return false;
    }
    // "Before noon" is open on one side, and yet plainly about this day.
    Window own = partition.window();
    boolean splitsPartition =
        (kind == Kind.FILTER || kind == Kind.BRANCH)
            && asked.overlaps(own)
            && !new Window(asked.start(), asked.end().plusSeconds(1)).covers(own)
            && beyond().isZero();
    return window.covers(asked) || splitsPartition;
  }

  /** Whether the query shows that the window cannot be what its author means. */
  boolean isTooShort() {
    Reads stated = input.windowedTime().reach();
    boolean misses = !asked.overlaps(window());
    boolean exceeds = !beyond().isZero();
    return switch (byOtherDate && kind != Kind.UNKNOWN ? Kind.PERIOD : kind) {
      case FILTER -> misses || exceeds;
      case BRANCH -> exceeds;
      // Half an hour that crosses midnight may be given up on purpose; a whole day is not.
      case DISTANCE ->
          misses
              || (stated.equals(Reads.OWN_WINDOW)
                  ? beyond().plusSeconds(2).compareTo(dayOrPartition()) >= 0
                  : exceeds);
      case PERIOD, AT_LEAST ->
          (!stated.before().equals(Reach.NONE)
                  && bindsBefore()
                  && asked.start().isBefore(window().start()))
              || (!stated.after().equals(Reach.NONE)
                  && bindsAfter()
                  && asked.end().isAfter(window().end()));
      case UNKNOWN -> false;
    };
  }

  /** Whether a window must reach to its start. The open side of a filter is often just a guard. */
  boolean bindsBefore() {
    return kind != Kind.UNKNOWN && (asked.hasStart() || (kind == Kind.AT_LEAST && !byOtherDate));
  }

  boolean bindsAfter() {
    return kind != Kind.UNKNOWN && (asked.hasEnd() || (kind == Kind.AT_LEAST && !byOtherDate));
  }

  /**
   * Whether a window that reaches to its bounds is enough. A filter with no upper bound is taken to
   * end with the partition.
   */
  boolean isExact() {
    return kind != Kind.UNKNOWN
        && kind != Kind.AT_LEAST
        && asked.hasStart()
        && (asked.hasEnd() || kind == Kind.FILTER || kind == Kind.BRANCH);
  }

  /** Whether one of its bounds lies at least this far from the partition. */
  boolean reachesBeyond(Duration distance) {
    return beyond(partition.window()).plusSeconds(1).compareTo(distance) >= 0;
  }

  private Window window() {
    return input.windowedTime().windowOf(partition);
  }

  private Duration beyond() {
    return beyond(window());
  }

  /** How far its bounded sides lie outside a window. */
  private Duration beyond(Window window) {
    return Collections.max(
        List.of(
            Duration.ZERO,
            asked.hasStart() ? Duration.between(asked.start(), window.start()) : Duration.ZERO,
            asked.hasEnd() ? Duration.between(window.end(), asked.end()) : Duration.ZERO));
  }

  private Duration dayOrPartition() {
    return Collections.min(
        List.of(Duration.ofDays(1), Duration.between(partition.start(), partition.end())));
  }
}
