package dev.backfill.time;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** A pattern such as {@code yyyyMMdd} in which a text or integer column holds time. */
public record TimeFormat(String pattern) {
  public static final TimeFormat ISO_DATE = new TimeFormat("yyyy-MM-dd");

  private static final Pattern SORTS_AS_TIME =
      Pattern.compile("yyyy([-/_. ]?MM([-/_. ]?dd(([-/_. ]|'T')?HH(:?mm(:?ss(\\.S+)?)?)?)?)?)?");

  /** What is wrong with the pattern, if anything. */
  public Optional<String> flaw() {
    String letters = letters();
    if (!letters.contains("y") || letters.matches(".*[YwWu].*")) {
      return Optional.of(
          "it needs the year as yyyy, and cannot use week-based letters (Y, w, W, u)");
    }
    if ((letters.contains("m") && !letters.matches(".*[Hhk].*"))
        || (letters.contains("d") && !letters.matches(".*[ML].*"))
        || (letters.contains("D") && letters.contains("M"))) {
      return Optional.of(
          "the month is MM and the day dd; mm is the minute and DD the day of the year");
    }
    if (letters.contains("h") && !letters.contains("a")) {
      return Optional.of("the hour is HH; hh counts to 12");
    }
    try {
      formatter();
      return Optional.empty();
    } catch (IllegalArgumentException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  /** The finest unit that it tells. */
  public Grain resolution() {
    String letters = letters();
    return letters.matches(".*[Hhk].*")
        ? Grain.HOUR
        : letters.matches(".*[dD].*")
            ? Grain.DAY
            : letters.matches(".*[ML].*") ? Grain.MONTH : Grain.YEAR;
  }

  /** Whether a value names its own zone or offset. */
  boolean tellsOffset() {
    return letters().matches(".*[VvzOXxZ].*");
  }

  public boolean sortsAsTime() {
    return SORTS_AS_TIME.matcher(pattern).matches();
  }

  public String print(ZonedDateTime time) {
    return formatter().format(time);
  }

  /** Throws {@link DateTimeException} for text in another form. */
  ZonedDateTime parse(String text, ZoneId zone) {
    TemporalAccessor fields = formatter().parse(text);
    if (fields.isSupported(ChronoField.INSTANT_SECONDS)) {
      return Instant.from(fields).atZone(zone);
    }
    LocalDate day =
        switch (resolution()) {
          case YEAR -> LocalDate.of(fields.get(ChronoField.YEAR), 1, 1);
          case MONTH -> YearMonth.from(fields).atDay(1);
          default -> LocalDate.from(fields);
        };
    return resolution() == Grain.HOUR
        ? day.atTime(LocalTime.from(fields)).atZone(zone)
        : day.atStartOfDay(zone);
  }

  private DateTimeFormatter formatter() {
    return DateTimeFormatter.ofPattern(pattern, Locale.US);
  }

  private String letters() {
    return pattern.replaceAll("'[^']*'", "");
  }
}
