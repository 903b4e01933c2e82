package dev.backfill.cli;

import dev.backfill.api.BackfillException;
import dev.backfill.report.Terminal;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** The command line: from words to an answer and an exit code. */
public final class Cli {
  private Cli() {}

  /** Runs one command and returns its exit code. It neither exits nor stops Spark. */
  public static int execute(String[] args, Host host) {
    FlagFiles locations = new FlagFiles(host.engine());
    ParseResult parsed;
    try {
      parsed = read(args);
    } catch (BackfillException e) {
      return new CommandOutput(host, OutputFlags.salvage(List.of(args)), locations).fail(e);
    }
    Optional<BaseCommand> command = commandOf(parsed);
    if (command.isEmpty()) {
      parsed
          .commandSpec()
          .commandLine()
          .setOut(host.out())
          .setColorScheme(
              CommandLine.Help.defaultColorScheme(
                  Terminal.of(host.terminal(), host.environment()).colour() ? Ansi.ON : Ansi.OFF));
      CommandLine.printHelpIfRequested(parsed);
      host.out().flush();
      return 0;
    }
    CommandOutput output = new CommandOutput(host, command.get().output, locations);
    try {
      output.begin();
      Reply reply = command.get().answer(host, output);
      int exitCode = output.answer(reply);
      for (String next : reply.next()) {
        output.log(
            "\nThe next command in full:\n  " + host.program() + " " + command.get().inFull(next));
      }
      return exitCode;
    } catch (Exception | LinkageError | VirtualMachineError e) {
      // Scala throws checked exceptions that no signature declares.
      return output.fail(e);
    }
  }

  /**
   * Only reads the words, and throws {@link BackfillException} where {@link #execute} would refuse
   * them.
   */
  public static void parse(String... args) {
    read(args);
  }

  static CommandLine commandLine() {
    return commandLine(RootCommand.COMMANDS);
  }

  private static CommandLine commandLine(List<Class<? extends BaseCommand>> commands) {
    CommandLine root = new CommandLine(new RootCommand());
    commands.forEach(root::addSubcommand);
    return root.setExpandAtFiles(false)
        .setInterpolateVariables(false)
        .setPosixClusteredShortOptionsAllowed(false)
        .setOptionsCaseInsensitive(true)
        .setSubcommandsCaseInsensitive(true)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setUsageHelpLongOptionsMaxWidth(32);
  }

  static ParseResult read(String... args) {
    Usage.refuseEmptyValues(List.of(args));
    ParseResult parsed = asItsOwnCommand(args).orElseGet(() -> amongAllCommands(args));
    parsed.subcommands().forEach(Usage::refuseRepeats);
    commandOf(parsed).ifPresent(BaseCommand::validate);
    return parsed;
  }

  /** Building all commands takes half a second, and only help and mistakes speak of the others. */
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
  private static Optional<BaseCommand> commandOf(ParseResult parsed) {
    return asksForHelp(parsed)
        ? Optional.empty()
        : Optional.of((BaseCommand) parsed.subcommand().commandSpec().userObject());
  }

  private static boolean asksForHelp(ParseResult parsed) {
    return parsed.asCommandLineList().stream()
        .anyMatch(line -> line.isUsageHelpRequested() || line.isVersionHelpRequested());
  }
}
