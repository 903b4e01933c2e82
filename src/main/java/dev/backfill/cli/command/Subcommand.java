package dev.backfill.cli.command;

import dev.backfill.cli.flag.OutputFlags;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * One command. A new one extends this, declares its flags, and is listed in {@link RootCommand}.
 */
@Command(
    sortOptions = false,
    abbreviateSynopsis = true,
    descriptionHeading = "%n",
    parameterListHeading = "%n",
    optionListHeading = "%n",
    footerHeading = "%nExamples:%n",
    usageHelpWidth = 100)
public abstract class Subcommand {
  @ArgGroup(exclusive = false, validate = false, order = 103, heading = "%nOutput:%n")
  public OutputFlags output = new OutputFlags();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      order = 99,
      description = "Show this help.")
  boolean help;

  /** Refuses flags that do not go together, before anything is read. */
  public void validate() {}

  /** Whether it takes {@code --config} and the flags that go with it. */
  public boolean takesPipeline() {
    return true;
  }

  /** Whether it reads or writes tables. If not, their buckets need not be within reach. */
  public boolean touchesStorage() {
    return true;
  }

  public abstract Reply execute(CommandContext call);
}
