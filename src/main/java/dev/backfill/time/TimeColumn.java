package dev.backfill.time;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How rows tell their time, and the SQL that cuts them by it. The SQL expects a session in {@code
 * zone}.
 *
 * @param columns one, or folder columns coarsest first
 * @param format present for {@code TEXT} and {@code INTEGER}
 */
public record TimeColumn(
    List<String> columns, Kind kind, @Nullable TimeFormat format, ZoneId zone) {
  private static final List<Grain> FOLDERS =
      List.of(Grain.YEAR, Grain.MONTH, Grain.DAY, Grain.HOUR);

  /** The column's type. */
  public enum Kind {
    DATE,
    TIMESTAMP,
    /** TIMESTAMP_NTZ: a wall-clock time, taken to be in the pipeline's zone. */
    LOCAL_TIMESTAMP,
    TEXT,
    INTEGER,
    FOLDERS
  }

  /** The finest unit that it tells. */
  public Grain resolution() {
    return switch (kind) {
      case DATE -> Grain.DAY;
      case TIMESTAMP, LOCAL_TIMESTAMP -> Grain.HOUR;
      case TEXT, INTEGER -> requireNonNull(format).resolution();
      case FOLDERS -> FOLDERS.get(columns.size() - 1);
    };
  }

  /** Whether it holds a time of day without an offset, which clocks may skip. */
  public boolean isWallClock() {
    return resolution() == Grain.HOUR
        && kind != Kind.TIMESTAMP
        && (format == null || !format.tellsOffset());
  }

  public String nameSql() {
    return Sql.name(columns.get(0));
  }

  /** A row's time as a TIMESTAMP. A value in another form raises an error. */
  public String instantSql() {
    return switch (kind) {
      case TIMESTAMP -> nameSql();
      case DATE, LOCAL_TIMESTAMP -> "CAST(" + nameSql() + " AS TIMESTAMP)";
      case TEXT, INTEGER ->
          "to_timestamp(CAST(%s AS STRING), %s)".formatted(nameSql(), patternSql());
      case FOLDERS ->
          IntStream.range(0, 4)
              .mapToObj(
                  i ->
                      i < columns.size()
                          ? "CAST(" + Sql.name(columns.get(i)) + " AS INT)"
                          : i < 3 ? "1" : "0")
              .collect(joining(", ", "make_timestamp(", ", 0, 0)"));
    };
  }

  /** The start of the row's unit, in seconds since 1970. */
  public String unitSql(Grain grain) {
    String day = kind == Kind.DATE ? nameSql() : "CAST(" + instantSql() + " AS DATE)";
    return "unix_seconds("
        + switch (grain) {
          case HOUR -> "date_trunc('HOUR', " + instantSql() + ")";
          case DAY -> "CAST(" + day + " AS TIMESTAMP)";
          default -> "CAST(trunc(%s, '%s') AS TIMESTAMP)".formatted(day, grain.name());
        }
        + ")";
  }

  /** A BIGINT that grows with the row's time, and is quick to work out. */
  public String positionSql() {
    return kind == Kind.DATE
        ? "CAST(unix_date(" + nameSql() + ") AS BIGINT)"
        : "unix_seconds(" + instantSql() + ")";
  }

  /** The least {@link #positionSql} of a row whose time is not before a window's bound. */
  public long positionOf(Instant bound) {
    return kind == Kind.DATE
        ? ceiling(bound, Grain.DAY).toLocalDate().toEpochDay()
        : bound.getEpochSecond();
  }

  /** A TIMESTAMP expression as this column would hold it. */
  public String valueSql(String timestampSql) {
    return switch (kind) {
      case TIMESTAMP -> timestampSql;
      case DATE -> "CAST(" + timestampSql + " AS DATE)";
      case LOCAL_TIMESTAMP -> "CAST(" + timestampSql + " AS TIMESTAMP_NTZ)";
      case TEXT -> "date_format(%s, %s)".formatted(timestampSql, patternSql());
      case INTEGER -> "CAST(date_format(%s, %s) AS BIGINT)".formatted(timestampSql, patternSql());
      case FOLDERS -> throw new IllegalStateException("Folder columns hold no single value");
    };
  }

  /** True for exactly the rows whose time lies in the windows. */
  public String withinSql(Windows windows) {
    return switch (kind) {
      case DATE ->
          rangesSql(
              windows,
              nameSql(),
              instant -> "DATE '" + ceiling(instant, Grain.DAY).toLocalDate() + "'");
      case LOCAL_TIMESTAMP -> withinInAnyZoneSql(windows);
      default -> rangesSql(windows, instantSql(), instant -> "TIMESTAMP '" + instant + "'");
    };
  }

  /** {@link #withinSql} for a session in any zone. */
  public String withinInAnyZoneSql(Windows windows) {
    if (kind == Kind.DATE || kind == Kind.TIMESTAMP || (format != null && format.tellsOffset())) {
      return withinSql(windows);
    }
    if (kind != Kind.LOCAL_TIMESTAMP) {
      return localWithinSql(
          "to_timestamp_ntz(CAST(%s AS STRING), %s)".formatted(nameSql(), patternSql()), windows);
    }
    return localDaysSql(windows) + " AND " + localWithinSql(nameSql(), windows);
  }

  /** A test of the bare column, by which a scan can skip files. */
  private String localDaysSql(Windows windows) {
    return rangesSql(
        wholeDays(windows),
        nameSql(),
        instant -> "TIMESTAMP_NTZ '" + instant.atZone(zone).toLocalDate() + "'");
  }

  /**
   * Not by a cast to TIMESTAMP: Spark 4 would move it to the bounds, and so misplace a time that
   * clocks skip.
   */
  private String localWithinSql(String local, Windows windows) {
    return rangesSql(
        windows,
        "convert_timezone(%s, 'UTC', %s)".formatted(Sql.text(zone.getId()), local),
        instant -> "TIMESTAMP_NTZ '" + LocalDateTime.ofInstant(instant, ZoneOffset.UTC) + "'");
  }

  /** Iceberg skips files by an OR only if both sides test the bare column. */
  public String withinOrTimelessSql(Windows windows) {
    String orNull = " OR " + nameSql() + " IS NULL";
    return switch (kind) {
      case DATE, TIMESTAMP -> withinSql(windows) + orNull;
      // With a second OR, Spark would fold the two into one.
      case LOCAL_TIMESTAMP ->
          "(%s%s) AND greatest(%s, %s IS NULL)"
              .formatted(
                  localDaysSql(windows), orNull, localWithinSql(nameSql(), windows), nameSql());
      default -> withinSql(windows) + " OR " + instantSql() + " IS NULL";
    };
  }

  /** {@link #withinSql}, and a test of the bare column by which a scan can skip files. */
  public String scanSql(Windows windows) {
    return sortsAsText()
        ? rangesSql(wholeDays(windows), nameSql(), this::literalSql) + " AND " + withinSql(windows)
        : withinSql(windows);
  }

  public boolean sortsAsText() {
    return format != null && format.sortsAsTime();
  }

  /** An instant in the column's format, as a literal. */
  public String literalSql(Instant instant) {
    String value = requireNonNull(format).print(instant.atZone(zone));
    return kind == Kind.INTEGER ? value : Sql.text(value);
  }

  /** The windows widened to whole days, where wall-clock values and instants sort alike. */
  public Windows wholeDays(Windows windows) {
    Grain unit = resolution() == Grain.HOUR ? Grain.DAY : resolution();
    return Windows.of(
        windows.list().stream()
            .map(window -> withSkippedTimes(window.widenedTo(unit, zone)).widenedTo(unit, zone))
            .toList());
  }

  /** Where clocks jump to a day's start, a time that they skip on its eve counts to that day. */
  private Window withSkippedTimes(Window days) {
    Instant eve = days.start().minusSeconds(1);
    boolean jumps = !zone.getRules().getOffset(eve).equals(zone.getRules().getOffset(days.start()));
    return jumps ? new Window(eve, days.end()) : days;
  }

  /**
   * The time that a file's partition values stand for, if they tell. Keys are in lower case; "" is
   * NULL.
   */
  public Optional<Window> windowOf(Map<String, String> values) {
    List<String> parts =
        columns.stream().map(column -> values.get(column.toLowerCase(Locale.ROOT))).toList();
    if (parts.stream().anyMatch(part -> part == null || part.isEmpty())) {
      return Optional.empty();
    }
    try {
      return Optional.of(parse(parts));
    } catch (DateTimeException | NumberFormatException e) {
      return Optional.empty();
    }
  }

  /** The time between a file's least and greatest values, if they tell. */
  public Optional<Window> windowBetween(Map<String, String> least, Map<String, String> greatest) {
    boolean ordered = kind != Kind.FOLDERS && (format == null || format.sortsAsTime());
    return ordered
        ? windowOf(least).flatMap(first -> windowOf(greatest).map(first::span))
        : Optional.empty();
  }

  private Window parse(List<String> parts) {
    String value = parts.get(0);
    return switch (kind) {
      case DATE -> unitAt(LocalDate.parse(value).atStartOfDay(zone));
      case TEXT, INTEGER -> unitAt(requireNonNull(format).parse(value, zone));
      case FOLDERS ->
          unitAt(
              LocalDateTime.of(part(parts, 0), part(parts, 1), part(parts, 2), part(parts, 3), 0)
                  .atZone(zone));
      case TIMESTAMP, LOCAL_TIMESTAMP -> {
        TemporalAccessor time =
            DateTimeFormatter.ISO_DATE_TIME.parseBest(
                value.replace(' ', 'T'), OffsetDateTime::from, LocalDateTime::from);
        if (kind == Kind.TIMESTAMP && time instanceof OffsetDateTime exact) {
          yield unitAt(exact.atZoneSameInstant(zone));
        }
        LocalDateTime local = LocalDateTime.from(time);
        // A TIMESTAMP written without an offset is in its writer's zone, which is not on record.
        yield kind == Kind.LOCAL_TIMESTAMP
            ? unitAt(local.atZone(zone))
            : new Window(local.toInstant(ZoneOffset.MAX), local.toInstant(ZoneOffset.MIN));
      }
    };
  }

  private static int part(List<String> parts, int index) {
    return index < parts.size() ? Integer.parseInt(parts.get(index)) : index < 3 ? 1 : 0;
  }

  private Window unitAt(ZonedDateTime time) {
    return Partition.containing(time.toInstant(), resolution(), zone).window();
  }

  private ZonedDateTime ceiling(Instant instant, Grain grain) {
    return Partition.containing(instant.minusNanos(1), grain, zone).end();
  }

  private String patternSql() {
    return Sql.text(requireNonNull(format).pattern());
  }

  private static String rangesSql(
      Windows windows, String value, Function<Instant, String> literal) {
    return Sql.anyOf(
        windows.list().stream()
            .map(
                window ->
                    (window.hasStart()
                            ? value + " >= " + literal.apply(window.start())
                            : value + " IS NOT NULL")
                        + (window.hasEnd()
                            ? " AND " + value + " < " + literal.apply(window.end())
                            : ""))
            .toList());
  }
}
