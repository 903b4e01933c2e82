package dev.backfill.console.server;

import dev.backfill.event.Listener;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import java.time.Clock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What the console takes from the command that started it.
 *
 * @param load reads the pipeline file as it is now
 * @param user who signs in by the token
 * @param inFull a command as it would be typed for this pipeline
 * @param log takes a line for stderr
 */
public record ConsoleSettings(
    Supplier<BackfillService> load,
    String user,
    @Nullable String asOf,
    UnaryOperator<String> inFull,
    Clock clock,
    Consumer<String> log) {

  /** The service for the pipeline file as it is now. */
  BackfillService service() {
    return load.get().withFlagsAsDefaults();
  }

  /** The caller for a call that only reads. */
  public Caller reader() {
    return new Caller(user, Listener.SILENT, () -> false, asOf);
  }
}
