package dev.backfill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Labelled;
import dev.backfill.api.Outcome;
import dev.backfill.api.Reason;
import dev.backfill.api.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class CommandManualTest {
  private static Set<String> inManual(String regex) throws IOException {
    return Pattern.compile(regex, Pattern.MULTILINE)
        .matcher(Files.readString(Path.of("docs/reference/commands.md")))
        .results()
        .map(match -> match.group(1))
        .collect(Collectors.toSet());
  }

  @Test
  void theManualHasARowForEveryFlagAndForNoOther() throws IOException {
    Set<String> flags =
        Cli.commandLine().getSubcommands().values().stream()
            .flatMap(command -> command.getCommandSpec().options().stream())
            .filter(flag -> !flag.usageHelp())
            .map(CommandLine.Model.OptionSpec::longestName)
            .collect(Collectors.toSet());
    assertThat(inManual("^\\| `(--[a-z-]+)")).containsExactlyInAnyOrderElementsOf(flags);
  }

  @Test
  void theManualNamesEveryCommandStatusOutcomeAndReason() throws IOException {
    assertThat(inManual("^\\| `([a-z]+)")).containsAll(Cli.commandLine().getSubcommands().keySet());
    assertThat(inManual("`([a-z-]+)`"))
        .containsAll(
            Stream.<Labelled[]>of(Status.values(), Outcome.values(), Reason.values())
                .flatMap(Arrays::stream)
                .map(Labelled::label)
                .toList());
  }
}
