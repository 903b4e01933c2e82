package dev.backfill.console;

import dev.backfill.config.Pipeline;
import dev.backfill.io.Errors;
import dev.backfill.spark.Background;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Questions that need Spark. Each is asked once, off the page's thread, and its answer is kept
 * briefly.
 */
final class Answers implements AutoCloseable {
  private static final int AT_ONCE = 2;
  private static final int MOST_KEPT = 16;
  private static final Duration LIFE = Duration.ofMinutes(2);

  /**
   * After an answer that was out of date when it came, as during a run, which needs the cores more.
   */
  private static final Duration REST = Duration.ofSeconds(20);

  private final Clock clock;
  private final ExecutorService threads = Background.pool(AT_ONCE);
  private final Map<List<Object>, Asked> asked = new LinkedHashMap<>();

  /** Neither is there while it is being worked out. */
  record Answer<T>(@Nullable T value, @Nullable String error) {
    boolean isPending() {
      return value == null && error == null;
    }
  }

  private record Asked(Object version, CompletableFuture<Given> future, AtomicBoolean wasUsed) {}

  private record Given(Answer<?> answer, Instant at) {}

  Answers(Clock clock) {
    this.clock = clock;
  }

  /**
   * The answer for this version of things, if it is ready. A subject has one question going at a
   * time, however fast its version changes.
   */
  synchronized <T> Answer<T> to(
      List<Object> subject,
      Object version,
      Class<T> type,
      Pipeline pipeline,
      Supplier<T> question) {
    Asked last = asked.get(subject);
    Given given = last == null ? null : last.future().getNow(null);
    if (last != null
        && given != null
        && last.version().equals(version)
        && given.at().plus(LIFE).isAfter(clock.instant())) {
      last.wasUsed().set(true);
      return new Answer<>(type.cast(given.answer().value()), given.answer().error());
    }
    if (last == null
        || (given != null
            && (last.wasUsed().get() || given.at().plus(REST).isBefore(clock.instant())))) {
      asked.remove(subject);
      makeRoom();
      if (asked.size() < MOST_KEPT) {
        asked.put(
            subject,
            new Asked(
                version,
                CompletableFuture.supplyAsync(
                    () -> new Given(ask(question, pipeline), clock.instant()), threads),
                new AtomicBoolean()));
      }
    }
    return new Answer<>(null, null);
  }

  /** After an action, which may have been refused just because an answer was out of date. */
  synchronized void forget() {
    asked.values().removeIf(one -> one.future().isDone());
  }

  private void makeRoom() {
    if (asked.size() >= MOST_KEPT) {
      asked.entrySet().stream()
          .filter(one -> one.getValue().future().isDone())
          .map(Map.Entry::getKey)
          .findFirst()
          .ifPresent(asked::remove);
    }
  }

  private static Answer<?> ask(Supplier<?> question, Pipeline pipeline) {
    try {
      return new Answer<>(question.get(), null);
    } catch (Throwable e) {
      return new Answer<>(null, Errors.describe(e, pipeline));
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
