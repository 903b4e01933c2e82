package dev.backfill.time;

import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One hour, day, week, month, quarter or year of a table, or all of a whole table. */
public record Partition(Grain grain, ZonedDateTime start) implements Comparable<Partition> {
  private static final String ALL = "all";

  public static Partition containing(Instant instant, Grain grain, ZoneId zone) {
    return new Partition(grain, grain.floor(instant.atZone(zone)));
  }

  /** The partition that {@link #id} names, unless the id was made under another grain or zone. */
  public static Optional<Partition> fromId(String id, Grain grain, ZoneId zone) {
    return Optional.of(containing(startOf(id, zone), grain, zone))
        .filter(partition -> partition.id().equals(id));
  }

  /** Orders ids of one grain by time, whatever their zone. */
  public static Instant sortKeyOf(String id) {
    return startOf(id, ZoneOffset.UTC);
  }

  private static Instant startOf(String id, ZoneId zone) {
    return id.equals(ALL)
        ? Window.DAWN
        : id.contains("T")
            ? OffsetDateTime.parse(id).toInstant()
            : LocalDate.parse(id).atStartOfDay(zone).toInstant();
  }

  /** The partitions that overlap a window, oldest first and made on demand. */
  public static Stream<Partition> overlapping(Window window, Grain grain, ZoneId zone) {
    return Stream.iterate(
        containing(window.start(), grain, zone),
        partition -> partition.window().overlaps(window),
        Partition::next);
  }

  /**
   * Its name in output and state. An hour carries its offset, which tells a repeated hour apart.
   */
  public String id() {
    return isWhole()
        ? ALL
        : grain == Grain.HOUR
            ? start.toOffsetDateTime().toString()
            : start.toLocalDate().toString();
  }

  public boolean isWhole() {
    return grain == Grain.NONE;
  }

  /** Whether it overlaps some dates. A whole table has none. */
  public boolean touches(Windows dates) {
    return !isWhole() && dates.overlaps(window());
  }

  public ZonedDateTime end() {
    return grain.next(start);
  }

  public Window window() {
    return new Window(start.toInstant(), end().toInstant());
  }

  public Partition next() {
    return new Partition(grain, end());
  }

  public Partition previous() {
    return containing(start.toInstant().minusSeconds(1), grain, start.getZone());
  }

  /** Whether clocks jump to its start from before midnight, as in Nuuk from 23:00. */
  public boolean startsAfterSkippedTimes() {
    return skipsIntoNextDay(
            start.getZone().getRules().previousTransition(start.toInstant().plusSeconds(1)))
        .filter(start.toInstant()::equals)
        .isPresent();
  }

  /** Whether that ever happens in a zone, from 1970 on. */
  public static boolean everSkipsMidnight(ZoneId zone) {
    ZoneRules rules = zone.getRules();
    return Stream.iterate(
            rules.nextTransition(Instant.EPOCH),
            jump -> jump != null && jump.getDateTimeBefore().getYear() < 2100,
            jump -> rules.nextTransition(jump.getInstant()))
        .anyMatch(jump -> skipsIntoNextDay(jump).isPresent());
  }

  private static Optional<Instant> skipsIntoNextDay(@Nullable ZoneOffsetTransition jump) {
    return Optional.ofNullable(jump)
        .filter(
            found ->
                found
                    .getDateTimeBefore()
                    .toLocalDate()
                    .isBefore(found.getDateTimeAfter().toLocalDate()))
        .map(ZoneOffsetTransition::getInstant);
  }

  public boolean isClosedAt(Instant now) {
    return isWhole() || !end().toInstant().isAfter(now);
  }

  @Override
  public int compareTo(Partition other) {
    return Long.compare(start.toEpochSecond(), other.start.toEpochSecond());
  }

  @Override
  public String toString() {
    return id();
  }

  /**
   * Folds neighbours: "2024-01-01..2024-01-09, 2024-02-01", with at most four ranges spelled out.
   */
  public static String fold(Collection<Partition> partitions) {
    List<String> ranges = new ArrayList<>();
    List<Partition> sorted = List.copyOf(new TreeSet<>(partitions));
    int first = 0;
    for (int i = 0; i < sorted.size(); i++) {
      if (i + 1 == sorted.size() || !sorted.get(i).next().equals(sorted.get(i + 1))) {
        ranges.add(first == i ? sorted.get(i).id() : sorted.get(first) + ".." + sorted.get(i));
        first = i + 1;
      }
    }
    return ranges.size() <= 4
        ? String.join(", ", ranges)
        : String.join(", ", ranges.subList(0, 3)) + " and " + (ranges.size() - 3) + " more ranges";
  }
}
