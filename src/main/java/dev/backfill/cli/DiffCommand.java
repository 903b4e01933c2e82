package dev.backfill.cli;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.report.TextReport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "diff",
    description = {
      "Show old, new and change, per partition and in total.",
      "Give a past or staged backfill, or a selection to compute without writing."
    },
    footer = {
      "  backfill diff refund-fix -c conf/revenue.conf",
      "  backfill diff -c conf/revenue.conf --start 2024-01-01 --end 2024-01-07"
    })
final class DiffCommand extends PipelineCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "ID",
      converter = FlagValues.Name.class,
      description = "Default, without a selection: the last backfill.")
  @Nullable String id;

  @ArgGroup(exclusive = false, validate = false, order = 100, heading = "%nSelection:%n")
  SelectionFlags flags = new SelectionFlags();

  @Option(
      names = "--force",
      description = "Also compute the selected partitions that are up to date.")
  boolean force;

  @Override
  void validate() {
    Selection selection = flags.selection();
    if (id != null && (force || !selection.equals(Selection.SCHEDULED))) {
      throw BackfillException.refused(
          "Cannot use a selection with an id.",
          "diff shows either what a backfill changed or what a selection would change.",
          "leave one out.");
    }
    if (selection.isScheduled() && (force || !selection.equals(Selection.SCHEDULED))) {
      throw BackfillException.refused(
          "Cannot tell which partitions to compare.",
          "the selection has no dates.",
          "add --start, --dates, --full or --affected-by.");
    }
  }

  @Override
  Reply execute(Invocation call) {
    Request.Builder request = force ? flags.request().force() : flags.request();
    return Reply.finding(
        flags.selection().isScheduled()
            ? call.service().diffOf(call.caller(), id)
            : call.service().diff(call.caller(), request.build()),
        TextReport::diff);
  }
}
