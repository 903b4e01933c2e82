package dev.backfill.cli.command;

import dev.backfill.api.BackfillException;
import dev.backfill.cli.flag.FlagValues.Name;
import dev.backfill.cli.flag.RequestFlags;
import dev.backfill.cli.flag.RunFlags;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that compute partitions, now or at the next scheduled run. */
final class RunCommands {
  private RunCommands() {}

  @Command(
      name = "run",
      description = {
        "Recompute the selected partitions that are out of date.",
        "The selection flags are intersected. With none, this is the scheduled run: it catches up from the last finished partition, and never rewrites history by itself. Repeating a run continues it."
      },
      footer = {
        "  backfill run -c conf/revenue.conf --start 2024-01-01 --end 2024-03-31",
        "  backfill run -c conf/revenue.conf --full --stage --id refund-fix --reason 'Subtract refunds'",
        "  backfill run -c conf/revenue.conf --affected-by \"orders: country = 'DE'\" --force",
        "  backfill run -c conf/revenue.conf"
      })
  static final class RunCommand extends Subcommand {
    @Mixin RequestFlags flags = new RequestFlags();

    @Option(names = "--dry-run", description = "Show the plan and write nothing, as plan does.")
    boolean dryRun;

    @Override
    public void validate() {
      flags.request();
    }

    @Override
    public Reply execute(CommandContext call) {
      return dryRun
          ? Reply.plan(call.service().plan(call.caller(), flags.request(), false))
          : Reply.outcome(call.service().run(call.caller(), flags.request()));
    }
  }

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
  static final class PlanCommand extends Subcommand {
    @Mixin RequestFlags flags = new RequestFlags();

    @Option(names = "--trial", description = "Estimate the time by computing one partition.")
    boolean trial;

    @Override
    public void validate() {
      flags.request();
    }

    @Override
    public Reply execute(CommandContext call) {
      return Reply.plan(call.service().plan(call.caller(), flags.request(), trial));
    }
  }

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
  static final class ResumeCommand extends Subcommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "ID",
        converter = Name.class,
        description = "Default: the last unfinished backfill.")
    @Nullable String id;

    @Mixin RunFlags flags = new RunFlags();

    @Override
    public Reply execute(CommandContext call) {
      return Reply.outcome(
          call.service().resume(call.caller(), id, flags::applyTo, flags.reason.value()));
    }
  }

  @Command(
      name = "request",
      description = {
        "Queue a one-time backfill for the next scheduled run.",
        "That run clears it on success. It takes the flags of run, and needs a selection."
      },
      footer =
          "  backfill request -c conf/revenue.conf --start 2024-02 --end 2024-02 --reason 'Late orders'")
  static final class RequestCommand extends Subcommand {
    @Mixin RequestFlags flags = new RequestFlags();

    @Override
    public void validate() {
      if (flags.request().selection().isScheduled()) {
        throw BackfillException.refused(
            "Cannot queue this request.",
            "it selects no partitions.",
            "add --start, --dates, --full or --affected-by.");
      }
    }

    @Override
    public Reply execute(CommandContext call) {
      String id = call.service().request(call.caller(), flags.request());
      String sentence =
          "Queued %s for the next scheduled run. `cancel %s` drops it.".formatted(id, id);
      return Reply.of(text -> text.sentences(List.of(sentence)), json -> json.queued(id));
    }
  }
}
