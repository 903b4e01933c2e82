package dev.backfill.source.text;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.BackfillException;
import dev.backfill.time.Grain;
import dev.backfill.time.TimeFormat;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads one column's dates and times: by a stated format, or in any spelling that has one meaning.
 */
final class Times {
  /** The formats for a time that is written as a number. */
  static final List<String> NUMERIC_FORMATS =
      List.of("epoch-seconds", "epoch-millis", "spreadsheet");

  private static final String DAY_FIRST = "day-first";
  private static final String MONTH_FIRST = "month-first";
  private static final LocalDateTime SPREADSHEET_DAY_ZERO = LocalDateTime.of(1899, 12, 30, 0, 0);
  private static final Pattern NUMBER = Pattern.compile("-?\\d{1,15}(\\.\\d{1,20})?");

  /** What most large files hold. Its digits are at fixed places, which is quicker than groups. */
  private static final Pattern PLAIN =
      Pattern.compile("\\d{4}-\\d\\d-\\d\\d(?:[ T]\\d\\d:\\d\\d:\\d\\dZ?)?");

  private static final String WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\\.?,? )?";
  private static final String CLOCK =
      "(?:(?:t|,? +(?:at )?)(?<hour>\\d{1,2}):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?"
          + "(?: ?(?<half>[ap])\\.?m\\.?)? ?(?<zone>z|(?:utc|gmt)?[-+]\\d\\d?(?::?\\d\\d)?|utc|gmt)?(?:\\[[\\w/+-]+])?)?";
  private static final Pattern YEAR_LAST =
      spelling("(?<day>\\d\\d?)[-/.] ?(?<month>\\d\\d?)[-/.] ?(?<year>\\d{4}|\\d\\d)");
  private static final List<Pattern> SPELLINGS =
      List.of(
          spelling(
              "(?<year>\\d{4})[-/.\u5e74] ?(?<month>\\d\\d?|[a-z]{3,9})[-/.\u6708] ?(?<day>\\d\\d?)[.\u65e5]?"),
          YEAR_LAST,
          spelling("(?<year>[12]\\d{3})(?<month>\\d\\d)(?<day>\\d\\d)"),
          spelling(
              WEEKDAY
                  + "(?<day>\\d\\d?)(?:st|nd|rd|th|\\.)?[-/ ]?(?<month>[a-z]{3,9})\\.?,?[-/ ]?(?<year>\\d{4}|\\d\\d)"),
          spelling(
              WEEKDAY
                  + "(?<month>[a-z]{3,9})\\.?[-/ ](?<day>\\d\\d?)(?:st|nd|rd|th)?(?:, ?|[-/ ])(?<year>\\d{4}|\\d\\d)"));

  /** A time as it was written, with its offset if it had one. */
  record ParsedTime(LocalDateTime local, @Nullable ZoneId zone) {}

  private final TextSettings settings;

  /** See {@link ColumnConventions}. */
  private final Supplier<Set<String>> conventions;

  private final String formatKey;
  private final @Nullable String format;
  private final @Nullable DateTimeFormatter formatter;

  /**
   * @param formatKey the key that gives {@code format}, or could
   */
  Times(
      TextSettings settings,
      Supplier<Set<String>> conventions,
      String formatKey,
      @Nullable String format) {
    this.settings = settings;
    this.conventions = conventions;
    this.formatKey = settings.key(formatKey);
    this.format = format;
    this.formatter =
        format == null || NUMERIC_FORMATS.contains(format)
            ? null
            : formatterOf(format, this.formatKey);
  }

  /** The order of day and month that the text proves. */
  static List<String> conventionsIn(String text) {
    Matcher parts = YEAR_LAST.matcher(text);
    return parts.matches() && parts.group("year").length() == 4
        ? provenOrder(number(parts, "day"), number(parts, "month")).stream().toList()
        : List.of();
  }

  ParsedTime read(String text) {
    try {
      return formatter != null
          ? formatted(formatter.parse(text))
          : format != null ? fromNumber(text) : spelled(text);
    } catch (DateTimeException | ArithmeticException e) {
      throw format == null
          ? new BadValue(
              "is not a date or time that exists",
              "correct it or, if it stands for no value, name it in "
                  + settings.key("options.nullValue"))
          : new BadValue(
              "is not a time in the format " + format, "correct the value or " + formatKey);
    }
  }

  private ParsedTime spelled(String text) {
    if (PLAIN.matcher(text).matches()) {
      LocalDate day = LocalDate.of(digits(text, 0, 4), digits(text, 5, 7), digits(text, 8, 10));
      return new ParsedTime(
          text.length() == 10
              ? day.atStartOfDay()
              : day.atTime(digits(text, 11, 13), digits(text, 14, 16), digits(text, 17, 19)),
          text.endsWith("Z") ? ZoneOffset.UTC : null);
    }
    for (Pattern spelling : SPELLINGS) {
      Matcher parts = spelling.matcher(text);
      if (parts.matches()) {
        int year = yearOf(parts.group("year"));
        int day = number(parts, "day");
        int month = monthOf(parts.group("month"));
        boolean swap = spelling.equals(YEAR_LAST) && orderOf(day, month).equals(MONTH_FIRST);
        String zone = parts.group("zone");
        return new ParsedTime(
            LocalDate.of(year, swap ? day : month, swap ? month : day).atTime(clockOf(parts)),
            zone == null ? null : ZoneId.of(zone.toUpperCase(Locale.ROOT)));
      }
    }
    throw NUMBER.matcher(text).matches()
        ? new BadValue(
            "is a number, not a date",
            "set " + formatKey + " to " + String.join(", ", NUMERIC_FORMATS) + " or a pattern")
        : new BadValue(
            "is not a date in a known spelling",
            "correct it, or set " + formatKey + " to its pattern, such as \"dd/MM/yyyy HH:mm\"");
  }

  private String orderOf(int first, int second) {
    Optional<String> proven = provenOrder(first, second);
    String stated = settings.dateOrder();
    String usual =
        stated != null
            ? stated
            : conventions.get().size() == 1 ? conventions.get().iterator().next() : null;
    if (usual != null && !usual.equals(proven.orElse(usual))) {
      throw new BadValue(
          "is not " + usual + (stated != null ? "" : ", as the dates above it are"),
          "correct the value" + (stated != null ? " or " + settings.key("date-order") : ""));
    }
    if (usual == null && proven.isEmpty() && first != second) {
      throw new BadValue("could have the day or the month first", setDateOrder());
    }
    return usual != null ? usual : proven.orElse(DAY_FIRST);
  }

  private int yearOf(String digits) {
    int year = Integer.parseInt(digits);
    if (digits.length() == 4) {
      return year;
    }
    if (settings.dateOrder() == null) {
      throw new BadValue(
          "has a two-digit year, which could be at either end",
          setDateOrder() + " if the year is last, or else " + formatKey);
    }
    // Spreadsheets start the last century at 30, and POSIX at 69.
    if (year >= 30 && year < 69) {
      throw new BadValue(
          "could be in 19" + digits + " or 20" + digits,
          "export four-digit years or, for this century, set "
              + formatKey
              + " to a pattern with yy");
    }
    return year + (year < 30 ? 2000 : 1900);
  }

  private String setDateOrder() {
    return "set " + settings.key("date-order") + " to day-first or month-first";
  }

  private ParsedTime fromNumber(String text) {
    if (!NUMBER.matcher(text).matches()) {
      throw new DateTimeException(text);
    }
    BigDecimal count = new BigDecimal(text);
    if ("spreadsheet".equals(format)) {
      // A serial is a binary fraction of a day that stands for whole milliseconds.
      long millis =
          count
              .multiply(BigDecimal.valueOf(Duration.ofDays(1).toMillis()))
              .setScale(0, RoundingMode.HALF_EVEN)
              .longValueExact();
      return new ParsedTime(
          fourDigitYear(SPREADSHEET_DAY_ZERO.plus(millis, ChronoUnit.MILLIS)), null);
    }
    long micros =
        count
            .movePointRight("epoch-seconds".equals(format) ? 6 : 3)
            .setScale(0, RoundingMode.FLOOR)
            .longValueExact();
    return new ParsedTime(
        fourDigitYear(
            LocalDateTime.ofInstant(Instant.EPOCH.plus(micros, ChronoUnit.MICROS), ZoneOffset.UTC)),
        ZoneOffset.UTC);
  }

  private static LocalDateTime fourDigitYear(LocalDateTime time) {
    if (time.getYear() < 1 || time.getYear() > 9999) {
      throw new DateTimeException(time.toString());
    }
    return time;
  }

  private static ParsedTime formatted(TemporalAccessor fields) {
    return new ParsedTime(
        LocalDate.from(fields)
            .atTime(
                requireNonNullElse(fields.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT)),
        fields.query(TemporalQueries.zone()));
  }

  private static DateTimeFormatter formatterOf(String pattern, String key) {
    TimeFormat format = new TimeFormat(pattern);
    format
        .flaw()
        .ifPresent(
            flaw -> {
              throw BackfillException.refused("Cannot use " + key + ".", flaw + ".", "correct it.");
            });
    DateTimeFormatterBuilder builder =
        new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern(pattern)
            .parseDefaulting(ChronoField.ERA, 1);
    if (format.resolution() == Grain.YEAR) {
      builder.parseDefaulting(ChronoField.MONTH_OF_YEAR, 1);
    }
    if (format.resolution() == Grain.YEAR || format.resolution() == Grain.MONTH) {
      builder.parseDefaulting(ChronoField.DAY_OF_MONTH, 1);
    }
    return builder.toFormatter(Locale.US).withResolverStyle(ResolverStyle.STRICT);
  }

  private static LocalTime clockOf(Matcher parts) {
    int hour = number(parts, "hour");
    String half = parts.group("half");
    if (half != null) {
      hour =
          ChronoField.CLOCK_HOUR_OF_AMPM.checkValidIntValue(hour) % 12
              + (half.equalsIgnoreCase("p") ? 12 : 0);
    }
    String fraction = parts.group("fraction");
    return LocalTime.of(
        hour,
        number(parts, "minute"),
        number(parts, "second"),
        fraction == null ? 0 : Integer.parseInt(fraction + "0".repeat(9 - fraction.length())));
  }

  private static int monthOf(String text) {
    if (Character.isDigit(text.charAt(0))) {
      return Integer.parseInt(text);
    }
    return Arrays.stream(Month.values())
        .filter(month -> month.name().startsWith(text.toUpperCase(Locale.ROOT)))
        .findFirst()
        .orElseThrow(() -> new DateTimeException(text))
        .getValue();
  }

  private static Optional<String> provenOrder(int first, int second) {
    return (first > 12) == (second > 12)
        ? Optional.empty()
        : Optional.of(first > 12 ? DAY_FIRST : MONTH_FIRST);
  }

  private static int number(Matcher parts, String group) {
    String digits = parts.group(group);
    return digits == null ? 0 : Integer.parseInt(digits);
  }

  private static int digits(String text, int from, int to) {
    return Integer.parseInt(text, from, to, 10);
  }

  private static Pattern spelling(String date) {
    return Pattern.compile(date + CLOCK, Pattern.CASE_INSENSITIVE);
  }
}
