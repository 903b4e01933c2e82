package dev.backfill.time;

import dev.backfill.api.Labelled;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.Locale;

/** The length of a partition. */
public enum Grain implements Labelled {
  HOUR,
  DAY,
  WEEK,
  MONTH,
  QUARTER,
  YEAR,
  /** A whole table: one partition that holds all of time. */
  NONE;

  /** What one partition is called in a sentence. */
  public String unit() {
    return this == NONE ? "partition" : label();
  }

  /**
   * Whether each unit of this grain lies inside one unit of the other: days in weeks, but not weeks
   * in months.
   */
  public boolean nestsIn(Grain other) {
    return this == other || (this != WEEK && compareTo(other) < 0);
  }

  /** "1 day", "74 days". */
  public String count(long count) {
    return String.format(Locale.ROOT, "%,d %s%s", count, unit(), count == 1 ? "" : "s");
  }

  ZonedDateTime floor(ZonedDateTime time) {
    LocalDate day = time.toLocalDate();
    ZoneId zone = time.getZone();
    return switch (this) {
      case HOUR -> time.truncatedTo(ChronoUnit.HOURS);
      case DAY -> day.atStartOfDay(zone);
      case WEEK -> day.with(DayOfWeek.MONDAY).atStartOfDay(zone);
      case MONTH -> day.withDayOfMonth(1).atStartOfDay(zone);
      case QUARTER -> day.with(IsoFields.DAY_OF_QUARTER, 1).atStartOfDay(zone);
      case YEAR -> day.withDayOfYear(1).atStartOfDay(zone);
      case NONE -> Window.DAWN.atZone(zone);
    };
  }

  ZonedDateTime next(ZonedDateTime start) {
    LocalDate day = start.toLocalDate();
    ZoneId zone = start.getZone();
    return switch (this) {
      case HOUR -> {
        // Where clocks go back by half an hour, one hour of the wall clock lasts 90 minutes.
        ZonedDateTime next = floor(start.plusHours(1));
        yield next.isAfter(start) ? next : floor(start.plusMinutes(90));
      }
      case DAY -> day.plusDays(1).atStartOfDay(zone);
      case WEEK -> day.plusWeeks(1).atStartOfDay(zone);
      case MONTH -> day.plusMonths(1).atStartOfDay(zone);
      case QUARTER -> day.plusMonths(3).atStartOfDay(zone);
      case YEAR -> day.plusYears(1).atStartOfDay(zone);
      case NONE -> Window.DUSK.atZone(zone);
    };
  }
}
