package dev.backfill.cli;

import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What every command has: a pipeline to work on, and an answer to give. */
@Command(
    sortOptions = false,
    abbreviateSynopsis = true,
    descriptionHeading = "%n",
    parameterListHeading = "%n",
    optionListHeading = "%n",
    footerHeading = "%nExamples:%n",
    usageHelpWidth = 100)
abstract class PipelineCommand {
  @Mixin PipelineFlags pipeline = new PipelineFlags();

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

  abstract Reply execute(Invocation call);
}
