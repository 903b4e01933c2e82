package dev.backfill.spark;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.util.ThreadUtils;

/**
 * Work on other threads. They come from Spark's own pools, through which Databricks passes on its
 * credentials. A pool serves one caller, so that its threads inherit that caller's session and job
 * labels.
 */
public final class Background {
  private Background() {}

  public static <T> CompletableFuture<T> start(Supplier<T> work) {
    ExecutorService pool = pool(1);
    try {
      return CompletableFuture.supplyAsync(work, pool);
    } finally {
      pool.shutdown();
    }
  }

  /** The result, or the very exception that the work threw. */
  public static <T> T await(CompletableFuture<T> work) {
    try {
      return work.join();
    } catch (CompletionException e) {
      return ExceptionUtils.<T>rethrow(requireNonNullElse(e.getCause(), e));
    }
  }

  /** Starts the items in order on at most so many threads. All end before a failure is thrown. */
  public static <T> void forEach(List<T> items, int threads, Consumer<T> work) {
    ExecutorService pool = pool(threads);
    try {
      await(
          CompletableFuture.allOf(
              items.stream()
                  .map(item -> CompletableFuture.runAsync(() -> work.accept(item), pool))
                  .toArray(CompletableFuture<?>[]::new)));
    } finally {
      pool.shutdown();
    }
  }

  public static void pause(Duration time) {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted", e);
    }
  }

  public static ExecutorService pool(int threads) {
    return ThreadUtils.newDaemonFixedThreadPool(threads, "backfill-task");
  }

  public static ScheduledExecutorService timer() {
    return ThreadUtils.newDaemonSingleThreadScheduledExecutor("backfill-timer");
  }
}
