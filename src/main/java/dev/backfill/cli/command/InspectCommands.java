package dev.backfill.cli.command;

import dev.backfill.api.BackfillException;
import dev.backfill.api.DiffOptions;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.api.Status;
import dev.backfill.cli.flag.FlagValues.CommaList;
import dev.backfill.cli.flag.FlagValues.Count;
import dev.backfill.cli.flag.FlagValues.Name;
import dev.backfill.cli.flag.FlagValues.Tolerance;
import dev.backfill.cli.flag.SelectionFlags;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.DiffRequest;
import dev.backfill.diff.Proposal;
import dev.backfill.diff.ShownRows;
import dev.backfill.report.html.HtmlReport;
import dev.backfill.report.markdown.PullRequestComment;
import dev.backfill.report.text.TextReport;
import dev.backfill.service.BackfillService;
import dev.backfill.status.Overview;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that show where tables stand and how their numbers move. None writes a table. */
final class InspectCommands {
  private InspectCommands() {}

  @Command(
      name = "status",
      description = "Show each table's coverage and the backfills, or one backfill.",
      footer = {
        "  backfill status -c conf/revenue.conf",
        "  backfill status refund-fix -c conf/revenue.conf"
      })
  static final class StatusCommand extends Subcommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "ID",
        converter = Name.class,
        description = "Show this backfill alone.")
    @Nullable String id;

    @Option(
        names = "--table",
        paramLabel = "NAME",
        split = ",",
        preprocessor = CommaList.class,
        converter = Name.class,
        description = "Only these tables. Default: all.")
    List<String> tables = new ArrayList<>();

    @Option(
        names = "--check",
        description =
            "Show only the closed partitions that are missing, failed or stale, and exit 3 if there is one.")
    boolean check;

    @Override
    public void validate() {
      if (id != null && (check || !tables.isEmpty())) {
        throw BackfillException.refused(
            "Cannot use " + (check ? "--check" : "--table") + " with an id.",
            "a backfill is shown whole.",
            "leave one out.");
      }
    }

    @Override
    public Reply execute(CommandContext call) {
      if (id != null) {
        BackfillDetails details = call.service().status(call.caller(), id);
        return Reply.of(text -> text.backfill(details), json -> json.backfill(details));
      }
      Overview overview = call.service().status(call.caller(), tables);
      Status verdict = overview.isUpToDate() ? Status.SUCCEEDED : Status.CHECK_FAILED;
      return check
          ? new Reply(
              verdict,
              text -> text.gaps(overview),
              json -> json.status(overview, verdict),
              List.of())
          : Reply.of(text -> text.status(overview), json -> json.status(overview));
    }
  }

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
  static final class DiffCommand extends Subcommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "ID",
        converter = Name.class,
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
        split = ",",
        preprocessor = CommaList.class,
        converter = Name.class,
        description = "Split the change by this column. Repeatable. Default: the table's segments.")
    List<String> by = new ArrayList<>();

    @Option(
        names = "--top",
        paramLabel = "N",
        converter = Count.class,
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

    @Option(
        names = "--markdown",
        paramLabel = "FILE",
        description = "Also write a comment for a pull request here.")
    @Nullable String markdown;

    @Option(
        names = "--sample-rows",
        description = "With --markdown: put the rows that move most into the comment.")
    boolean sampleRows;

    @Override
    public void validate() {
      Selection selection = flags.selection();
      options();
      if (markdown == null
          ? sampleRows
          : flags.selection().isScheduled()
              && (id == null || rows != null || !by.isEmpty() || !flags.tables.isEmpty())) {
        throw BackfillException.refused(
            markdown == null ? "Cannot use --sample-rows." : "Cannot use --markdown.",
            markdown == null
                ? "it applies to --markdown, which is not given."
                : "it takes a selection, or a whole backfill by its id.",
            "write, for one: diff --changed --start 2024-03-01 --markdown comment.md");
      }
      Request tablesOnly = Request.builder().tables(flags.tables.toArray(String[]::new)).build();
      boolean selects = force || !selection.equals(tablesOnly.selection());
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
    public Reply execute(CommandContext call) {

      DiffRequest wanted =
          new DiffRequest(
              options(),
              sampleRows ? DiffRequest.Depth.REPORT : DiffRequest.Depth.DIFF,
              file -> call.writer(file, "--rows"));
      if (markdown != null) {
        Proposal proposal =
            id == null
                ? call.service().propose(call.caller(), flags.request(force), wanted)
                : Proposal.of(call.service().report(call.caller(), id));
        // A proposal is for production, whichever environment computed its figures.
        call.write(
            markdown,
            new PullRequestComment(proposal, call.service().pipeline()::redact, sampleRows)
                .write(command -> call.inFull(command, id == null)),
            "--markdown");
        return Reply.comparison(
            proposal.details().result(), (text, result) -> text.diff(result, all));
      }
      return Reply.comparison(
          flags.selection().isScheduled()
              ? call.service().diffOf(call.caller(), id, wanted)
              : call.service().diff(call.caller(), flags.request(force), wanted),
          (text, result) -> text.diff(result, all));
    }
  }

  @Command(
      name = "verify",
      description = {
        "Recompute partitions one at a time and compare with the stored rows.",
        "It takes the first, middle and last of the selection, or of the finished partitions. A difference exits 3."
      },
      footer = {
        "  backfill verify -c conf/revenue.conf",
        "  backfill verify -c conf/revenue.conf --start 2024-01 --end 2024-03 --all"
      })
  static final class VerifyCommand extends Subcommand {
    @ArgGroup(exclusive = false, validate = false, order = 100, heading = "%nSelection:%n")
    SelectionFlags flags = new SelectionFlags();

    @Option(names = "--all", description = "Every partition, not three a table.")
    boolean all;

    @Option(
        names = "--tolerance",
        paramLabel = "FRACTION",
        converter = Tolerance.class,
        description = "The relative difference allowed in FLOAT and DOUBLE values. Default: 1e-9.")
    double tolerance = 1e-9;

    @Override
    public Reply execute(CommandContext call) {
      return Reply.comparison(
          call.service().verify(call.caller(), flags.request(false), all, tolerance),
          TextReport::verify);
    }
  }

  @Command(
      name = "report",
      description = "Write one self-contained page for the people who read the numbers.",
      footer = "  backfill report refund-fix -c conf/revenue.conf --html refund-fix.html")
  static final class ReportCommand extends Subcommand {
    @Parameters(
        paramLabel = "ID",
        converter = Name.class,
        description = "A past or staged backfill.")
    String id = "";

    @Option(
        names = "--html",
        required = true,
        paramLabel = "FILE",
        description = "Where the page goes: a path, or any Hadoop URI.")
    String html = "";

    @Override
    public Reply execute(CommandContext call) {
      BackfillService service = call.service();
      BackfillDetails details = service.report(call.caller(), id);
      call.write(html, new HtmlReport(service.pipeline()::redact).page(details), "--html");
      return Reply.sentences(List.of("Wrote the report on " + id + " to " + html));
    }
  }

  @Command(
      name = "show",
      description = {
        "Print the first rows that a selection's queries give.",
        "No table is written."
      },
      footer = "  backfill show -c conf/shop.conf --table daily_sales --dates 2024-01-31 --limit 5")
  static final class ShowCommand extends Subcommand {
    @ArgGroup(exclusive = false, validate = false, order = 100, heading = "%nSelection:%n")
    SelectionFlags flags = new SelectionFlags();

    @Option(
        names = "--limit",
        paramLabel = "N",
        converter = Count.class,
        description = "The most rows of each table. Default: 20.")
    int limit = 20;

    @Override
    public void validate() {
      flags.selection();
    }

    @Override
    public Reply execute(CommandContext call) {
      ShownRows shown = call.service().show(call.caller(), flags.request(false), limit);
      // A failed check is a note here: the rows are what one came to see.
      Status status =
          shown.result().status() == Status.CHECK_FAILED ? Status.PLANNED : shown.result().status();
      return new Reply(status, text -> text.rows(shown), json -> json.rows(shown), List.of());
    }
  }
}
