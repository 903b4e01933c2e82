package dev.backfill.time;

import dev.backfill.api.BackfillException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Dates as people type them in a flag or the pipeline file. */
public final class Dates {
  private static final Pattern COMPACT = Pattern.compile("(\\d{4})(\\d{2})(\\d{2})");
  private static final Pattern YEAR_FIRST =
      Pattern.compile(
          "(\\d{4})[-/.](\\d{1,2})(?:[-/.](\\d{1,2})(?:[T ](\\d{1,2})(?::(\\d{2})(?::00)?)?(Z|[+-]\\d{2}:\\d{2})?)?)?");

  private Dates() {}

  /**
   * The month, day or hour that the text names.
   *
   * @param what names the flag or key in an error
   */
  public static Window parse(String text, ZoneId zone, String what) {
    String typed = text.strip().toUpperCase(Locale.ROOT);
    Matcher form = YEAR_FIRST.matcher(COMPACT.matcher(typed).replaceFirst("$1-$2-$3"));
    if (!form.matches()) {
      throw unreadable(
          text, what, "dates are written year first, so that day and month cannot be confused");
    }
    try {
      LocalDate day =
          LocalDate.of(
              number(form, 1), number(form, 2), form.group(3) == null ? 1 : number(form, 3));
      if (day.getYear() < 1000 || day.getYear() > 9000) {
        throw unreadable(text, what, "its year is outside 1000..9000");
      }
      if (form.group(4) == null) {
        return Partition.containing(
                day.atStartOfDay(zone).toInstant(),
                form.group(3) == null ? Grain.MONTH : Grain.DAY,
                zone)
            .window();
      }
      LocalDateTime local =
          day.atTime(number(form, 4), form.group(5) == null ? 0 : number(form, 5));
      ZonedDateTime time =
          local.atZone(form.group(6) == null ? zone : ZoneOffset.of(form.group(6)));
      // With no offset, a repeated hour means both.
      return hour(time, zone).span(hour(time.withLaterOffsetAtOverlap(), zone));
    } catch (DateTimeException e) {
      throw unreadable(text, what, "the calendar has no such date or hour");
    }
  }

  private static Window hour(ZonedDateTime time, ZoneId zone) {
    return Partition.containing(time.toInstant(), Grain.HOUR, zone).window();
  }

  private static int number(Matcher form, int group) {
    return Integer.parseInt(form.group(group));
  }

  private static BackfillException unreadable(String text, String what, String cause) {
    return BackfillException.refused(
        "Cannot read '%s' as a date for %s.".formatted(text, what),
        cause + ".",
        "write a day as 2024-01-31, a month as 2024-01, or an hour as 2024-01-31T05.");
  }
}
