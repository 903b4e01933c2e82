package dev.backfill.cli.flag;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.LocalTime;
import java.util.Locale;
import java.util.Map;
import java.util.Stack;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;

/** Reads the values of flags as people type them. */
public final class FlagValues {
  private FlagValues() {}

  /** The name of a table, check or backfill. */
  public static final class Name implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      return text.strip().toLowerCase(Locale.ROOT);
    }
  }

  /** A count of at least 1. Zero is refused because it stands for "no limit". */
  public static final class Count implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      if (!text.strip().matches("0*[1-9]\\d{0,8}")) {
        throw unreadable(text, "a whole number of at least 1");
      }
      return Integer.valueOf(text.strip());
    }
  }

  public static final class Tolerance implements ITypeConverter<Double> {
    @Override
    public Double convert(String text) {
      if (!text.strip().matches("\\d*\\.?\\d+([eE]-?\\d+)?") || Double.parseDouble(text) >= 1) {
        throw unreadable(text, "a fraction below 1, such as 0 or 1e-9");
      }
      return Double.valueOf(text);
    }
  }

  static final class Length implements ITypeConverter<Duration> {
    private static final Pattern FORM = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,3})?) *([a-z]*)");

    @Override
    public Duration convert(String text) {
      Matcher form = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
      Duration unit =
          !form.matches()
              ? null
              : switch (form.group(2)) {
                case "ms" -> Duration.ofMillis(1);
                case "s", "sec", "second", "seconds" -> Duration.ofSeconds(1);
                case "m", "min", "minute", "minutes" -> Duration.ofMinutes(1);
                case "h", "hour", "hours" -> Duration.ofHours(1);
                case "d", "day", "days" -> Duration.ofDays(1);
                case "w", "week", "weeks" -> Duration.ofDays(7);
                default -> text.strip().equals("0") ? Duration.ZERO : null;
              };
      if (unit == null) {
        throw unreadable(text, "a number with a unit: ms, s, min, h, d or w");
      }
      return Duration.ofMillis(Math.round(Double.parseDouble(form.group(1)) * unit.toMillis()));
    }
  }

  /**
   * A duration that refuses the unit m. Someone who types 3m may mean months, and minutes would
   * remove every backup.
   */
  public static final class Age implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      if (text.strip().matches("(?i)[\\d.]+ *m")) {
        throw unreadable(text, "clear: write minutes as 3min and months as 90d");
      }
      return new Length().convert(text);
    }
  }

  record Hours(LocalTime from, LocalTime until) {}

  static final class HourRange implements ITypeConverter<Hours> {
    private static final String TIME = "([01]?\\d|2[0-4])(?::([0-5]\\d))?";
    private static final Pattern FORM = Pattern.compile(TIME + " *[-\u2013] *" + TIME);

    @Override
    public Hours convert(String text) {
      Matcher form = FORM.matcher(text.strip());
      if (!form.matches()) {
        throw unreadable(text, "two times on the 24-hour clock, such as 22:00-06:00");
      }
      return new Hours(time(form, 1), time(form, 3));
    }

    private static LocalTime time(Matcher form, int group) {
      return LocalTime.of(
          Integer.parseInt(form.group(group)) % 24,
          Integer.parseInt(requireNonNullElse(form.group(group + 1), "0")));
    }
  }

  private static TypeConversionException unreadable(String text, String expected) {
    return new TypeConversionException("'" + text + "' is not " + expected);
  }

  /**
   * Joins a list that the shell split at the spaces after its commas, and refuses one with an empty
   * item.
   */
  public static final class CommaList implements IParameterPreprocessor {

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
      args.push(list.toString().replaceAll("\\s*,\\s*", ","));
      return false;
    }
  }
}
