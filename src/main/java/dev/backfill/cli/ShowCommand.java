package dev.backfill.cli;

import dev.backfill.api.Status;
import dev.backfill.run.ShownRows;
import java.util.List;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "show",
    description = {"Print the first rows that a selection's queries give.", "No table is written."},
    footer = "  backfill show -c conf/shop.conf --table daily_sales --dates 2024-01-31 --limit 5")
final class ShowCommand extends PipelineCommand {
  @ArgGroup(exclusive = false, validate = false, order = 100, heading = "%nSelection:%n")
  SelectionFlags flags = new SelectionFlags();

  @Option(
      names = "--limit",
      paramLabel = "N",
      converter = FlagValues.Count.class,
      description = "The most rows of each table. Default: 20.")
  int limit = 20;

  @Override
  void validate() {
    flags.selection();
  }

  @Override
  Reply execute(Invocation call) {
    ShownRows shown = call.service().show(call.caller(), flags.request().build(), limit);
    // A failed check is a note here: the rows are what one came to see.
    Status status =
        shown.result().status() == Status.CHECK_FAILED ? Status.PLANNED : shown.result().status();
    return new Reply(status, text -> text.rows(shown), json -> json.rows(shown), List.of());
  }
}
