package dev.backfill.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "run",
    description = {
      "Recompute the selected partitions that are out of date.",
      "The selection flags are intersected. With none, this is the scheduled run: it catches up from the last finished partition, and never rewrites history by itself. Repeating a run continues it."
    },
    footer = {
      "  backfill run -c conf/revenue.conf --start 2024-01-01 --end 2024-03-31",
      "  backfill run -c conf/revenue.conf --full --stage --id refund-fix --reason 'Subtract refunds'",
      "  backfill run -c conf/revenue.conf --affected-by \"orders: country = 'DE'\" --force",
      "  backfill run -c conf/revenue.conf"
    })
final class RunCommand extends PipelineCommand {
  @Mixin RequestFlags flags = new RequestFlags();

  @Option(names = "--dry-run", description = "Show the plan and write nothing, as plan does.")
  boolean dryRun;

  @Override
  void validate() {
    flags.request();
  }

  @Override
  Reply execute(Invocation call) {
    return dryRun
        ? Reply.plan(call.service().plan(call.caller(), flags.request(), false))
        : Reply.outcome(call.service().run(call.caller(), flags.request()));
  }
}
