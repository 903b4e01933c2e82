package dev.backfill.time;

import java.time.Clock;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * The real time, and the time that a command takes for the present.
 *
 * @param now decides which partitions are closed; {@code --as-of} may have set it
 */
public record RunClock(Clock clock, Instant now) {
  /** The real time, which is what gets recorded. */
  public Instant time() {
    return clock.instant();
  }

  /** The earlier of the two: {@code --as-of} in the future must not close an open partition. */
  public Instant dataTime() {
    return Collections.min(List.of(now, time()));
  }
}
