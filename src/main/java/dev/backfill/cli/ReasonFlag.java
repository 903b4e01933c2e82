package dev.backfill.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The reason that goes on record with a command. */
final class ReasonFlag {
  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      description = "Why; shown by status, the report and the webhook.")
  String text = "";

  @Nullable String value() {
    return text.isBlank() ? null : text.strip();
  }
}
