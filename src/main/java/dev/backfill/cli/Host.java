package dev.backfill.cli;

import dev.backfill.config.Pipeline;
import dev.backfill.spark.LazySession;
import java.io.PrintWriter;
import java.time.Clock;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * What the command line takes from the process that runs it.
 *
 * @param session starts Spark only when a command needs it
 * @param prepare refuses a pipeline whose locations the session cannot reach
 * @param terminal whether a person watches the output, which then has colour and a progress bar
 * @param stopRequested asked between batches
 */
public record Host(
    LazySession session,
    Consumer<Pipeline> prepare,
    Map<String, String> environment,
    Clock clock,
    PrintWriter out,
    PrintWriter err,
    boolean terminal,
    BooleanSupplier stopRequested) {
  /** What the user types to start this program. */
  String program() {
    return environment.getOrDefault("BACKFILL_COMMAND", "backfill");
  }

  public Host printingTo(PrintWriter otherOut) {
    return new Host(session, prepare, environment, clock, otherOut, err, terminal, stopRequested);
  }

  /** The environment may hold secrets. */
  @Override
  public String toString() {
    return "Host";
  }
}
