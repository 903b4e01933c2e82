package dev.backfill.cli;

import static java.util.stream.Collectors.joining;

import dev.backfill.config.Secrets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which pipeline a command works on, and as of when. */
final class PipelineFlags {
  /** In the help they come before a command's own flags, whose order is -1. */
  private static final int FIRST = -2;

  @Option(
      names = {"-c", "--config"},
      required = true,
      order = FIRST,
      paramLabel = "FILE",
      description = "The pipeline file: a path, or any Hadoop URI.")
  String config = "";

  @Option(
      names = "--set",
      order = FIRST,
      paramLabel = "KEY=VALUE",
      description = "Override a key of the pipeline file. Repeatable.")
  List<String> overrides = new ArrayList<>();

  @Option(
      names = "--env",
      order = FIRST,
      paramLabel = "NAME",
      description = "Work in this environment, and only read from production.")
  @Nullable String environment;

  @Option(
      names = "--as-of",
      order = FIRST,
      paramLabel = "DATE",
      description = "Plan as if it were the start of this day or hour.")
  @Nullable String asOf;

  /** These flags again, quoted for a shell, less the keys that the command sets itself. */
  String asTyped(String command) {
    return forProduction(command)
        + (environment == null ? "" : " --env " + quoted(environment))
        + (asOf == null ? "" : " --as-of " + quoted(asOf));
  }

  /** The file and its {@code --set} flags, apart from those that the command has already. */
  String forProduction(String command) {
    return "--config "
        + quoted(config)
        + overrides.stream()
            .filter(
                override ->
                    !command
                        .toLowerCase(Locale.ROOT)
                        .contains(
                            "--set '"
                                + override.toLowerCase(Locale.ROOT).replaceFirst("(?s)=.*", "=")))
            .map(override -> " --set " + quoted(Secrets.maskFlag(override)))
            .collect(joining());
  }

  static String quoted(String word) {
    return word.matches("[\\w,:+=@./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
