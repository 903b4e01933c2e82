package dev.backfill.table.delta;

import dev.backfill.io.Errors;
import dev.backfill.spark.Background;
import java.io.IOException;
import java.time.Duration;
import java.util.ConcurrentModificationException;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/**
 * Lands a Delta commit exactly once: passing faults are retried, and a commit that may have landed
 * is looked up first.
 */
public final class Commits {
  private static final int ATTEMPTS_ON_CONFLICT = 12;
  private static final int ATTEMPTS_ON_IO_ERROR = 3;

  private Commits() {}

  /**
   * Returns what {@code landed} found.
   *
   * @param write may return without committing, which counts as a conflict
   * @param landed looks for the commit in the log
   */
  public static <T> T land(Runnable write, Supplier<Optional<T>> landed) {
    for (int attempt = 1; ; attempt++) {
      try {
        write.run();
        return landed
            .get()
            .orElseThrow(
                () -> new ConcurrentModificationException("Another writer's commit came first."));
      } catch (Exception e) {
        Optional<T> found = landed.get();
        if (found.isPresent()) {
          return found.get();
        }
        if (attempt
            >= (isConflict(e)
                ? ATTEMPTS_ON_CONFLICT
                : Errors.find(e, IOException.class).isPresent() ? ATTEMPTS_ON_IO_ERROR : 1)) {
          throw e;
        }
        // At random, so that two writers do not collide again.
        Background.pause(Duration.ofMillis(ThreadLocalRandom.current().nextLong(200L * attempt)));
      }
    }
  }

  private static boolean isConflict(Throwable error) {
    return Errors.find(error, ConcurrentModificationException.class).isPresent()
        || Errors.mentions(error, "DELTA_PATH_EXISTS")
        || Errors.mentions(error, "TABLE_OR_VIEW_ALREADY_EXISTS");
  }
}
