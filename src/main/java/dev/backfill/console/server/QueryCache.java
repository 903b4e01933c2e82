package dev.backfill.console.server;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.config.Pipeline;
import dev.backfill.io.Errors;
import dev.backfill.spark.Background;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the service calls that need Spark, off the page's thread, and keeps the last answer to each.
 */
public final class QueryCache implements AutoCloseable {
  private static final int AT_ONCE = 2;
  private static final int MOST_KEPT = 16;
  private static final Duration LEAST_LIFE = Duration.ofSeconds(15);

  /** An open page may use this share of the time for its checks, so that a run keeps the cores. */
  private static final int LIFE_BY_EFFORT = 5;

  private final Clock clock;
  private final ExecutorService threads = Background.pool(AT_ONCE);
  private final Map<List<Object>, Subject> subjects = new LinkedHashMap<>();

  /** When to ask again, besides when the version changes. */
  public enum Renewal {
    NEVER,
    /**
     * A person has just asked for the page, so an answer that was shown before is not good enough.
     */
    IF_SHOWN,
    /** An open page keeps itself current. */
    IF_OLD
  }

  /**
   * The last answer. It has neither a value nor an error until there is one.
   *
   * @param at when the question was asked
   * @param isPending a newer one is being worked out, so this one is not current
   */
  public record Answer<T>(
      @Nullable T value, @Nullable String error, @Nullable Instant at, boolean isPending) {
    /** Empty unless it is current. */
    public Optional<T> current() {
      return Optional.ofNullable(value).filter(any -> !isPending);
    }
  }

  private record Given(
      Object version,
      @Nullable Object value,
      @Nullable String error,
      Instant began,
      Instant ended) {
    Duration effort() {
      return Duration.between(began, ended).multipliedBy(LIFE_BY_EFFORT);
    }
  }

  private static final class Subject {
    @Nullable Given last;
    @Nullable CompletableFuture<Given> next;
    boolean wasShown;
  }

  public QueryCache(Clock clock) {
    this.clock = clock;
  }

  /** A subject has one question going at a time, however fast its version changes. */
  public synchronized <T> Answer<T> get(
      List<Object> name,
      Object version,
      Renewal renewal,
      Class<T> type,
      Pipeline pipeline,
      Supplier<T> question) {
    Subject subject = requireNonNullElse(subjects.remove(name), new Subject());
    if (subjects.size() >= MOST_KEPT) {
      subjects.values().stream()
          .filter(other -> other.next == null || other.next.isDone())
          .findFirst()
          .ifPresent(subjects.values()::remove);
    }
    if (subjects.size() >= MOST_KEPT) {
      return new Answer<>(null, null, null, true);
    }
    subjects.put(name, subject);
    if (subject.next != null && subject.next.isDone()) {
      subject.last = subject.next.join();
      subject.next = null;
      subject.wasShown = false;
    }
    Given last = subject.last;
    boolean isCurrent =
        last != null && last.version.equals(version) && !isWorn(subject, last, renewal);
    // One that was out of date on arrival comes from a run, whose every batch would ask again.
    boolean rests =
        last != null
            && !subject.wasShown
            && !last.version.equals(version)
            && renewal == Renewal.IF_OLD
            && last.ended.plus(last.effort()).isAfter(clock.instant());
    if (!isCurrent && !rests && subject.next == null) {
      subject.next = CompletableFuture.supplyAsync(() -> ask(version, question, pipeline), threads);
    }
    boolean isPending = !isCurrent || subject.next != null;
    subject.wasShown |= !isPending;
    return last == null
        ? new Answer<>(null, null, null, true)
        : new Answer<>(type.cast(last.value), last.error, last.began, isPending);
  }

  private boolean isWorn(Subject subject, Given last, Renewal renewal) {
    boolean isOld =
        last.ended
            .plus(Collections.max(List.of(LEAST_LIFE, last.effort())))
            .isBefore(clock.instant());
    return switch (renewal) {
      case NEVER -> last.error != null && isOld;
      case IF_SHOWN -> subject.wasShown || isOld;
      case IF_OLD -> isOld;
    };
  }

  private Given ask(Object version, Supplier<?> question, Pipeline pipeline) {
    Instant began = clock.instant();
    try {
      Object value = question.get();
      return new Given(version, value, null, began, clock.instant());
    } catch (Throwable e) {
      return new Given(version, null, Errors.describe(e, pipeline), began, clock.instant());
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
