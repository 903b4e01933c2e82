package dev.backfill.run;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Status;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.testing.AtStep;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.stream.Stream;

/** A command on a thread of its own, which moves only when the test lets it, one step at a time. */
final class SteppedCommand implements Listener {
  private static final ExecutorService THREADS = Executors.newCachedThreadPool();

  private final Semaphore mayGo = new Semaphore(0);
  private final Semaphore hasPaused = new Semaphore(0);
  private boolean killed;
  private boolean ended;
  private Event last;
  private Completion completion;
  private Throwable failure;

  SteppedCommand(Function<Listener, Completion> command) {
    THREADS.execute(
        () -> {
          try {
            awaitTurn();
            completion = command.apply(this);
          } catch (Throwable e) {
            failure = e;
          } finally {
            ended = true;
            hasPaused.release();
          }
        });
  }

  @Override
  public void on(Event event) {
    if (event instanceof Event.Started || event instanceof Event.StepReached) {
      last = event;
      hasPaused.release();
      awaitTurn();
    }
  }

  private void awaitTurn() {
    mayGo.acquireUninterruptibly();
    if (killed) {
      throw new AtStep.Crash();
    }
  }

  /** Returns the event at which it has paused, or null at its end. */
  Event step() {
    mayGo.release();
    hasPaused.acquireUninterruptibly();
    boolean refused =
        failure instanceof BackfillException known && known.status() == Status.REFUSED;
    if (failure != null && !refused && !(failure instanceof AtStep.Crash)) {
      throw new AssertionError(failure);
    }
    return ended ? null : last;
  }

  /** Advances as far as the stream is read. */
  Stream<Event> steps() {
    return Stream.generate(this::step).takeWhile(Objects::nonNull);
  }

  void kill() {
    killed = true;
    step();
  }

  /** Null if it was refused or killed. */
  Completion completion() {
    return completion;
  }
}
