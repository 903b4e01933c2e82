package dev.backfill.time;

import java.time.Clock;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * A command's two times.
 *
 * @param now decides which partitions are closed; {@code --as-of} may have set it
 */
public record RunClock(Clock clock, Instant now) {
  /** The real time, for the record. */
  public Instant time() {
    return clock.instant();
  }

  /** The earlier of the two: {@code --as-of} in the future must not close an open partition. */
  public Instant dataTime() {
    return Collections.min(List.of(now, time()));
  }
}
