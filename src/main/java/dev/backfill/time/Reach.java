package dev.backfill.time;

import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How far a window extends to one side of its partition: days and months by the calendar, hours by
 * the clock.
 */
public record Reach(long amount, ChronoUnit unit) {
  public static final Reach NONE = new Reach(0, ChronoUnit.DAYS);
  public static final Reach ALL = new Reach(1, ChronoUnit.FOREVER);

  private static final Pattern FORM = Pattern.compile("(\\d{1,4}) *([a-z]+)");

  /**
   * Reads {@code 6d}, {@code 2 weeks}, {@code 3mo} or {@code all}. A bare {@code m} is ambiguous,
   * so it is not read.
   */
  public static Optional<Reach> parse(String text) {
    String word = text.strip().toLowerCase(Locale.ROOT);
    Matcher form = FORM.matcher(word);
    if (!form.matches()) {
      return word.equals("all")
          ? Optional.of(ALL)
          : word.equals("0") ? Optional.of(NONE) : Optional.empty();
    }
    long amount = Long.parseLong(form.group(1));
    Reach reach =
        switch (form.group(2)) {
          case "h", "hour", "hours" -> new Reach(amount, ChronoUnit.HOURS);
          case "d", "day", "days" -> new Reach(amount, ChronoUnit.DAYS);
          case "w", "week", "weeks" -> new Reach(amount * 7, ChronoUnit.DAYS);
          case "mo", "month", "months" -> new Reach(amount, ChronoUnit.MONTHS);
          case "y", "year", "years" ->
              amount > 1000 ? ALL : new Reach(amount * 12, ChronoUnit.MONTHS);
          default -> null;
        };
    return Optional.ofNullable(reach).map(read -> amount == 0 ? NONE : read);
  }

  public Instant before(ZonedDateTime time) {
    return equals(ALL) ? Window.DAWN : shift(time, -amount);
  }

  public Instant after(ZonedDateTime time) {
    return equals(ALL) ? Window.DUSK : shift(time, amount);
  }

  private Instant shift(ZonedDateTime time, long by) {
    // A day that starts at 01:00, after a skipped midnight, still reaches to other days' starts.
    boolean dayStart = unit.isDateBased() && time.equals(Grain.DAY.floor(time));
    return (dayStart
            ? time.toLocalDate().plus(by, unit).atStartOfDay(time.getZone())
            : time.plus(by, unit))
        .toInstant();
  }

  @Override
  public String toString() {
    return equals(ALL)
        ? "all"
        : amount + (unit == ChronoUnit.HOURS ? "h" : unit == ChronoUnit.DAYS ? "d" : "mo");
  }
}
