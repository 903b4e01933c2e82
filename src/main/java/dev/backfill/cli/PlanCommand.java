package dev.backfill.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "plan",
    description = {
      "Show what run would do and why, without writing.",
      "It takes the flags of run, so that only the first word changes."
    },
    footer = {
      "  backfill plan -c conf/revenue.conf --start 2024-01 --end 2024-03",
      "  backfill plan -c conf/revenue.conf --full --trial"
    })
final class PlanCommand extends PipelineCommand {
  @Mixin RequestFlags flags = new RequestFlags();

  @Option(names = "--trial", description = "Estimate the time by computing one partition.")
  boolean trial;

  @Override
  void validate() {
    flags.request();
  }

  @Override
  Reply execute(Invocation call) {
    return Reply.plan(call.service().plan(call.caller(), flags.request(), trial));
  }
}
