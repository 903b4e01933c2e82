package dev.backfill.cli;

import dev.backfill.console.Console;
import dev.backfill.console.Startup;
import dev.backfill.service.Caller;
import dev.backfill.spark.Background;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "console",
    description = {
      "Serve pages on which to plan, watch, approve, publish and undo backfills.",
      "It prints its address, with a token, and runs until it is stopped."
    },
    footer = "  backfill console -c conf/revenue.conf")
final class ConsoleCommand extends BaseCommand {
  @Mixin PipelineFlags pipeline = new PipelineFlags();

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
  Reply answer(Host host, CommandOutput out) {
    Startup startup =
        new Startup(
            Invocation.loader(pipeline, true, host, out),
            Caller.userIn(host.environment()),
            pipeline.asOf,
            command -> host.program() + " " + command + " " + pipeline.asTyped(command),
            host.clock(),
            out::log);
    try (Console console = Console.start(startup, address, port)) {
      // Past the redaction, which would take the token for a secret in a URL.
      (output.json ? host.err() : host.out()).println(console.address());
      host.out().flush();
      out.log("The console is running. Ctrl-C stops it, after the current batch of any run.");
      while (!host.stopRequested().getAsBoolean()) {
        Background.pause(Duration.ofMillis(200));
      }
    }
    return Reply.sentences(List.of("The console has stopped."));
  }
}
