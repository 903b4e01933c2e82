package dev.backfill.run;

import dev.backfill.api.Pace;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.spark.Background;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Says when the next batch may start, and how many partitions are left to this run. */
public final class Pacer {
  private static final Duration NAP = Duration.ofSeconds(1);

  private final Clock clock;
  private final Listener listener;
  private final Pace pace;
  private final @Nullable Pacer outer;
  private int taken;

  /** The clock is in the pipeline's zone. */
  public Pacer(Clock clock, Listener listener, Pace pace) {
    this(clock, listener, pace, null);
  }

  private Pacer(Clock clock, Listener listener, Pace pace, @Nullable Pacer outer) {
    this.clock = clock;
    this.listener = listener;
    this.pace = pace;
    this.outer = outer;
  }

  /** For a request that this run serves, which keeps to both paces. */
  public Pacer forRequest(Pace own) {
    return new Pacer(clock, listener, own, this);
  }

  /** Why this run can start no more batches, if so. */
  public Optional<String> exhaustion() {
    if (allowance() == 0) {
      return Optional.of("Stopped at --max-partitions.");
    }
    // Waiting for a request's hours would hold up whatever follows the scheduled run.
    return outer != null && !isInHours(pace, LocalTime.now(clock))
        ? Optional.of(
            "It waits for a scheduled run between %s and %s (--only-between)."
                .formatted(pace.onlyFrom(), pace.onlyUntil()))
        : Optional.empty();
  }

  int allowance() {
    int own =
        pace.maxPartitions() == 0 ? Integer.MAX_VALUE : Math.max(0, pace.maxPartitions() - taken);
    return outer == null ? own : Math.min(own, outer.allowance());
  }

  void took(int partitions) {
    taken += partitions;
    if (outer != null) {
      outer.took(partitions);
    }
  }

  /** Waits for the pause and the hours, or until {@code stop} holds. */
  void awaitTurn(BooleanSupplier stop) {
    Instant rested = clock.instant().plus(pause());
    Pace hours = outer == null ? pace : outer.pace;
    boolean told = false;
    while (!stop.getAsBoolean()) {
      Duration left = Duration.between(clock.instant(), rested);
      boolean inHours = isInHours(hours, LocalTime.now(clock));
      if (inHours && left.toMillis() <= 0) {
        return;
      }
      if (!inHours && !told) {
        listener.on(
            new Event.Note(
                "Waiting until %s in %s (--only-between)."
                    .formatted(hours.onlyFrom(), clock.getZone())));
        told = true;
      }
      Background.pause(inHours ? Collections.min(List.of(left, NAP)) : NAP);
    }
  }

  private Duration pause() {
    Duration own = taken == 0 ? Duration.ZERO : pace.pause();
    return outer == null ? own : Collections.max(List.of(own, outer.pause()));
  }

  static boolean isInHours(Pace pace, LocalTime time) {
    LocalTime from = pace.onlyFrom();
    LocalTime until = pace.onlyUntil();
    if (from == null || until == null) {
      return true;
    }
    return from.isBefore(until)
        ? !time.isBefore(from) && time.isBefore(until)
        : !time.isBefore(from) || time.isBefore(until);
  }
}
