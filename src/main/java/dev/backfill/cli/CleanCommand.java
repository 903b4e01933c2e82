package dev.backfill.cli;

import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "clean",
    description = {
      "Remove old backups and staging.",
      "Those backfills can then no longer be undone. Unpublished stages are spared."
    },
    footer = "  backfill clean -c conf/revenue.conf --older-than 30d")
final class CleanCommand extends PipelineCommand {
  @Option(
      names = "--older-than",
      required = true,
      paramLabel = "AGE",
      converter = FlagValues.Age.class,
      description = "Such as 12h, 30d or 8w.")
  Duration olderThan = Duration.ZERO;

  @Override
  Reply execute(Invocation call) {
    return Reply.sentences(call.service().clean(call.caller(), olderThan));
  }
}
