package dev.backfill.cli;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Status;
import dev.backfill.cli.command.Reply;
import dev.backfill.cli.flag.OutputFlags;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Secrets;
import dev.backfill.event.Listener;
import dev.backfill.io.Errors;
import dev.backfill.report.Listeners;
import dev.backfill.report.json.JsonReport;
import dev.backfill.report.text.Terminal;
import dev.backfill.report.text.TextReport;
import java.io.PrintWriter;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Sends answers to stdout and the result file, and everything else to stderr, with no secret in any
 * of it.
 */
final class CommandOutput {
  /**
   * Written to the result file first, so that a killed run does not leave an earlier result there.
   */
  private static final String RUNNING = "{\"status\":\"running\"}\n";

  private final Host host;
  private final OutputFlags flags;
  private final FlagFiles locations;
  private final Terminal terminal;
  private final Set<Pipeline> pipelines = ConcurrentHashMap.newKeySet();
  private @Nullable String resultFile;

  CommandOutput(Host host, OutputFlags flags, FlagFiles locations) {
    this.host = host;
    this.flags = flags;
    this.locations = locations;
    this.terminal = Terminal.of(host.terminal(), host.environment());
    this.resultFile = flags.resultFile;
  }

  void hideSecretsOf(Pipeline pipeline) {
    pipelines.add(pipeline);
  }

  String redact(String text) {
    String masked = text;
    for (Pipeline pipeline : pipelines) {
      masked = pipeline.redact(masked);
    }
    return Secrets.maskUrls(masked);
  }

  Listener progress() {
    return Listeners.progress(terminal, host.err(), host.clock(), this::redact);
  }

  /** Refuses a result file that cannot be written, while there is still nothing to lose. */
  void begin() {
    store(() -> RUNNING);
  }

  void log(String line) {
    print(host.err(), redact(line) + "\n");
  }

  /** Returns the exit code. */
  int answer(Reply reply) {
    Supplier<String> document = () -> reply.json().apply(new JsonReport(this::redact));
    print(host.out(), flags.json ? document.get() : reply.text().apply(text()));
    return finish(reply.status(), document);
  }

  /** Returns the exit code. */
  int fail(Throwable error) {
    BackfillException failure =
        Errors.find(error, BackfillException.class).orElseGet(() -> unexpected(error));
    explain(failure, error);
    String document = new JsonReport(this::redact).error(failure.status(), failure.getMessage());
    if (flags.json) {
      print(host.out(), document);
    }
    return finish(failure.status(), () -> document);
  }

  private int finish(Status status, Supplier<String> document) {
    try {
      store(document);
      return status.exitCode();
    } catch (BackfillException e) {
      explain(e, e);
      return Math.max(status.exitCode(), Status.FAILED.exitCode());
    }
  }

  private void store(Supplier<String> document) {
    String location = resultFile;
    if (location != null) {
      // Should this write fail, the error is not sent the same way.
      resultFile = null;
      locations.write(location, document.get(), "--result-file");
      resultFile = location;
    }
  }

  private void explain(BackfillException failure, Throwable error) {
    print(host.err(), text().error(failure.getMessage()));
    if (flags.verbose) {
      print(host.err(), redact(ExceptionUtils.getStackTrace(error)));
    }
  }

  private static BackfillException unexpected(Throwable error) {
    String fix =
        Errors.find(error, OutOfMemoryError.class).isPresent()
            ? "give the driver more memory, or pass a smaller --batch-size; then repeat the command."
            : error instanceof LinkageError
                ? "run on Spark 3.5 or 4.1 with Delta Lake on its class path; docs/guides/deploy.md shows how."
                : "mend that and repeat the command, which is safe; --verbose prints the stack trace.";
    return new BackfillException(
        Status.FAILED, "The command did not finish.", Errors.describe(error), fix, error);
  }

  private TextReport text() {
    return new TextReport(terminal, this::redact);
  }

  private static void print(PrintWriter stream, String text) {
    stream.print(text);
    stream.flush();
  }
}
