package dev.backfill.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "publish",
    description = {
      "Move what run --stage computed into the tables, one commit each.",
      "A rollup that has taken in loads is recomputed; any other change since staging is refused."
    },
    footer = "  backfill publish refund-fix -c conf/revenue.conf")
final class PublishCommand extends PipelineCommand {
  @Parameters(
      paramLabel = "ID",
      converter = FlagValues.Name.class,
      description = "The staged backfill.")
  String id = "";

  @Mixin ReasonFlag reason = new ReasonFlag();

  @Option(names = "--dry-run", description = "Show what would be published, and write nothing.")
  boolean dryRun;

  @Override
  Reply execute(Invocation call) {
    return Reply.outcome(call.service().publish(call.caller(), id, reason.value(), dryRun));
  }
}
