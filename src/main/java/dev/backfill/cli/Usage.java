package dev.backfill.cli;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Spelling;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Refusals of a command line that cannot be read. */
final class Usage {
  private static final String PROBLEM = "Cannot read the command line.";

  private Usage() {}

  /**
   * Refuses an empty word. A scheduler's template that rendered as nothing must not turn a backfill
   * into the scheduled run, or widen it.
   */
  static void refuseEmptyValues(List<String> args) {
    for (int i = 0; i < args.size(); i++) {
      boolean attached = args.get(i).matches("-[\\w-]+=\\s*");
      String flag = attached ? args.get(i).strip().replace("=", "") : i > 0 ? args.get(i - 1) : "";
      if ((attached || args.get(i).isBlank()) && !flag.equalsIgnoreCase("--reason")) {
        throw BackfillException.refused(
            PROBLEM,
            (flag.matches("-[\\w-]+")
                    ? flag + " is followed by an empty value"
                    : "argument " + (i + 1) + " is empty")
                + ", as a variable or template that is not set would leave it.",
            "give the value, or leave it out altogether.");
      }
    }
  }

  /** Refuses a flag that is given twice. Inside a group, picocli would let the last one win. */
  static void refuseRepeats(ParseResult command) {
    Set<String> seen = new HashSet<>();
    for (OptionSpec flag : command.matchedOptions()) {
      if (!flag.isMultiValue() && !seen.add(flag.longestName())) {
        throw BackfillException.refused(
            PROBLEM,
            flag.longestName() + " may be given only once.",
            "keep the one that you mean.");
      }
    }
  }

  static BackfillException noCommand(CommandLine root) {
    return BackfillException.refused(
        PROBLEM,
        "it does not start with a command.",
        "start with one of: "
            + String.join(", ", root.getSubcommands().keySet())
            + ". --help describes them.");
  }

  static BackfillException explain(ParameterException error) {
    CommandLine command = error.getCommandLine();
    String help =
        command.getParent() == null
            ? "--help lists the commands."
            : "`" + command.getCommandName() + " --help` lists its flags, with examples.";
    if (!(error instanceof UnmatchedArgumentException unmatched)
        || unmatched.getUnmatched().isEmpty()) {
      return BackfillException.refused(
          PROBLEM,
          String.valueOf(error.getMessage()).replaceAll(" \\([A-Za-z=|]+\\)|\\.$", "") + ".",
          help);
    }
    String word = unmatched.getUnmatched().get(0).split("=", 2)[0];
    if (command.getParent() == null) {
      return word.startsWith("-")
          ? noCommand(command)
          : BackfillException.refused(
              PROBLEM,
              "there is no command " + word + ".",
              nearest(word, command.getSubcommands().keySet()) + help);
    }
    if (!word.startsWith("-")) {
      return BackfillException.refused(
          PROBLEM,
          "'" + word + "' belongs to no flag.",
          "put a value that has spaces in quotes; " + help);
    }
    List<String> flags =
        command.getCommandSpec().options().stream().map(OptionSpec::longestName).toList();
    return BackfillException.refused(
        PROBLEM,
        command.getCommandName() + " has no flag " + word + ".",
        nearest(word, flags) + help);
  }

  private static String nearest(String word, Collection<String> known) {
    return Spelling.nearest(word, known).map(name -> "the nearest is " + name + "; ").orElse("");
  }
}
