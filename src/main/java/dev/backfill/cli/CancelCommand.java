package dev.backfill.cli;

import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "cancel",
    description = {
      "Drop a request, a stage, or a backfill's open claims.",
      "A live run stops after its batch. What it has written stays; undo takes that back."
    },
    footer = "  backfill cancel refund-fix -c conf/revenue.conf")
final class CancelCommand extends PipelineCommand {
  @Parameters(
      paramLabel = "ID",
      converter = FlagValues.Name.class,
      description = "The request or backfill.")
  String id = "";

  @Mixin ReasonFlag reason = new ReasonFlag();

  @Override
  Reply execute(Invocation call) {
    return Reply.sentences(List.of(call.service().cancel(call.caller(), id, reason.value())));
  }
}
