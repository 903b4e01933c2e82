package dev.backfill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.cli.flag.RequestFlags;
import dev.backfill.testing.Shell;
import dev.backfill.testing.Shell.Ending;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.Model.CommandSpec;

/** What the command line does before Spark starts. The shell here fails a test that starts it. */
class UsageTest {
  private final Shell shell = Shell.withoutSpark();

  private static Request request(String flags) {
    CommandSpec run =
        Cli.parse(Shell.words("RUN --config p.conf " + flags)).subcommand().commandSpec();
    return ((RequestFlags) run.mixins().get("flags").userObject()).request();
  }

  @Test
  void noFlagsMeanTheScheduledRunAtTheDefaultPace() {
    assertThat(request("--reason ''")).isEqualTo(Request.builder().build());
  }

  @Test
  void everyFlagReachesTheRequestHoweverItIsTyped() {
    assertThat(
            request(
                """
        --Start 2024-1-5 --end=2024-03 --dates '2024-01-06, 2024-01-07' --exclude 2024-02-01, 2024-02-02 --full --affected-by "orders: a = 'EU', b"
        --table Revenue --table a,B --no-downstream --force --stage --id Refund-Fix --reason '@finance asked' --accept-check Max-Change --allow-empty
        --batch-size 7 --parallelism 2 --pause 1.5S --max-partitions 9 --only-between '22:30 - 6' --newest-first --on-failure Continue"""))
        .isEqualTo(
            Request.builder()
                .range("2024-1-5", "2024-03")
                .dates("2024-01-06", "2024-01-07")
                .exclude("2024-02-01", "2024-02-02")
                .full()
                .affectedBy("orders: a = 'EU', b")
                .tables("revenue", "a", "b")
                .noDownstream()
                .force()
                .stage()
                .id("refund-fix")
                .reason("@finance asked")
                .acceptCheck("max-change")
                .allowEmpty()
                .batchSize(7)
                .parallelism(2)
                .pause(Duration.ofMillis(1500))
                .maxPartitions(9)
                .onlyBetween(LocalTime.of(22, 30), LocalTime.of(6, 0))
                .newestFirst()
                .continueOnFailure()
                .build());
  }

  @Test
  void aValueThatStartsWithAnAtSignIsNotReadAsAFile(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("words"), "x --force");
    assertThat(request("--reason '@" + file + "'"))
        .isEqualTo(Request.builder().reason("@" + file).build());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      run -c p --start '' --end ''             | --start is followed by an empty value
      run -c p --start 2024-01-01 --end=       | --end is followed by an empty value
      run -c p --full=                         | --full is followed by an empty value
      run -c p --full --table ' '              | --table is followed by an empty value
      run -c p --start --end                   | Expected parameter for option '--start'
      run -c p --table --full                  | Expected parameter for option '--table'
      run -c p --reason --start=2024-01-01     | Expected parameter for option '--reason'
      run -c p --dates ,                       | --dates has an empty item
      run -c p --full --exclude 2024-01-01,    | --exclude has an empty item
      resume '' -c p                           | argument 2 is empty
      run -c p --max-partitions 0              | at least 1
      run -c p --pause 5                       | a number with a unit
      run -c p --only-between 25:00-06:00      | 24-hour clock
      run -c p --only-between 06:00-06:00      | a different end
      run -c p --id ../x                       | as an id
      run -c p --start 2024-01 --start 2024-02 | only once
      run -c p --strat 2024-01                 | the nearest is --start
      run -c p --reason two words              | 'words' belongs to no flag
      run --full                               | --config
      pubish x -c p                            | the nearest is publish
      -c p                                     | does not start with a command
      clean -c p --older-than 3m               | months as 90d
      verify -c p --tolerance NaN              | a fraction below 1
      diff fix -c p --full                     | a selection with an id
      request -c p                             | selects no partitions
      run -c nowhere.conf                      | there is no such file
      """)
  void aBadCommandLineIsRefusedWithCauseAndFix(String line, String expected) {
    Ending ending = shell.run(line);
    assertThat(ending.err()).contains(expected, "Cause: ", "Fix: ").doesNotContain("\tat ");
    assertThat(ending.exitCode()).isEqualTo(2);
    assertThat(ending.out()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"--bogus", "--set tables.revenue.grain=daily", "--as-of yesterday"})
  void aRefusalIsOneDocumentOnStdoutAndInTheResultFile(String flags, @TempDir Path folder)
      throws IOException {
    Path file = folder.resolve("new folder/result.json");
    Ending ending =
        shell.run("run -c conf/revenue.conf --json --result-file '" + file + "' " + flags);
    assertThat(ending.exitCode()).isEqualTo(2);
    assertThat(ending.json().get("status").asText()).isEqualTo("refused");
    assertThat(ending.json().get("error").asText()).contains("Cause: ");
    assertThat(file).hasContent(ending.out());
  }

  @Test
  void aResultFileThatCannotBeWrittenIsRefusedBeforeAnyWork(@TempDir Path folder) {
    Ending ending = shell.run("run -c conf/revenue.conf --result-file '" + folder + "'");
    assertThat(ending.exitCode()).isEqualTo(2);
    assertThat(ending.err()).containsOnlyOnce("Cannot write");
  }

  @Test
  void anUnexpectedErrorIsExplainedWithoutSecretsAndTracedOnlyOnRequest() throws IOException {
    Shell broken =
        new Shell(
            () -> {
              throw new IllegalStateException("login with hunter2 failed");
            },
            Map.of());
    String line =
        "status -c conf/revenue.conf --set sources.orders.options.password=hunter2 --json";
    Ending plain = broken.run(line);
    assertThat(plain.exitCode()).isEqualTo(1);
    assertThat(plain.json().get("status").asText()).isEqualTo("failed");
    assertThat(plain.err())
        .contains("Cause: login with *** failed", "Fix: ")
        .doesNotContain("\tat ");
    Ending verbose = broken.run(line + " --verbose");
    assertThat(verbose.out() + verbose.err()).contains("\tat ").doesNotContain("hunter2");
  }

  @Test
  void everyCommandHasHelpWhoseExamplesParse() {
    for (String command :
        Stream.concat(Stream.of(""), Cli.commandLine().getSubcommands().keySet().stream())
            .toList()) {
      Ending help = shell.run(command + " --help");
      assertThat(help.exitCode()).isZero();
      assertThat(help.out()).isEqualTo(shell.run("help " + command).out());
      List<String> examples =
          help.out().lines().filter(line -> line.startsWith("  backfill ")).toList();
      assertThat(examples)
          .as(command)
          .isNotEmpty()
          .allSatisfy(example -> Cli.parse(Shell.words(example.replaceFirst("backfill", ""))));
    }
    assertThat(shell.run("--version").out()).startsWith("backfill ");
  }
}
