package dev.backfill.console.server;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.io.Errors;
import dev.backfill.report.Listeners;
import dev.backfill.report.model.Headline;
import dev.backfill.run.Completion;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.spark.Background;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/**
 * Runs actions on threads of their own, so that they go on when the tab closes, and each only once.
 */
public final class Jobs implements AutoCloseable {
  private static final int MOST_RUNS = 2;
  private static final int MOST_JOBS = 8;
  private static final int MOST_KEPT = 200;

  private final ConsoleSettings settings;
  private final Runnable afterEach;
  private final Map<String, Job> byForm = new LinkedHashMap<>();
  private final List<CompletableFuture<?>> running = new ArrayList<>();
  private volatile boolean isClosing;

  public Jobs(ConsoleSettings settings, Runnable afterEach) {
    this.settings = settings;
    this.afterEach = afterEach;
  }

  /** Whether this very form has started a job before. */
  public synchronized boolean hasTaken(Visit visit) {
    return byForm.containsKey(visit.params().get("once"));
  }

  /** Starts an action that only changes the record, and whose result is a sentence. */
  public void update(
      Visit visit,
      String id,
      String doing,
      String origin,
      BiFunction<BackfillService, Caller, String> action) {
    Job job = new Job(id, doing, false, origin, settings.clock());
    start(job, visit, action.andThen(sentence -> new Job.Ending(true, false, sentence, List.of())));
  }

  /** Starts an action that computes or moves rows. */
  public void run(
      Visit visit,
      String id,
      String doing,
      String origin,
      BiFunction<BackfillService, Caller, Completion> action) {
    start(
        new Job(id, doing, true, origin, settings.clock()), visit, action.andThen(Jobs::endingOf));
  }

  private static Job.Ending endingOf(Completion done) {
    Result result = done.result();
    String headline = Headline.of(result, done.action());
    return new Job.Ending(result.status().exitCode() == 0, false, headline, result.notes());
  }

  /** A form that was sent before starts nothing. */
  private synchronized void start(
      Job job, Visit visit, BiFunction<BackfillService, Caller, Job.Ending> action) {
    String form = visit.params().get("once");
    List<Job> live = byForm.values().stream().filter(Job::isLive).toList();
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
          "The console runs %s backfills at a time. Wait for one to end, or queue yours. Nothing was done."
              .formatted(MOST_RUNS));
    }
    if (byForm.size() >= MOST_KEPT) {
      byForm.values().stream()
          .filter(old -> !old.isLive())
          .findFirst()
          .ifPresent(byForm.values()::remove);
    }
    byForm.put(form, job);
    running.removeIf(CompletableFuture::isDone);
    running.add(
        Background.start(
            () -> {
              Job.Ending ending = perform(job, visit, action);
              afterEach.run();
              job.end(ending);
              return job;
            }));
  }

  private Job.Ending perform(
      Job job, Visit visit, BiFunction<BackfillService, Caller, Job.Ending> action) {
    try {
      BackfillService service = settings.service();
      Listener notes =
          event -> {
            if (event instanceof Event.Note note) {
              settings.log().accept(note.text());
            }
          };
      Listener listener =
          Listeners.withWebhook(Listener.all(List.of(job, notes)), service.pipeline());
      String seen = visit.params().get("seen");
      return action.apply(
          service, new Caller(visit.user(), listener, () -> isClosing, settings.asOf(), seen));
    } catch (Throwable e) {
      Optional<Status> status =
          Errors.find(e, BackfillException.class).map(BackfillException::status);
      boolean isRefused = status.equals(Optional.of(Status.REFUSED));
      return new Job.Ending(false, isRefused, Errors.describe(e), List.of());
    }
  }

  /** The backfill's live jobs, or else its last one. */
  public synchronized List<Job.State> of(String backfillId) {
    List<Job.State> all =
        byForm.values().stream()
            .filter(job -> job.backfillId.equals(backfillId))
            .map(Job::state)
            .toList();
    List<Job.State> live = all.stream().filter(job -> job.ending() == null).toList();
    return live.isEmpty() ? all.subList(Math.max(0, all.size() - 1), all.size()) : live;
  }

  /** Stops each run after its current batch. It can be resumed later. */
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
