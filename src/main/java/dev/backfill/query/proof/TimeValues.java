package dev.backfill.query.proof;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.query.TimeShape;
import dev.backfill.query.catalyst.ColumnOrigin;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeFormat;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.YearMonthIntervalType;
import org.apache.spark.unsafe.types.CalendarInterval;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Times in the forms in which Catalyst holds them. */
final class TimeValues {
  private static final List<ChronoField> FOLDERS =
      List.of(
          ChronoField.YEAR,
          ChronoField.MONTH_OF_YEAR,
          ChronoField.DAY_OF_MONTH,
          ChronoField.HOUR_OF_DAY);
  private static final long MICROS_A_SECOND = 1_000_000;
  private static final long MICROS_A_DAY = 86_400 * MICROS_A_SECOND;

  private final ZoneId zone;

  TimeValues(ZoneId zone) {
    this.zone = zone;
  }

  /** What a column of dates holds in a row of a given time. */
  Function<Instant, Object> ofColumn(ColumnOrigin column) {
    DataType type = column.attribute().type();
    int position = column.timePosition();
    if (position < 0) {
      return instant -> of(instant.atZone(zone), type, null);
    }
    TimeShape time = column.step().input().windowedTime();
    if (time.columns().size() > 1) {
      return instant -> {
        int field = instant.atZone(zone).get(FOLDERS.get(position));
        return ofText((field < 10 ? "0" : "") + field, type);
      };
    }
    boolean exact = time.resolution() == Grain.HOUR && !time.startsOnly();
    return instant ->
        of(
            exact
                ? instant.atZone(zone)
                : Partition.containing(instant, time.resolution(), zone).start(),
            type,
            time.format());
  }

  static Object of(ZonedDateTime time, DataType type, @Nullable String format) {
    if (type.equals(DataTypes.DateType)) {
      return (int) time.toLocalDate().toEpochDay();
    } else if (type.equals(DataTypes.TimestampType)) {
      return time.toEpochSecond() * MICROS_A_SECOND;
    } else if (type.equals(DataTypes.TimestampNTZType)) {
      return time.toLocalDateTime().toEpochSecond(ZoneOffset.UTC) * MICROS_A_SECOND;
    }
    return ofText(
        new TimeFormat(requireNonNullElse(format, TimeFormat.ISO_DATE.pattern())).print(time),
        type);
  }

  /** Reads a DATE or either kind of TIMESTAMP. */
  ZonedDateTime read(Object value, DataType type) {
    long number = ((Number) value).longValue();
    if (type.equals(DataTypes.DateType)) {
      return LocalDate.ofEpochDay(number).atStartOfDay(zone);
    }
    Instant instant = Instant.ofEpochSecond(Math.floorDiv(number, MICROS_A_SECOND));
    return type.equals(DataTypes.TimestampType)
        ? instant.atZone(zone)
        : instant.atZone(ZoneOffset.UTC).withZoneSameLocal(zone);
  }

  /** A value moved by the offset of a RANGE frame, as a number in the value's own unit. */
  BigDecimal shift(Object value, DataType type, Object offset, DataType offsetType, int sign) {
    CalendarInterval by;
    if (offset instanceof CalendarInterval interval) {
      by = interval;
    } else if (offsetType instanceof YearMonthIntervalType) {
      by = new CalendarInterval((Integer) offset, 0, 0);
    } else if (offsetType instanceof DayTimeIntervalType) {
      long micros = (Long) offset;
      by = new CalendarInterval(0, (int) (micros / MICROS_A_DAY), micros % MICROS_A_DAY);
    } else {
      return number(value).add(number(offset).multiply(BigDecimal.valueOf(sign)));
    }
    ZonedDateTime moved =
        read(value, type)
            .plusMonths((long) sign * by.months)
            .plusDays((long) sign * by.days)
            .plus(sign * by.microseconds, ChronoUnit.MICROS);
    return number(of(moved, type, null));
  }

  static BigDecimal number(Object value) {
    return new BigDecimal(value.toString());
  }

  private static Object ofText(String text, DataType type) {
    if (type instanceof StringType) {
      return UTF8String.fromString(text);
    }
    return switch (type.typeName()) {
      case "short" -> Short.valueOf(text);
      case "integer" -> Integer.valueOf(text);
      default -> Long.valueOf(text);
    };
  }
}
