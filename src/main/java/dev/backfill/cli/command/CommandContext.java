package dev.backfill.cli.command;

import dev.backfill.console.server.ConsoleSettings;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import java.io.Writer;
import java.time.Clock;

/** What a command works with. */
public interface CommandContext {
  /** The service for the pipeline that the flags name. The first call reads its file. */
  BackfillService service();

  Caller caller();

  /** Writes a file that the flag names. */
  void write(String location, String text, String flag);

  Writer writer(String location, String flag);

  Clock clock();

  /** A command as the user would type it for the pipeline file at this location. */
  String commandLine(String command, String config);

  /** What a console needs to read the pipeline file anew for each action. */
  ConsoleSettings consoleSettings();

  /** Prints a server's address as it is, and returns when the user stops the program. */
  void serveUntilStopped(String address, String notice);

  /**
   * A command with this one's flags for the pipeline; for {@code production}, without {@code --env}
   * and {@code --as-of}.
   */
  String inFull(String command, boolean production);
}
