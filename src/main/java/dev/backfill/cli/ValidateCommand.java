package dev.backfill.cli;

import picocli.CommandLine.Command;

@Command(
    name = "validate",
    description = {
      "Check the pipeline file, every query and the tests' rows.",
      "It reads no rows, and sources that declare a schema are not touched."
    },
    footer = "  backfill validate -c conf/shop.conf")
final class ValidateCommand extends PipelineCommand {
  @Override
  boolean touchesStorage() {
    return false;
  }

  @Override
  Reply execute(Invocation call) {
    return Reply.sentences(call.service().validate(call.caller()));
  }
}
