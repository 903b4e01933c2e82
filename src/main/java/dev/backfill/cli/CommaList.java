package dev.backfill.cli;

import java.util.Map;
import java.util.Stack;
import java.util.stream.Stream;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/**
 * Joins a list that the shell split at the spaces after its commas, and refuses one with an empty
 * item.
 */
final class CommaList implements IParameterPreprocessor {
  static final String SEPARATOR = "\\s*,\\s*";

  @Override
  public boolean preprocess(
      Stack<String> args, CommandSpec command, ArgSpec flag, Map<String, Object> info) {
    if (args.isEmpty()) {
      return false;
    }
    StringBuilder list = new StringBuilder(args.pop().strip());
    while (list.toString().endsWith(",") && !args.isEmpty() && !args.peek().startsWith("-")) {
      list.append(args.pop().strip());
    }
    if (Stream.of(list.toString().split(",", -1)).anyMatch(String::isBlank)) {
      throw new ParameterException(
          command.commandLine(),
          ((OptionSpec) flag).longestName() + " has an empty item in '" + list + "'");
    }
    args.push(list.toString());
    return false;
  }
}
