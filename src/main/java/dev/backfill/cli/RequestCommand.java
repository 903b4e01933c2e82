package dev.backfill.cli;

import dev.backfill.api.BackfillException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "request",
    description = {
      "Queue a one-time backfill for the next scheduled run.",
      "That run clears it on success. It takes the flags of run, and needs a selection."
    },
    footer =
        "  backfill request -c conf/revenue.conf --start 2024-02 --end 2024-02 --reason 'Late orders'")
final class RequestCommand extends PipelineCommand {
  @Mixin RequestFlags flags = new RequestFlags();

  @Override
  void validate() {
    if (flags.request().selection().isScheduled()) {
      throw BackfillException.refused(
          "Cannot queue this request.",
          "it selects no partitions.",
          "add --start, --dates, --full or --affected-by.");
    }
  }

  @Override
  Reply execute(Invocation call) {
    String id = call.service().request(call.caller(), flags.request());
    return Reply.of(
        text ->
            text.sentences(
                List.of(
                    "Queued %s for the next scheduled run. `cancel %s` drops it."
                        .formatted(id, id))),
        json -> json.queued(id));
  }
}
