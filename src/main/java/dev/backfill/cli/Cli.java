package dev.backfill.cli;

import dev.backfill.api.BackfillException;
import dev.backfill.cli.command.Reply;
import dev.backfill.cli.command.RootCommand;
import dev.backfill.cli.command.Subcommand;
import dev.backfill.cli.flag.OutputFlags;
import dev.backfill.report.text.Terminal;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** The command line: from words to an answer and an exit code. */
public final class Cli {
  private static final String PIPELINE = "pipeline";

  private Cli() {}

  /** Runs one command and returns its exit code. It neither exits nor stops Spark. */
  public static int execute(String[] args, Host host) {
    FlagFiles locations = new FlagFiles(host.session());
    ParseResult parsed;
    try {
      parsed = parse(args);
    } catch (BackfillException e) {
      return new CommandOutput(host, OutputFlags.salvage(List.of(args)), locations).fail(e);
    }
    Optional<Subcommand> command = commandOf(parsed);
    if (command.isEmpty()) {
      Ansi ansi = Terminal.of(host.terminal(), host.environment()).colour() ? Ansi.ON : Ansi.OFF;
      CommandLine root = parsed.commandSpec().commandLine();
      root.setOut(host.out()).setColorScheme(CommandLine.Help.defaultColorScheme(ansi));
      CommandLine.printHelpIfRequested(parsed);
      host.out().flush();
      return 0;
    }
    CommandOutput output = new CommandOutput(host, command.get().output, locations);
    try {
      output.begin();
      HostContext context = new HostContext(host, output, command.get(), pipelineOf(parsed));
      Reply reply = command.get().execute(context);
      int exitCode = output.answer(reply);
      for (String next : reply.next()) {
        output.log("\nThe next command in full:\n  " + context.inFull(next));
      }
      return exitCode;
    } catch (Exception | LinkageError | VirtualMachineError e) {
      // Scala throws checked exceptions that no signature declares.
      return output.fail(e);
    }
  }

  static CommandLine commandLine() {
    return commandLine(RootCommand.COMMANDS);
  }

  private static CommandLine commandLine(List<Class<? extends Subcommand>> commands) {
    CommandLine root = new CommandLine(new RootCommand());
    for (Class<? extends Subcommand> type : commands) {
      CommandLine line = new CommandLine(type);
      if (line.<Subcommand>getCommand().takesPipeline()) {
        line.addMixin(PIPELINE, new PipelineFlags());
      }
      root.addSubcommand(line);
    }
    return root.setExpandAtFiles(false)
        .setInterpolateVariables(false)
        .setPosixClusteredShortOptionsAllowed(false)
        .setOptionsCaseInsensitive(true)
        .setSubcommandsCaseInsensitive(true)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setUsageHelpLongOptionsMaxWidth(32);
  }

  /** Reads the words, and throws {@link BackfillException} if they make no command. */
  public static ParseResult parse(String... args) {
    Usage.refuseEmptyValues(List.of(args));
    ParseResult parsed = asItsOwnCommand(args).orElseGet(() -> amongAllCommands(args));
    parsed.subcommands().forEach(Usage::refuseRepeats);
    commandOf(parsed).ifPresent(Subcommand::validate);
    return parsed;
  }

  /**
   * Parses with only the named command built. Building them all takes half a second, and is needed
   * only for help and for mistakes.
   */
  private static Optional<ParseResult> asItsOwnCommand(String[] args) {
    try {
      return RootCommand.COMMANDS.stream()
          .filter(
              type ->
                  args.length > 0
                      && type.getAnnotation(CommandLine.Command.class).name().equals(args[0]))
          .findFirst()
          .map(type -> commandLine(List.of(type)).parseArgs(args))
          .filter(parsed -> !asksForHelp(parsed));
    } catch (ParameterException e) {
      return Optional.empty();
    }
  }

  private static ParseResult amongAllCommands(String[] args) {
    CommandLine root = commandLine();
    ParseResult parsed;
    try {
      parsed = root.parseArgs(helpAsFlag(args));
    } catch (ParameterException e) {
      throw Usage.explain(e);
    }
    if (!parsed.hasSubcommand() && !asksForHelp(parsed)) {
      throw Usage.noCommand(root);
    }
    return parsed;
  }

  /** {@code help run} is {@code run --help}. */
  private static String[] helpAsFlag(String[] args) {
    return args.length > 0 && args[0].equalsIgnoreCase("help")
        ? Stream.concat(Stream.of(args).skip(1), Stream.of("--help")).toArray(String[]::new)
        : args;
  }

  /** Absent when only help or the version is wanted. */
  private static Optional<Subcommand> commandOf(ParseResult parsed) {
    return asksForHelp(parsed)
        ? Optional.empty()
        : Optional.of((Subcommand) parsed.subcommand().commandSpec().userObject());
  }

  private static PipelineFlags pipelineOf(ParseResult parsed) {
    CommandSpec flags = parsed.subcommand().commandSpec().mixins().get(PIPELINE);
    return flags == null ? new PipelineFlags() : (PipelineFlags) flags.userObject();
  }

  private static boolean asksForHelp(ParseResult parsed) {
    return parsed.asCommandLineList().stream()
        .anyMatch(line -> line.isUsageHelpRequested() || line.isVersionHelpRequested());
  }
}
