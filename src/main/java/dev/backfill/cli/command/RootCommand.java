package dev.backfill.cli.command;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;

@Command(
    name = "backfill",
    versionProvider = RootCommand.Version.class,
    usageHelpWidth = 100,
    customSynopsis = "backfill COMMAND --config FILE [OPTIONS]",
    descriptionHeading = "%n",
    optionListHeading = "%n",
    commandListHeading = "%nCommands:%n",
    description =
        "Make a range of a Delta or Iceberg table's history equal to what its query gives.",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:done, or stopped by a pace limit",
      "1:a partition failed",
      "2:refused before any write",
      "3:a check, a test or verify failed",
      "4:overtaken by another writer"
    },
    footerHeading = "%nTo correct three months:%n",
    footer = {
      "  backfill plan -c conf/revenue.conf --start 2024-01 --end 2024-03",
      "  backfill run -c conf/revenue.conf --start 2024-01 --end 2024-03 --stage --id refund-fix",
      "  backfill diff refund-fix -c conf/revenue.conf",
      "  backfill publish refund-fix -c conf/revenue.conf",
      "",
      "Each command lists its flags with --help."
    })
public final class RootCommand {
  public static final List<Class<? extends Subcommand>> COMMANDS =
      List.of(
          RunCommands.RunCommand.class,
          RunCommands.PlanCommand.class,
          RunCommands.ResumeCommand.class,
          InspectCommands.StatusCommand.class,
          InspectCommands.DiffCommand.class,
          RecordCommands.ApproveCommand.class,
          RecordCommands.PublishCommand.class,
          RecordCommands.UndoCommand.class,
          InspectCommands.VerifyCommand.class,
          RunCommands.RequestCommand.class,
          RecordCommands.CancelCommand.class,
          InspectCommands.ReportCommand.class,
          RecordCommands.CleanCommand.class,
          ProjectCommands.InitCommand.class,
          ProjectCommands.ValidateCommand.class,
          ProjectCommands.TestCommand.class,
          InspectCommands.ShowCommand.class,
          ConsoleCommand.class);

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show the version.")
  boolean version;

  /** From the jar's manifest. */
  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "backfill "
            + requireNonNullElse(
                RootCommand.class.getPackage().getImplementationVersion(), "(unpackaged build)")
      };
    }
  }
}
