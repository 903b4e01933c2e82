package dev.backfill;

import dev.backfill.cli.Cli;
import dev.backfill.cli.Host;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.text.StringTokenizer;

/**
 * Runs a file's commands, one a line, on one Spark session, and stops at the first that fails.
 * Every line is shown; those that start with {@code #} are only shown. A line may end in {@code |
 * head -N}. It serves {@code demo.sh}, and is no part of the API.
 */
public final class Script {
  private Script() {}

  public static void main(String[] args) throws IOException {
    List<String> lines = Files.readAllLines(Path.of(args[0]));
    Main.launch(false, host -> run(lines, host));
  }

  private static int run(List<String> lines, Host host) {
    for (String line : lines) {
      if (line.isBlank() || line.startsWith("#")) {
        host.out().println(line);
        continue;
      }
      host.out().println("$ submit-scripts/local.sh " + line);
      String[] pipe = line.split(" \\| head -", 2);
      StringWriter out = new StringWriter();
      int code = Cli.execute(words(pipe[0]), host.printingTo(new PrintWriter(out)));
      out.toString()
          .lines()
          .limit(pipe.length == 1 || code != 0 ? Long.MAX_VALUE : Long.parseLong(pipe[1]))
          .forEach(host.out()::println);
      if (code != 0 || host.stopRequested().getAsBoolean()) {
        return code;
      }
    }
    return 0;
  }

  static String[] words(String line) {
    return new StringTokenizer(line, ' ', '"').getTokenArray();
  }
}
