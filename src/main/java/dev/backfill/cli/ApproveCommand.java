package dev.backfill.cli;

import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "approve",
    description = {
      "Agree to a stage that someone else has made, so that it can be published.",
      "The approval lapses if its rows are staged again and come out differently."
    },
    footer = "  backfill approve refund-fix -c conf/revenue.conf --reason 'Matches the ledger'")
final class ApproveCommand extends PipelineCommand {
  @Parameters(
      paramLabel = "ID",
      converter = FlagValues.Name.class,
      description = "A staged backfill.")
  String id = "";

  @Mixin ReasonFlag reason = new ReasonFlag();

  @Override
  Reply execute(Invocation call) {
    return Reply.sentences(List.of(call.service().approve(call.caller(), id, reason.value())));
  }
}
