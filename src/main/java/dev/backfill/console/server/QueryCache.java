package dev.backfill.console.server;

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
 * Runs the service calls that need Spark. Each is made once, off the page's thread, and its answer
 * is kept briefly.
 */
public final class QueryCache implements AutoCloseable {
  private static final int AT_ONCE = 2;
  private static final int MOST_KEPT = 16;
  private static final Duration LIFE = Duration.ofMinutes(2);

  /**
   * The wait before asking again when an answer was out of date on arrival. That happens during a
   * run, which needs the cores more.
   */
  private static final Duration BACK_OFF = Duration.ofSeconds(20);

  private final Clock clock;
  private final ExecutorService threads = Background.pool(AT_ONCE);
  private final Map<List<Object>, Asked> asked = new LinkedHashMap<>();

  /** It has neither a value nor an error while it is being worked out. */
  public record Answer<T>(@Nullable T value, @Nullable String error) {
    public boolean isPending() {
      return value == null && error == null;
    }
  }

  private record Asked(Object version, CompletableFuture<Given> future, AtomicBoolean wasUsed) {}

  private record Given(Answer<?> answer, Instant at) {}

  public QueryCache(Clock clock) {
    this.clock = clock;
  }

  /**
   * The answer for this version of things, if it is ready. A subject has one question going at a
   * time, however fast its version changes.
   */
  public synchronized <T> Answer<T> get(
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
            && (last.wasUsed().get() || given.at().plus(BACK_OFF).isBefore(clock.instant())))) {
      asked.remove(subject);
      makeRoom();
      if (asked.size() < MOST_KEPT) {
        Supplier<Given> work = () -> new Given(ask(question, pipeline), clock.instant());
        CompletableFuture<Given> future = CompletableFuture.supplyAsync(work, threads);
        asked.put(subject, new Asked(version, future, new AtomicBoolean()));
      }
    }
    return new Answer<>(null, null);
  }

  /** Drops the finished answers after an action, since it may have been refused for an old one. */
  public synchronized void forget() {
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
