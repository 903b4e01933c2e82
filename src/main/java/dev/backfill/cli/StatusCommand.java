package dev.backfill.cli;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Status;
import dev.backfill.history.BackfillDetails;
import dev.backfill.history.Overview;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "status",
    description = "Show each table's coverage and the backfills, or one backfill.",
    footer = {
      "  backfill status -c conf/revenue.conf",
      "  backfill status refund-fix -c conf/revenue.conf"
    })
final class StatusCommand extends PipelineCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "ID",
      converter = FlagValues.Name.class,
      description = "Show this backfill alone.")
  @Nullable String id;

  @Option(
      names = "--table",
      paramLabel = "NAME",
      split = CommaList.SEPARATOR,
      splitSynopsisLabel = ",",
      preprocessor = CommaList.class,
      converter = FlagValues.Name.class,
      description = "Only these tables. Default: all.")
  List<String> tables = new ArrayList<>();

  @Option(
      names = "--check",
      description =
          "Show only the closed partitions that are missing, failed or stale, and exit 3 if there is one.")
  boolean check;

  @Override
  void validate() {
    if (id != null && (check || !tables.isEmpty())) {
      throw BackfillException.refused(
          "Cannot use " + (check ? "--check" : "--table") + " with an id.",
          "a backfill is shown whole.",
          "leave one out.");
    }
  }

  @Override
  Reply execute(Invocation call) {
    if (id != null) {
      BackfillDetails details = call.service().status(call.caller(), id);
      return Reply.of(text -> text.backfill(details), json -> json.backfill(details));
    }
    Overview overview = call.service().status(call.caller(), tables);
    Status verdict = overview.isUpToDate() ? Status.SUCCEEDED : Status.CHECK_FAILED;
    return check
        ? new Reply(
            verdict, text -> text.gaps(overview), json -> json.status(overview, verdict), List.of())
        : Reply.of(text -> text.status(overview), json -> json.status(overview));
  }
}
