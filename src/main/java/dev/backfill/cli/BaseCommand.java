package dev.backfill.cli;

import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What every command has: help, and an answer to give. */
@Command(
    sortOptions = false,
    abbreviateSynopsis = true,
    descriptionHeading = "%n",
    parameterListHeading = "%n",
    optionListHeading = "%n",
    footerHeading = "%nExamples:%n",
    usageHelpWidth = 100)
abstract class BaseCommand {
  @ArgGroup(exclusive = false, validate = false, order = 103, heading = "%nOutput:%n")
  OutputFlags output = new OutputFlags();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      order = 99,
      description = "Show this help.")
  boolean help;

  /** Refuses flags that do not go together, before anything is read. */
  void validate() {}

  abstract Reply answer(Host host, CommandOutput out);

  /** A suggested command with the flags that it needs to act on the same pipeline. */
  String inFull(String next) {
    return next;
  }
}
