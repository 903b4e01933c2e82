package dev.backfill.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.TestResults;
import dev.backfill.cli.flag.FlagValues.CommaList;
import dev.backfill.cli.flag.FlagValues.Name;
import dev.backfill.report.text.TestText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that start a project and check it. */
final class ProjectCommands {
  private ProjectCommands() {}

  @Command(
      name = "init",
      description = "Write a small project that runs, to start from.",
      footer = "  backfill init my-project")
  static final class InitCommand extends Subcommand {
    private static final List<String> FILES =
        List.of(
            "backfill.conf",
            "sql/revenue.sql",
            "data/orders.csv",
            "data/accounts.csv",
            "gitignore");
    private static final Pattern DAYS_AGO = Pattern.compile("<(\\d+) days ago>");

    @Parameters(
        paramLabel = "DIR",
        description = "A folder on this machine; it is made if need be.")
    String folder = "";

    @Override
    public boolean takesPipeline() {
      return false;
    }

    @Override
    public Reply execute(CommandContext call) {
      if (folder.contains("://")) {
        throw BackfillException.refused(
            "Cannot write a project to " + folder + ".",
            "init writes to this machine.",
            "name a local folder.");
      }
      for (String name : FILES) {
        if (!name.equals("gitignore") && Files.exists(place(name))) {
          throw BackfillException.refused(
              "Cannot write a project to " + folder + ".",
              place(name) + " is there already.",
              "name a new folder.");
        }
      }
      // Recent orders, so that the first run is short and the scheduled run has days to catch up.
      LocalDate today = LocalDate.ofInstant(call.clock().instant(), ZoneOffset.UTC);
      Function<MatchResult, String> day =
          ago -> today.minusDays(Long.parseLong(ago.group(1))).toString();
      for (String name : FILES) {
        if (!Files.exists(place(name))) {
          String text = DAYS_AGO.matcher(template(name)).replaceAll(day);
          call.write(place(name).toString(), text, "init");
        }
      }
      String config = place("backfill.conf").toString();
      return Reply.sentences(
          List.of(
              "Wrote a project to " + folder + ". Test its SQL, and then build its tables:",
              "  " + call.commandLine("test", config),
              "  " + call.commandLine("run --full", config)));
    }

    private Path place(String name) {
      return Path.of(folder, name.equals("gitignore") ? ".gitignore" : name);
    }

    private static String template(String name) {
      try {
        return IOUtils.toString(
            requireNonNull(InitCommand.class.getResource("starter/" + name)), UTF_8);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  @Command(
      name = "validate",
      description = {
        "Check the pipeline file, every query and the tests' rows.",
        "It reads no rows, and sources that declare a schema are not touched."
      },
      footer = "  backfill validate -c conf/shop.conf")
  static final class ValidateCommand extends Subcommand {
    @Override
    public boolean touchesStorage() {
      return false;
    }

    @Override
    public Reply execute(CommandContext call) {
      return Reply.sentences(call.service().validate(call.caller()));
    }
  }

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
  static final class TestCommand extends Subcommand {
    @Parameters(
        paramLabel = "NAME",
        converter = Name.class,
        description = "Only these tests. Default: all.")
    List<String> names = new ArrayList<>();

    @Option(
        names = "--table",
        paramLabel = "NAME",
        split = ",",
        preprocessor = CommaList.class,
        converter = Name.class,
        description = "Only the tests of these tables.")
    List<String> tables = new ArrayList<>();

    @Option(
        names = "--junit",
        paramLabel = "FILE",
        description = "Also write the results here, as JUnit XML.")
    @Nullable String junit;

    @Override
    public boolean touchesStorage() {
      return false;
    }

    @Override
    public Reply execute(CommandContext call) {
      TestResults results = call.service().test(call.caller(), names, tables);
      if (junit != null) {
        call.write(junit, TestText.junitXml(results, call.service().pipeline()::redact), "--junit");
      }
      return new Reply(
          results.status(), text -> text.tests(results), json -> json.tests(results), List.of());
    }
  }
}
