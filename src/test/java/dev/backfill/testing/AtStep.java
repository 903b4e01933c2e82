package dev.backfill.testing;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import java.util.function.Consumer;

/** Does something the nth time that a batch completes a step. */
public final class AtStep implements Listener {
  private final Step step;
  private final Runnable action;
  private int countdown;

  /**
   * No catch block of the product stops an Error, so it leaves the state as a dead process would.
   */
  public static final class Crash extends Error {
    private static final long serialVersionUID = 1L;
  }

  public AtStep(Step step, int nth, Runnable action) {
    this.step = step;
    this.countdown = nth;
    this.action = action;
  }

  public static AtStep crash(Step step, int nth) {
    return new AtStep(
        step,
        nth,
        () -> {
          throw new Crash();
        });
  }

  /** Runs a command that must die at the step. */
  public static void kill(Warehouse warehouse, Step step, int nth, Consumer<Operator> command) {
    assertThatThrownBy(() -> command.accept(warehouse.copy().listener(crash(step, nth)).engine()))
        .isInstanceOf(Crash.class);
  }

  public boolean fired() {
    return countdown <= 0;
  }

  @Override
  public void on(Event event) {
    if (event instanceof Event.StepReached reached && reached.step() == step && --countdown == 0) {
      try {
        action.run();
      } catch (RuntimeException e) {
        // The product would pass over a listener's exception.
        throw new AssertionError(e);
      }
    }
  }
}
