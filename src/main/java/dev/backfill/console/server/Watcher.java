package dev.backfill.console.server;

import dev.backfill.config.Pipeline;
import dev.backfill.io.Errors;
import dev.backfill.service.BackfillService;
import dev.backfill.spark.Background;
import dev.backfill.status.Records;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps the pipeline file and the records at hand, so that no page waits for storage or Spark. */
public final class Watcher implements AutoCloseable {
  private static final Duration WHILE_VISITED = Duration.ofMinutes(1);

  private final ConsoleSettings settings;
  private final ScheduledExecutorService timer = Background.timer();
  private Supplier<Records> reader;
  private volatile Latest latest;
  private volatile Instant lastVisit;

  /**
   * What pages are made from.
   *
   * @param fileVersion counts the changes to the pipeline file
   * @param problem why the file or the state cannot be read now; the rest is then from before
   */
  public record Latest(
      BackfillService service, int fileVersion, Records records, @Nullable String problem) {
    public Pipeline pipeline() {
      return service.pipeline();
    }
  }

  public Watcher(ConsoleSettings settings) {
    this.settings = settings;
    BackfillService service = settings.service();
    reader = service.watch(settings.reader());
    latest = new Latest(service, 0, reader.get(), null);
    lastVisit = settings.clock().instant();
  }

  /** Refreshes each second while someone visits, so that an idle console leaves storage alone. */
  public void start() {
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

  /** At most a second or so old. Only the first visit after an idle minute waits for storage. */
  public Latest latest() {
    boolean wasIdle = !isRecent(lastVisit);
    lastVisit = settings.clock().instant();
    return wasIdle ? refresh() : latest;
  }

  /** The last pipeline that could be read. */
  public Pipeline pipeline() {
    return latest.pipeline();
  }

  public synchronized Latest refresh() {
    Latest before = latest;
    try {
      BackfillService service = settings.service();
      if (service.pipeline().equals(before.pipeline())) {
        latest = new Latest(before.service(), before.fileVersion(), reader.get(), null);
      } else {
        Supplier<Records> next = service.watch(settings.reader());
        latest = new Latest(service, before.fileVersion() + 1, next.get(), null);
        reader = next;
      }
    } catch (Exception e) {
      latest =
          new Latest(
              before.service(),
              before.fileVersion(),
              before.records(),
              Errors.describe(e, before.pipeline()));
    }

    return latest;
  }

  private boolean isRecent(Instant time) {
    return time.plus(WHILE_VISITED).isAfter(settings.clock().instant());
  }

  @Override
  public void close() {
    timer.shutdown();
  }
}
