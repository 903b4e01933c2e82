package dev.backfill.console.server;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.io.Errors;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.plan.TablePlan;
import dev.backfill.report.Listeners;
import dev.backfill.report.model.FailureGroup;
import dev.backfill.report.model.Headline;
import dev.backfill.report.model.Progress;
import dev.backfill.report.model.Words;
import dev.backfill.run.Completion;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.spark.Background;
import java.time.Clock;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs actions on threads of their own, so that they go on when the tab closes, and each only once.
 */
public final class Jobs implements AutoCloseable {
  private static final int MOST_RUNS = 2;
  private static final int MOST_JOBS = 8;
  private static final int MOST_KEPT = 200;

  private final ConsoleSettings settings;
  private final Function<String, Optional<BackfillRecord>> recordAfter;
  private final Map<String, Job> byForm = new LinkedHashMap<>();
  private final List<CompletableFuture<?>> running = new ArrayList<>();
  private volatile boolean isClosing;

  /**
   * A job at one moment.
   *
   * @param user who started it
   * @param isStopping someone has asked it to stop after its batch
   */
  public record State(
      String user,
      String doing,
      boolean isRun,
      boolean isStopping,
      String origin,
      List<Bar> bars,
      String timeLeft,
      @Nullable Ending ending) {}

  /**
   * How a job ended.
   *
   * @param record the backfill as the job left it; once that has changed, the ending is no longer
   *     news
   */
  public record Ending(
      boolean isGood,
      boolean isRefused,
      String text,
      List<String> notes,
      Optional<BackfillRecord> record) {
    Ending(boolean isGood, boolean isRefused, String text, List<String> notes) {
      this(isGood, isRefused, text, notes, Optional.empty());
    }
  }

  /** One table's progress. */
  public record Bar(String table, int done, int total, String words) {}

  /** {@code recordAfter} reads the records anew when a job has ended, and gives its backfill. */
  public Jobs(ConsoleSettings settings, Function<String, Optional<BackfillRecord>> recordAfter) {
    this.settings = settings;
    this.recordAfter = recordAfter;
  }

  /** The backfill for which this very form has started a job before, unless that was refused. */
  public synchronized Optional<String> takenBy(Visit visit) {
    return Optional.ofNullable(byForm.get(visit.params().get("once")))
        .filter(job -> !job.wasRefused())
        .map(job -> job.backfillId);
  }

  /** Lets the backfill's run here end after its batch. It stays on record as it is. */
  public synchronized void stop(String id) {
    byForm.values().stream()
        .filter(job -> job.backfillId.equals(id) && job.isRun && job.isLive())
        .forEach(job -> job.isStopping = true);
  }

  /** Starts an action that only changes the record, and whose result is a sentence. */
  public void update(
      Visit visit,
      String id,
      String doing,
      String origin,
      BiFunction<BackfillService, Caller, String> action) {
    Job job = new Job(id, visit.user(), doing, false, origin, settings.clock());
    start(job, visit, action.andThen(sentence -> new Ending(true, false, sentence, List.of())));
  }

  /** Starts an action that computes or moves rows. */
  public void run(
      Visit visit,
      String id,
      String doing,
      String origin,
      BiFunction<BackfillService, Caller, Completion> action) {
    start(
        new Job(id, visit.user(), doing, true, origin, settings.clock()),
        visit,
        action.andThen(Jobs::endingOf));
  }

  private static Ending endingOf(Completion done) {
    Result result = done.result();
    Stream<String> causes =
        result.tables().stream()
            .flatMap(
                table ->
                    FailureGroup.in(table).stream()
                        .limit(3)
                        .map(group -> table.name() + ", " + group.heading() + " " + group.error()));
    return new Ending(
        result.status().exitCode() == 0 && result.status() != Status.INCOMPLETE,
        false,
        Headline.of(result, done.action()),
        Stream.concat(causes, result.notes().stream()).toList());
  }

  /** A form that was sent before starts nothing. */
  private synchronized void start(
      Job job, Visit visit, BiFunction<BackfillService, Caller, Ending> action) {
    String form = visit.params().get("once");
    List<Job> live = byForm.values().stream().filter(Job::isLive).toList();
    if (takenBy(visit).isPresent()) {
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
    byForm.remove(form);
    byForm.put(form, job);
    running.removeIf(CompletableFuture::isDone);
    running.add(
        Background.start(
            () -> {
              Ending ending = perform(job, visit, action);
              job.end(
                  new Ending(
                      ending.isGood,
                      ending.isRefused,
                      ending.text,
                      ending.notes,
                      recordAfter.apply(job.backfillId)));
              return job;
            }));
  }

  private Ending perform(Job job, Visit visit, BiFunction<BackfillService, Caller, Ending> action) {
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
          service,
          new Caller(
              visit.user(), listener, () -> isClosing || job.isStopping, settings.asOf(), seen));
    } catch (Throwable e) {
      Optional<Status> status =
          Errors.find(e, BackfillException.class).map(BackfillException::status);
      boolean isRefused = status.equals(Optional.of(Status.REFUSED));
      return new Ending(false, isRefused, Errors.describe(e), List.of());
    }
  }

  /** The backfill's jobs, oldest first. */
  public synchronized List<State> of(String backfillId) {
    return byForm.values().stream()
        .filter(job -> job.backfillId.equals(backfillId))
        .map(Job::state)
        .toList();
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

  /** One action that was started in the console, and how far it has come. */
  private static final class Job implements Listener {
    final String backfillId;

    /** Whether it computes or moves rows. */
    final boolean isRun;

    volatile boolean isStopping;

    private final String user;
    private final String doing;

    /** The page on which to decide anew if it is refused. */
    private final String origin;

    private final Progress progress;
    private boolean hasStarted;
    private @Nullable Ending ending;

    Job(String backfillId, String user, String doing, boolean isRun, String origin, Clock clock) {
      this.backfillId = backfillId;
      this.user = user;
      this.doing = doing;
      this.isRun = isRun;
      this.origin = origin;
      this.progress = new Progress(clock);
    }

    @Override
    public synchronized void on(Event event) {
      hasStarted |= event instanceof Event.Started;
      progress.on(event);
    }

    synchronized State state() {
      List<Bar> bars = progress.tables().stream().map(this::bar).toList();
      String timeLeft =
          hasStarted ? progress.timeLeft().orElse("working") : "checking what is to do";
      return new State(user, doing, isRun, isStopping, origin, bars, timeLeft, ending);
    }

    private Bar bar(TablePlan table) {
      int done = progress.done(table.table());
      int total = progress.total(table.table());
      return new Bar(table.table(), done, total, Words.share(done, total, table.grain().unit()));
    }

    synchronized void end(Ending how) {
      ending = how;
    }

    synchronized boolean wasRefused() {
      return ending != null && ending.isRefused;
    }

    synchronized boolean isLive() {
      return ending == null;
    }
  }
}
