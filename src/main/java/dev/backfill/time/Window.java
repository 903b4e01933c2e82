package dev.backfill.time;

import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;

/** A half-open stretch of time. */
public record Window(Instant start, Instant end) {
  public static final Instant DAWN = Instant.parse("0001-01-03T00:00:00Z");
  public static final Instant DUSK = Instant.parse("9999-01-01T00:00:00Z");
  public static final Window ALL = new Window(DAWN, DUSK);

  public Window {
    if (end.isBefore(start)) {
      throw new IllegalArgumentException(
          "A window cannot end before it starts: " + start + ", " + end);
    }
  }

  public boolean hasStart() {
    return start.isAfter(DAWN);
  }

  public boolean hasEnd() {
    return end.isBefore(DUSK);
  }

  /** Whether some instant lies in both, which none does if either is empty. */
  public boolean overlaps(Window other) {
    return start.isBefore(other.end)
        && other.start.isBefore(end)
        && start.isBefore(end)
        && other.start.isBefore(other.end);
  }

  public boolean contains(Instant instant) {
    return !instant.isBefore(start) && instant.isBefore(end);
  }

  /** Moved outwards to the grain's boundaries. An unbounded side stays unbounded. */
  public Window widenedTo(Grain grain, ZoneId zone) {
    return new Window(
        hasStart() ? Partition.containing(start, grain, zone).start().toInstant() : start,
        hasEnd() ? Partition.containing(end.minusNanos(1), grain, zone).end().toInstant() : end);
  }

  public boolean covers(Window other) {
    return !start.isAfter(other.start) && !end.isBefore(other.end);
  }

  /** Empty if they do not overlap. */
  public Optional<Window> intersect(Window other) {
    return overlaps(other)
        ? Optional.of(
            new Window(
                start.isAfter(other.start) ? start : other.start,
                end.isBefore(other.end) ? end : other.end))
        : Optional.empty();
  }

  /** The smallest window that holds both. */
  public Window span(Window other) {
    return new Window(
        start.isBefore(other.start) ? start : other.start,
        end.isAfter(other.end) ? end : other.end);
  }
}
