package dev.backfill.console;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Status;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.io.Errors;
import dev.backfill.report.Listeners;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.spark.Background;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/**
 * Runs actions on threads of their own, so that they go on when the tab closes, and each only once.
 */
final class Jobs implements AutoCloseable {
  static final int MOST_RUNS = 2;
  private static final int MOST_JOBS = 8;
  private static final int MOST_KEPT = 200;

  private final Startup startup;
  private final Runnable afterEach;
  private final Map<String, Job> byForm = new LinkedHashMap<>();
  private final List<CompletableFuture<?>> running = new ArrayList<>();
  private volatile boolean isClosing;

  Jobs(Startup startup, Runnable afterEach) {
    this.startup = startup;
    this.afterEach = afterEach;
  }

  synchronized boolean hasTaken(Visit visit) {
    return byForm.containsKey(visit.params().get("once"));
  }

  /** A form that was sent before starts nothing. */
  synchronized void start(
      Job job, Visit visit, BiFunction<BackfillService, Caller, Job.Ending> action) {
    String form = visit.params().get("once");
    List<Job> live = byForm.values().stream().filter(other -> other.ending() == null).toList();
    if (hasTaken(visit)) {
      return;
    }
    if (form.isEmpty()) {
      throw new Rejection(
          400, "This form is incomplete", "Go back and reload the page. Nothing was done.");
    }
    if (job.isRun
        && live.stream()
            .anyMatch(other -> other.isRun && other.backfillId.equals(job.backfillId))) {
      throw new Rejection(
          409,
          "It is busy",
          job.backfillId + " is being worked on. Wait for that, or cancel it. Nothing was done.");
    }
    if (live.size() >= MOST_JOBS
        || (job.isRun && live.stream().filter(other -> other.isRun).count() >= MOST_RUNS)) {
      throw new Rejection(
          429,
          "Too much is going on",
          "The console runs "
              + MOST_RUNS
              + " backfills at a time. Wait for one to end, or queue yours. Nothing was done.");
    }
    if (byForm.size() >= MOST_KEPT) {
      byForm.values().stream()
          .filter(old -> old.ending() != null)
          .findFirst()
          .ifPresent(byForm.values()::remove);
    }
    byForm.put(form, job);
    running.removeIf(CompletableFuture::isDone);
    running.add(
        Background.start(
            () -> {
              Job.Ending ending = run(job, visit, action);
              afterEach.run();
              job.end(ending);
              return job;
            }));
  }

  private Job.Ending run(
      Job job, Visit visit, BiFunction<BackfillService, Caller, Job.Ending> action) {
    try {
      BackfillService service = startup.service();
      Listener notes =
          event -> {
            if (event instanceof Event.Note note) {
              startup.log().accept(note.text());
            }
          };
      Listener listener =
          Listeners.withWebhook(Listener.all(List.of(job, notes)), service.pipeline());
      return action.apply(
          service,
          new Caller(
              visit.user(), listener, () -> isClosing, startup.asOf(), visit.params().get("seen")));
    } catch (Throwable e) {
      return new Job.Ending(
          false,
          Errors.find(e, BackfillException.class)
              .filter(known -> known.status() == Status.REFUSED)
              .isPresent(),
          Errors.describe(e),
          List.of());
    }
  }

  /** Those that are going, or else the last. */
  synchronized List<Job.Standing> of(String backfillId) {
    List<Job.Standing> all =
        byForm.values().stream()
            .filter(job -> job.backfillId.equals(backfillId))
            .map(Job::standing)
            .toList();
    List<Job.Standing> live = all.stream().filter(job -> job.ending() == null).toList();
    return live.isEmpty() ? all.subList(Math.max(0, all.size() - 1), all.size()) : live;
  }

  /** Waits for each run's batch. They can be resumed like any other. */
  @Override
  public void close() {
    isClosing = true;
    List<CompletableFuture<?>> left;
    synchronized (this) {
      left = List.copyOf(running);
    }
    left.forEach(CompletableFuture::join);
  }
}
