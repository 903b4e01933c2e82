package dev.backfill.console;

import dev.backfill.config.Pipeline;
import dev.backfill.history.Records;
import dev.backfill.io.Errors;
import dev.backfill.service.BackfillService;
import dev.backfill.spark.Background;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps the pipeline file and the records at hand, so that no page waits for storage or Spark. */
final class Watcher implements AutoCloseable {
  private static final Duration WHILE_VISITED = Duration.ofMinutes(1);

  private final Startup startup;
  private final ScheduledExecutorService timer = Background.timer();
  private Supplier<Records> reader;
  private volatile Known known;
  private volatile Instant lastVisit;

  /**
   * What pages are made from.
   *
   * @param edition counts the changes to the pipeline file
   * @param problem why the file or the state cannot be read now; the rest is then from before
   */
  record Known(BackfillService service, int edition, Records records, @Nullable String problem) {
    Pipeline pipeline() {
      return service.pipeline();
    }

    /** For the key of an answer that depends on both. */
    List<Object> version() {
      return List.of(edition, records.sequence());
    }
  }

  Watcher(Startup startup) {
    this.startup = startup;
    BackfillService service = startup.service();
    reader = service.watch(startup.reader());
    known = new Known(service, 0, reader.get(), null);
    lastVisit = startup.clock().instant();
  }

  /** An idle console sends no requests to storage. */
  void start() {
    var unused =
        timer.scheduleWithFixedDelay(
            () -> {
              if (isRecent(lastVisit)) {
                refresh();
              }
            },
            1,
            1,
            TimeUnit.SECONDS);
  }

  /** At most a second or so old. Only the first visit after a rest waits. */
  Known known() {
    boolean hasRested = !isRecent(lastVisit);
    lastVisit = startup.clock().instant();
    return hasRested ? refresh() : known;
  }

  /** The last that could be read. */
  Pipeline pipeline() {
    return known.pipeline();
  }

  synchronized Known refresh() {
    Known before = known;
    try {
      BackfillService service = startup.service();
      if (service.pipeline().equals(before.pipeline())) {
        known = new Known(before.service(), before.edition(), reader.get(), null);
      } else {
        Supplier<Records> next = service.watch(startup.reader());
        known = new Known(service, before.edition() + 1, next.get(), null);
        reader = next;
      }
    } catch (Exception e) {
      known =
          new Known(
              before.service(),
              before.edition(),
              before.records(),
              Errors.describe(e, before.pipeline()));
    }

    return known;
  }

  private boolean isRecent(Instant time) {
    return time.plus(WHILE_VISITED).isAfter(startup.clock().instant());
  }

  @Override
  public void close() {
    timer.shutdown();
  }
}
