package dev.backfill.cli;

import dev.backfill.run.Listener;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "publish",
    description = {
      "Move what run --stage computed into the tables, one commit each.",
      "It refuses if the logic, the inputs or the staged partitions changed meanwhile."
    },
    footer = "  backfill publish refund-fix -c conf/revenue.conf")
final class PublishCommand extends PipelineCommand {
  @Parameters(
      paramLabel = "ID",
      converter = FlagValues.Name.class,
      description = "The staged backfill.")
  String id = "";

  @Override
  Reply execute(Workbench bench) {
    return Reply.outcome(bench.engine().publish(id), Listener.Action.PUBLISH, "publish " + id);
  }
}
