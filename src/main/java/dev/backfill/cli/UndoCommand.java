package dev.backfill.cli;

import dev.backfill.run.Listener;
import picocli.CommandLine.Command;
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

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      description = "Why; shown by status, the report and the webhook.")
  String reason = "";

  @Override
  Reply execute(Workbench bench) {
    return Reply.outcome(
        bench.engine().undo(id, force, reason.isBlank() ? null : reason.strip()),
        Listener.Action.UNDO,
        "undo " + id + (force ? " --force" : ""));
  }
}
