package dev.backfill.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "undo",
    description = {
      "Put back what a backfill replaced, and nothing else.",
      "An undo is recorded as a backfill, so it can be undone too."
    },
    footer =
        "  backfill undo refund-fix -c conf/revenue.conf --reason 'Refunds were counted twice'")
final class UndoCommand extends PipelineCommand {
  @Parameters(
      paramLabel = "ID",
      converter = FlagValues.Name.class,
      description = "The backfill to take back.")
  String id = "";

  @Option(names = "--force", description = "Also put back partitions that were rewritten since.")
  boolean force;

  @Mixin ReasonFlag reason = new ReasonFlag();

  @Option(names = "--dry-run", description = "Show what would go back, and write nothing.")
  boolean dryRun;

  @Override
  Reply execute(Invocation call) {
    return Reply.outcome(call.service().undo(call.caller(), id, force, reason.value(), dryRun));
  }
}
