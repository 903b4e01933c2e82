package dev.backfill.report.model;

import dev.backfill.ledger.Act;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import org.apache.commons.lang3.StringUtils;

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
