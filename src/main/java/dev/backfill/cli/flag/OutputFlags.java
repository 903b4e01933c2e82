package dev.backfill.cli.flag;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a command's result and errors go. */
public final class OutputFlags {
  @Option(
      names = "--json",
      description = "Print one JSON document on stdout, whatever the exit code.")
  public boolean json;

  @Option(
      names = "--result-file",
      paramLabel = "URI",
      description = "Also store that document here; for cluster mode.")
  public @Nullable String resultFile;

  @Option(
      names = {"-v", "--verbose"},
      description = "Print stack traces, and a local Spark's log.")
  public boolean verbose;

  /** Picks these flags out of a command line that does not parse, so that its error obeys them. */
  public static OutputFlags salvage(List<String> args) {
    OutputFlags flags = new OutputFlags();
    List<String> words =
        args.stream()
            .flatMap(arg -> arg.startsWith("--") ? Stream.of(arg.split("=", 2)) : Stream.of(arg))
            .toList();
    for (int i = 0; i < words.size(); i++) {
      String next = i + 1 < words.size() ? words.get(i + 1) : "";
      flags.json |= words.get(i).equalsIgnoreCase("--json");
      if (words.get(i).equalsIgnoreCase("--result-file")
          && !next.isBlank()
          && !next.startsWith("-")) {
        flags.resultFile = next;
      }
    }
    return flags;
  }
}
