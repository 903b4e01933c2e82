package dev.backfill.cli;

import dev.backfill.api.BackfillException;
import dev.backfill.api.DiffOptions;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.history.DiffRequest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "diff",
    description = {
      "Show how much the numbers move, where, and in which rows.",
      "Give a past or staged backfill, or a selection to compute without writing."
    },
    footer = {
      "  backfill diff refund-fix -c conf/revenue.conf",
      "  backfill diff refund-fix -c conf/revenue.conf --table revenue --by country --rows changed.csv",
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

  @Option(
      names = "--by",
      paramLabel = "COLUMN",
      split = CommaList.SEPARATOR,
      splitSynopsisLabel = ",",
      preprocessor = CommaList.class,
      converter = FlagValues.Name.class,
      description = "Split the change by this column. Repeatable. Default: the table's segments.")
  List<String> by = new ArrayList<>();

  @Option(
      names = "--top",
      paramLabel = "N",
      converter = FlagValues.Count.class,
      description = "How many of its values get a line. Default: 10.")
  int top = DiffOptions.DEFAULT.top();

  @Option(
      names = "--rows",
      paramLabel = "FILE",
      description = "With one --table: write each added, removed and changed row here, as CSV.")
  @Nullable String rows;

  @Option(
      names = "--all",
      description = "Print every partition that differs, not only those that moved most.")
  boolean all;

  @Override
  void validate() {
    Selection selection = flags.selection();
    options();
    boolean selects =
        force
            || !selection.equals(
                new Selection(
                    null,
                    null,
                    List.of(),
                    List.of(),
                    false,
                    null,
                    flags.tables,
                    true,
                    null,
                    List.of()));
    if (id != null && selects) {
      throw BackfillException.refused(
          "Cannot use a selection with an id.",
          "diff shows either what a backfill changed or what a selection would change.",
          "leave one out.");
    }
    if (selection.isScheduled() && (selects || (id == null && !flags.tables.isEmpty()))) {
      throw BackfillException.refused(
          "Cannot tell which partitions to compare.",
          "the selection has no dates.",
          "add --start, --dates, --full or --affected-by, or name a backfill.");
    }
  }

  private DiffOptions options() {
    return new DiffOptions(
        by, top, flags.selection().isScheduled() ? flags.tables : List.of(), rows);
  }

  @Override
  Reply execute(Invocation call) {
    Request.Builder request = force ? flags.request().force() : flags.request();
    DiffRequest wanted =
        new DiffRequest(
            options(), DiffRequest.Depth.DIFF, file -> call.files().writer(file, "--rows"));
    return Reply.finding(
        flags.selection().isScheduled()
            ? call.service().diffOf(call.caller(), id, wanted)
            : call.service().diff(call.caller(), request.build(), wanted),
        (text, result) -> text.diff(result, all));
  }
}
