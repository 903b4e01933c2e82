package dev.backfill.cli.command;

import dev.backfill.cli.flag.FlagValues.Age;
import dev.backfill.cli.flag.FlagValues.Name;
import dev.backfill.cli.flag.ReasonFlag;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that act on backfills that are on record. */
final class RecordCommands {
  private RecordCommands() {}

  @Command(
      name = "approve",
      description = {
        "Agree to a stage that someone else has made, so that it can be published.",
        "The approval lapses if its rows are staged again and come out differently."
      },
      footer = "  backfill approve refund-fix -c conf/revenue.conf --reason 'Matches the ledger'")
  static final class ApproveCommand extends Subcommand {
    @Parameters(paramLabel = "ID", converter = Name.class, description = "A staged backfill.")
    String id = "";

    @Mixin ReasonFlag reason = new ReasonFlag();

    @Override
    public Reply execute(CommandContext call) {
      return Reply.sentences(List.of(call.service().approve(call.caller(), id, reason.value())));
    }
  }

  @Command(
      name = "publish",
      description = {
        "Move what run --stage computed into the tables, one commit each.",
        "A rollup that has taken in loads is recomputed; any other change since staging is refused."
      },
      footer = "  backfill publish refund-fix -c conf/revenue.conf")
  static final class PublishCommand extends Subcommand {
    @Parameters(paramLabel = "ID", converter = Name.class, description = "The staged backfill.")
    String id = "";

    @Mixin ReasonFlag reason = new ReasonFlag();

    @Option(names = "--dry-run", description = "Show what would be published, and write nothing.")
    boolean dryRun;

    @Override
    public Reply execute(CommandContext call) {
      return Reply.outcome(call.service().publish(call.caller(), id, reason.value(), dryRun));
    }
  }

  @Command(
      name = "undo",
      description = {
        "Put back what a backfill replaced, and nothing else.",
        "An undo is recorded as a backfill, so it can be undone too."
      },
      footer =
          "  backfill undo refund-fix -c conf/revenue.conf --reason 'Refunds were counted twice'")
  static final class UndoCommand extends Subcommand {
    @Parameters(
        paramLabel = "ID",
        converter = Name.class,
        description = "The backfill to take back.")
    String id = "";

    @Option(names = "--force", description = "Also put back partitions that were rewritten since.")
    boolean force;

    @Mixin ReasonFlag reason = new ReasonFlag();

    @Option(names = "--dry-run", description = "Show what would go back, and write nothing.")
    boolean dryRun;

    @Override
    public Reply execute(CommandContext call) {
      return Reply.outcome(call.service().undo(call.caller(), id, force, reason.value(), dryRun));
    }
  }

  @Command(
      name = "cancel",
      description = {
        "Drop a request, a stage, or a backfill's open claims.",
        "A live run stops after its batch. What it has written stays; undo takes that back."
      },
      footer = "  backfill cancel refund-fix -c conf/revenue.conf")
  static final class CancelCommand extends Subcommand {
    @Parameters(paramLabel = "ID", converter = Name.class, description = "The request or backfill.")
    String id = "";

    @Mixin ReasonFlag reason = new ReasonFlag();

    @Override
    public Reply execute(CommandContext call) {
      return Reply.sentences(List.of(call.service().cancel(call.caller(), id, reason.value())));
    }
  }

  @Command(
      name = "clean",
      description = {
        "Remove old backups and staging.",
        "Those backfills can then no longer be undone. Unpublished stages are spared."
      },
      footer = "  backfill clean -c conf/revenue.conf --older-than 30d")
  static final class CleanCommand extends Subcommand {
    @Option(
        names = "--older-than",
        required = true,
        paramLabel = "AGE",
        converter = Age.class,
        description = "Such as 12h, 30d or 8w.")
    Duration olderThan = Duration.ZERO;

    @Override
    public Reply execute(CommandContext call) {
      return Reply.sentences(call.service().clean(call.caller(), olderThan));
    }
  }
}
