package dev.backfill.report.model;

import dev.backfill.api.Reason;
import dev.backfill.ledger.Act;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Counts, times and lists in English, whatever the machine's locale. */
public final class Words {
  private static final DateTimeFormatter MINUTE =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm 'UTC'", Locale.ROOT).withZone(ZoneOffset.UTC);

  private Words() {}

  public static String label(Act act) {
    return StringUtils.capitalize(act.kind().label());
  }

  public static String whoAndWhy(Act act) {
    return (act.waived() == null ? "" : "of " + act.waived() + ", ")
        + time(act.at())
        + " by "
        + act.user()
        + (act.reason() == null ? "" : ": " + act.reason());
  }

  public static String number(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }

  public static String count(long count, String noun) {
    return number(count) + " " + noun + (count == 1 ? "" : "s");
  }

  /** "41 of 74 days". */
  public static String share(long part, long whole, String noun) {
    return number(part) + " of " + count(whole, noun);
  }

  /** Its two largest units: "3m 20s". */
  public static String duration(Duration time) {
    if (time.compareTo(Duration.ofSeconds(1)) < 0) {
      return "<1s";
    }
    if (time.toMinutes() == 0) {
      return time.toSeconds() + "s";
    }
    if (time.toHours() == 0) {
      return time.toMinutes() + "m " + time.toSecondsPart() + "s";
    }
    return time.toDays() == 0
        ? time.toHours() + "h " + time.toMinutesPart() + "m"
        : time.toDays() + "d " + time.toHoursPart() + "h";
  }

  public static String second(Instant instant) {
    return DateTimeFormatter.ofPattern("HH:mm:ss 'UTC'", Locale.ROOT)
        .withZone(ZoneOffset.UTC)
        .format(instant);
  }

  /** Why a partition is out of date, as a sentence that names the cause where that is known. */
  public static String reason(Reason reason, @Nullable String cause) {
    String sentence =
        switch (reason) {
          case MISSING -> "Not loaded yet.";
          case FAILED -> "The last attempt failed.";
          case UNDONE -> "The backfill that wrote it was undone.";
          case LOGIC_CHANGED -> "Its logic changed.";
          case INPUT_CHANGED -> "An input changed.";
          case TARGET_CHANGED -> "Another job changed its rows.";
          case WAS_OPEN -> "It was computed before all its rows were in.";
          case FORCED -> "Up to date, but asked for all the same.";
          case ROLLING -> "An input cannot tell whether it changed.";
          case EXPIRED -> "An input has lost its rows, so it keeps those that it has.";
          case UPSTREAM_STALE -> "A table that it reads is out of date.";
        };
    // A cause may start with a name, whose case stays.
    return cause == null
        ? sentence
        : (cause.matches("(the|its|a) .*") ? StringUtils.capitalize(cause) : cause) + ".";
  }

  public static String time(Instant instant) {
    return MINUTE.format(instant);
  }

  /** "a, b and c". */
  public static String list(List<String> items) {
    int last = items.size() - 1;
    return last < 1
        ? String.join("", items)
        : String.join(", ", items.subList(0, last)) + " and " + items.get(last);
  }
}
