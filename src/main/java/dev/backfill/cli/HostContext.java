package dev.backfill.cli;

import dev.backfill.cli.command.CommandContext;
import dev.backfill.cli.command.Subcommand;
import dev.backfill.console.server.ConsoleSettings;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.spark.Background;
import java.io.Writer;
import java.time.Clock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One command's view of the host and of the pipeline that its flags name. */
final class HostContext implements CommandContext {
  private final Host host;
  private final CommandOutput output;
  private final FlagFiles files;
  private final Subcommand command;
  private final PipelineFlags pipeline;
  private @Nullable Invocation invocation;

  HostContext(Host host, CommandOutput output, Subcommand command, PipelineFlags pipeline) {
    this.host = host;
    this.output = output;
    this.files = new FlagFiles(host.session());
    this.command = command;
    this.pipeline = pipeline;
  }

  private Invocation invocation() {
    if (invocation == null) {
      invocation = Invocation.open(pipeline, command.touchesStorage(), host, output);
    }
    return invocation;
  }

  @Override
  public BackfillService service() {
    return invocation().service();
  }

  @Override
  public Caller caller() {
    return invocation().caller();
  }

  @Override
  public void write(String location, String text, String flag) {
    files.write(location, text, flag);
  }

  @Override
  public Writer writer(String location, String flag) {
    return files.writer(location, flag);
  }

  @Override
  public Clock clock() {
    return host.clock();
  }

  @Override
  public String commandLine(String words, String config) {
    return host.program() + " " + words + " --config " + PipelineFlags.quoted(config);
  }

  /** A suggested command with the flags that it needs to act on the same pipeline. */
  String inFull(String next) {
    return host.program() + " " + next + " " + pipeline.asTyped(next);
  }

  @Override
  public String inFull(String command, boolean production) {
    return production
        ? host.program() + " " + command + " " + pipeline.forProduction(command)
        : inFull(command);
  }

  @Override
  public ConsoleSettings consoleSettings() {
    return new ConsoleSettings(
        Invocation.loader(pipeline, true, host, output),
        Caller.userIn(host.environment()),
        pipeline.asOf,
        this::inFull,
        host.clock(),
        output::log);
  }

  @Override
  public void serveUntilStopped(String address, String notice) {
    // Past the redaction, which would take the token for a secret in a URL.
    (command.output.json ? host.err() : host.out()).println(address);
    host.out().flush();
    output.log(notice);
    while (!host.stopRequested().getAsBoolean()) {
      Background.pause(Duration.ofMillis(200));
    }
  }
}
