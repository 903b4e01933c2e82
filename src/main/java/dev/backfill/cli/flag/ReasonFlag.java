package dev.backfill.cli.flag;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The reason that goes on record with a command. */
public final class ReasonFlag {
  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      description = "Why; shown by status, the report and the webhook.")
  String text = "";

  public @Nullable String value() {
    return text.isBlank() ? null : text.strip();
  }
}
