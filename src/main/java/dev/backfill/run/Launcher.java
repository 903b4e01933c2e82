package dev.backfill.run;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.Plan;
import dev.backfill.run.commit.Journal;
import dev.backfill.state.progress.ProgressStore;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Opens and closes every command that writes: announces, claims, lets it work, and reports. */
public final class Launcher {
  private final ProgressStore progress;
  private final Clock clock;
  private final Listener listener;
  private final BooleanSupplier stopRequested;
  private final Function<Throwable, String> describe;
  private final BiFunction<Result, BackfillRecord, Result> explain;

  /**
   * What a command is about to do.
   *
   * @param confirmations as {@link dev.backfill.bind.ChangeObserver#confirmationsToStore}
   */
  public record Launch(
      Action action,
      Plan plan,
      Transition transition,
      @Nullable String reason,
      Map<Entry, Entry> confirmations) {}

  /**
   * @param describe puts an error into words that are safe to store
   * @param explain adds why the numbers moved, before any listener hears of them
   */
  public Launcher(
      ProgressStore progress,
      Clock clock,
      Listener listener,
      BooleanSupplier stopRequested,
      Function<Throwable, String> describe,
      BiFunction<Result, BackfillRecord, Result> explain) {
    this.explain = explain;
    this.progress = progress;
    this.clock = clock;
    this.listener = listener;
    this.stopRequested = stopRequested;
    this.describe = describe;
  }

  public Completion launch(Launch launch, Consumer<Attempt> work) {
    Plan plan = launch.plan();
    Action action = launch.action();
    Listener audience = plan.size() == 0 ? Listener.SILENT : listener;
    Journal journal =
        new Journal(progress, clock, plan.id(), action, launch.confirmations(), plan.findings());
    Tally tally = new Tally(plan);
    boolean stages = action == Action.STAGE;
    Attempt attempt =
        new Attempt(
            journal,
            tally,
            stages ? BackfillRecord.State.STAGED : BackfillRecord.State.FINISHED,
            clock,
            audience,
            stopRequested,
            describe);
    // What is refused already is not announced.
    launch.transition().applyTo(progress.ledger());
    audience.on(new Event.Started(plan, action, launch.reason()));
    boolean claimed = false;
    try {
      journal.begin(launch.transition(), plan);
      claimed = true;
      audience.on(new Event.StepReached(Step.CLAIMED, plan.id()));
      work.accept(attempt);
      attempt.finish();
    } catch (Exception e) {
      audience.on(new Event.Aborted(plan.id(), action, describe.apply(e)));
      if (!claimed && e instanceof BackfillException) {
        throw e;
      }
      // It is too late for a refusal, which promises that nothing was written.
      throw new BackfillException(
          Status.FAILED,
          "The backfill " + plan.id() + " was cut short.",
          describe.apply(e),
          "remove the cause, and repeat the command: finished partitions are not redone.",
          e);
    }
    BackfillRecord backfill = journal.record().orElseThrow();
    if (backfill.state() == BackfillRecord.State.UNDONE) {
      tally.note(
          "%1$s was undone while it ran. Repeat `undo %1$s`, in case its last batch was written."
              .formatted(plan.id()));
    }
    Result result =
        explain.apply(tally.result(stages ? Status.STAGED : Status.SUCCEEDED), backfill);
    (result.status() == Status.FAILED || plan.findsExpiry() ? listener : audience)
        .on(new Event.Ended(result, action, launch.reason()));
    return new Completion(result, action, next(result, backfill).stream().toList());
  }

  /**
   * For a plan with no work and no backfill to close: only what planning found true is recorded.
   */
  public Completion idle(
      Action action, Plan plan, Map<Entry, Entry> confirmations, boolean leftTablesOut) {
    new Journal(progress, clock, plan.id(), action, confirmations, plan.findings())
        .record("", null);
    Result result = new Tally(plan).result(leftTablesOut ? Status.FAILED : Status.SUCCEEDED);
    if (leftTablesOut || plan.findsExpiry()) {
      listener.on(new Event.Ended(result, action, null));
    }
    return new Completion(result, action, List.of());
  }

  private static Optional<String> next(Result result, BackfillRecord backfill) {
    if (backfill.state() == BackfillRecord.State.UNDONE) {
      return Optional.of("undo " + backfill.id());
    }
    return switch (result.status()) {
      case SUCCEEDED -> Optional.empty();
      case OVERTAKEN -> Optional.of("status");
      default -> Lifecycle.next(backfill);
    };
  }
}
