package dev.backfill.cli.command;

import dev.backfill.console.Console;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "console",
    description = {
      "Serve pages on which to plan, watch, approve, publish and undo backfills.",
      "It prints its address, with a token, and runs until it is stopped."
    },
    footer = "  backfill console -c conf/revenue.conf")
final class ConsoleCommand extends Subcommand {

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "Default: 8741. With 0, any that is free.")
  int port = 8741;

  @Option(
      names = "--host",
      paramLabel = "ADDRESS",
      description = "The address to listen on. Default: 127.0.0.1.")
  String address = "127.0.0.1";

  @Override
  public Reply execute(CommandContext call) {
    try (Console console = Console.start(call.consoleSettings(), address, port)) {
      call.serveUntilStopped(
          console.address(),
          "The console is running. Ctrl-C stops it, after the current batch of any run.");
    }
    return Reply.sentences(List.of("The console has stopped."));
  }
}
