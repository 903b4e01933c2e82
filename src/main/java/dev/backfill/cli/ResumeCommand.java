package dev.backfill.cli;

import dev.backfill.api.Result;
import dev.backfill.run.Listener;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "resume",
    description = {
      "Continue a backfill with its recorded range.",
      "Flags that are given replace the recorded ones. Give the same --set as before."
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

  @ArgGroup(exclusive = false, validate = false, order = 101, heading = "%nWaivers:%n")
  WaiverFlags waivers = new WaiverFlags();

  @ArgGroup(exclusive = false, validate = false, order = 102, heading = "%nPace:%n")
  PaceFlags pace = new PaceFlags();

  @Override
  Reply execute(Workbench bench) {
    AtomicBoolean staging = new AtomicBoolean();
    Result result =
        bench
            .engine()
            .resume(
                id,
                recorded -> {
                  staging.set(recorded.stage());
                  return waivers.applyTo(pace.applyTo(recorded.toBuilder())).build();
                });
    return Reply.outcome(
        result,
        staging.get() ? Listener.Action.STAGE : Listener.Action.RUN,
        "resume " + result.id());
  }
}
