package dev.backfill.cli;

import dev.backfill.report.HtmlReport;
import dev.backfill.service.BackfillService;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "report",
    description = "Write one self-contained page for the people who read the numbers.",
    footer = "  backfill report refund-fix -c conf/revenue.conf --html refund-fix.html")
final class ReportCommand extends PipelineCommand {
  @Parameters(
      paramLabel = "ID",
      converter = FlagValues.Name.class,
      description = "A past or staged backfill.")
  String id = "";

  @Option(
      names = "--html",
      required = true,
      paramLabel = "FILE",
      description = "Where the page goes: a path, or any Hadoop URI.")
  String html = "";

  @Override
  Reply execute(Invocation call) {
    BackfillService service = call.service();
    call.files()
        .write(
            html,
            new HtmlReport(service.pipeline()::redact).page(service.report(call.caller(), id)),
            "--html");
    return Reply.sentences(List.of("Wrote the report on " + id + " to " + html));
  }
}
