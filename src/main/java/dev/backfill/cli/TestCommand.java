package dev.backfill.cli;

import dev.backfill.api.TestResults;
import dev.backfill.report.TestText;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "test",
    description = {
      "Run the pipeline file's tests: given rows through the real queries.",
      "Sources that declare a schema are not touched. A failure exits 3."
    },
    footer = {
      "  backfill test -c conf/shop.conf",
      "  backfill test -c conf/shop.conf --table daily_sales --junit tests.xml"
    })
final class TestCommand extends PipelineCommand {
  @Parameters(
      paramLabel = "NAME",
      converter = FlagValues.Name.class,
      description = "Only these tests. Default: all.")
  List<String> names = new ArrayList<>();

  @Option(
      names = "--table",
      paramLabel = "NAME",
      split = CommaList.SEPARATOR,
      splitSynopsisLabel = ",",
      preprocessor = CommaList.class,
      converter = FlagValues.Name.class,
      description = "Only the tests of these tables.")
  List<String> tables = new ArrayList<>();

  @Option(
      names = "--junit",
      paramLabel = "FILE",
      description = "Also write the results here, as JUnit XML.")
  @Nullable String junit;

  @Override
  boolean touchesStorage() {
    return false;
  }

  @Override
  Reply execute(Invocation call) {
    TestResults results = call.service().test(call.caller(), names, tables);
    if (junit != null) {
      call.files()
          .write(junit, TestText.junitXml(results, call.service().pipeline()::redact), "--junit");
    }
    return new Reply(
        results.status(), text -> text.tests(results), json -> json.tests(results), List.of());
  }
}
