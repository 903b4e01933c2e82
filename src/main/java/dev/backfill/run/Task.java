package dev.backfill.run;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Work on a thread of its own, which inherits the Spark job's labels. */
final class Task<T> {
  private final CompletableFuture<T> future;

  private Task(Supplier<T> work) {
    this.future =
        CompletableFuture.supplyAsync(
            work,
            runnable -> {
              Thread thread = new Thread(runnable, "backfill-task");
              thread.setDaemon(true);
              thread.start();
            });
  }

  static <T> Task<T> start(Supplier<T> work) {
    return new Task<>(work);
  }

  /** Its result, or what it threw. */
  T join() {
    try {
      return future.join();
    } catch (CompletionException e) {
      return org.apache.commons.lang3.exception.ExceptionUtils.<T>rethrow(
          requireNonNullElse(e.getCause(), e));
    }
  }

  /** Waits, and leaves a failure to whoever needs the result. */
  Optional<T> settle() {
    return future.handle((result, error) -> Optional.ofNullable(result)).join();
  }

  /** Hands out the items in order to at most so many threads, and waits for all. */
  static <I> void forEach(List<I> items, int threads, Consumer<I> work) {
    AtomicInteger next = new AtomicInteger();
    List<Task<Boolean>> workers =
        IntStream.range(0, Math.min(threads, items.size()))
            .mapToObj(
                worker ->
                    start(
                        () -> {
                          for (int i = next.getAndIncrement();
                              i < items.size();
                              i = next.getAndIncrement()) {
                            work.accept(items.get(i));
                          }
                          return true;
                        }))
            .toList();
    workers.forEach(Task::settle);
    workers.forEach(Task::join);
  }
}
