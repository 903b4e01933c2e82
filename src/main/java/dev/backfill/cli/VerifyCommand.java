package dev.backfill.cli;

import dev.backfill.report.TextReport;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "verify",
    description = {
      "Recompute partitions one at a time and compare with the stored rows.",
      "It takes the first, middle and last of the selection, or of the finished partitions. A difference exits 3."
    },
    footer = {
      "  backfill verify -c conf/revenue.conf",
      "  backfill verify -c conf/revenue.conf --start 2024-01 --end 2024-03 --all"
    })
final class VerifyCommand extends PipelineCommand {
  @ArgGroup(exclusive = false, validate = false, order = 100, heading = "%nSelection:%n")
  SelectionFlags flags = new SelectionFlags();

  @Option(names = "--all", description = "Every partition, not three a table.")
  boolean all;

  @Option(
      names = "--tolerance",
      paramLabel = "FRACTION",
      converter = FlagValues.Tolerance.class,
      description = "The relative difference allowed in FLOAT and DOUBLE values. Default: 1e-9.")
  double tolerance = 1e-9;

  @Override
  Reply execute(Invocation call) {
    return Reply.finding(
        call.service().verify(call.caller(), flags.request().build(), all, tolerance),
        TextReport::verify);
  }
}
