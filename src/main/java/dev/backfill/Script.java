package dev.backfill;

import dev.backfill.cli.Cli;
import dev.backfill.cli.Host;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.text.StringTokenizer;

/**
 * Runs a file's commands, one a line, on one Spark session, and stops at the first that fails.
 * Every line is shown; those that start with {@code #} are only shown. A line may end in {@code |
 * head -N}. It serves {@code demo.sh}, and is no part of the API.
 */
public final class Script {
  private static final Pattern HEAD = Pattern.compile(" \\| head -(\\d+)$");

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
      int code = execute(line, host);
      if (code != 0 || host.stopRequested().getAsBoolean()) {
        return code;
      }
    }
    return 0;
  }

  private static int execute(String line, Host host) {
    Matcher head = HEAD.matcher(line);
    if (!head.find()) {
      return Cli.execute(words(line), host);
    }
    StringWriter out = new StringWriter();
    int code = Cli.execute(words(line), host.printingTo(new PrintWriter(out)));
    out.toString()
        .lines()
        .limit(code == 0 ? Long.parseLong(head.group(1)) : Long.MAX_VALUE)
        .forEach(host.out()::println);
    return code;
  }

  static String[] words(String line) {
    return new StringTokenizer(HEAD.matcher(line).replaceFirst(""), ' ', '"').getTokenArray();
  }
}
