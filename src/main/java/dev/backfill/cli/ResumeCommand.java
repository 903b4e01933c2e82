package dev.backfill.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "resume",
    description = {
      "Continue a backfill with its recorded range.",
      "Flags that are given replace the recorded ones, and so does --set."
    },
    footer = {
      "  backfill resume -c conf/revenue.conf",
      "  backfill resume refund-fix -c conf/revenue.conf --accept-check max-change"
    })
final class ResumeCommand extends PipelineCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "ID",
      converter = FlagValues.Name.class,
      description = "Default: the last unfinished backfill.")
  @Nullable String id;

  @Mixin ReasonFlag reason = new ReasonFlag();

  @ArgGroup(exclusive = false, validate = false, order = 101, heading = "%nWaivers:%n")
  WaiverFlags waivers = new WaiverFlags();

  @ArgGroup(exclusive = false, validate = false, order = 102, heading = "%nPace:%n")
  PaceFlags pace = new PaceFlags();

  @Override
  Reply execute(Invocation call) {
    return Reply.outcome(
        call.service()
            .resume(
                call.caller(),
                id,
                recorded -> waivers.applyTo(pace.applyTo(recorded.toBuilder())).build(),
                reason.value()));
  }
}
