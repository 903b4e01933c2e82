package dev.backfill.storage;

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
   * Returns the version of the commit that landed.
   *
   * @param write may return without committing, which counts as a conflict
   * @param landed the commit's version, if it is in the log
   */
  public static long land(Runnable write, Supplier<Optional<Long>> landed) {
    for (int attempt = 1; ; attempt++) {
      try {
        write.run();
        return landed
            .get()
            .orElseThrow(
                () -> new ConcurrentModificationException("Another writer's commit came first."));
      } catch (Exception e) {
        Optional<Long> version = landed.get();
        if (version.isPresent()) {
          return version.get();
        }
        if (attempt
            >= (isConflict(e)
                ? ATTEMPTS_ON_CONFLICT
                : Errors.find(e, IOException.class).isPresent() ? ATTEMPTS_ON_IO_ERROR : 1)) {
          throw e;
        }
        // At random, so that two writers do not collide again.
        pause(Duration.ofMillis(ThreadLocalRandom.current().nextLong(200L * attempt)));
      }
    }
  }

  public static boolean isConflict(Throwable error) {
    return Errors.find(error, ConcurrentModificationException.class).isPresent()
        || Errors.mentions(error, "DELTA_PATH_EXISTS")
        || Errors.mentions(error, "TABLE_OR_VIEW_ALREADY_EXISTS");
  }

  public static void pause(Duration time) {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted", e);
    }
  }
}
