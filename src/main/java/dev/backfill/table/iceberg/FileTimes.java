package dev.backfill.table.iceberg;

import static java.util.Objects.requireNonNull;

import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/**
 * The stretch of time that a data file's rows lie in, by its statistics or its partition. When
 * unsure: all.
 */
final class FileTimes {
  /** Rows with a NULL time, which only a window with no start takes in. */
  private static final Window TIMELESS = new Window(Window.DAWN, Window.DAWN.plusSeconds(1));

  private static final Map<String, ChronoUnit> UNITS =
      Map.of(
          "hour",
          ChronoUnit.HOURS,
          "day",
          ChronoUnit.DAYS,
          "month",
          ChronoUnit.MONTHS,
          "year",
          ChronoUnit.YEARS);

  private final @Nullable TimeColumn time;
  private final List<Types.NestedField> columns;

  /** The least and the greatest value of a column, as {@link TimeColumn} reads them; "" is NULL. */
  private record Bounds(String least, String greatest) {}

  FileTimes(Schema schema, @Nullable TimeColumn time) {
    this.time = time;
    this.columns =
        time == null
            ? List.of()
            : time.columns().stream()
                .map(schema.asStruct()::caseInsensitiveField)
                .filter(Objects::nonNull)
                .toList();
  }

  /** Whether a spec gives each day or hour files of its own. */
  boolean areSeparatedBy(PartitionSpec spec) {
    return !columns.isEmpty()
        && columns.stream()
            .allMatch(
                column ->
                    spec.getFieldsBySourceId(column.fieldId()).stream()
                        .anyMatch(
                            field -> field.transform().toString().matches("identity|day|hour")));
  }

  Window windowOf(DataFile file, PartitionSpec spec) {
    if (time == null) {
      return Window.ALL;
    }
    Map<String, String> least = new HashMap<>();
    Map<String, String> greatest = new HashMap<>();
    for (Types.NestedField column : columns) {
      byPartition(file, spec, column, true)
          .or(() -> byStatistics(file, column))
          .or(() -> byPartition(file, spec, column, false))
          .ifPresent(
              bounds -> {
                least.put(column.name().toLowerCase(Locale.ROOT), bounds.least());
                greatest.put(column.name().toLowerCase(Locale.ROOT), bounds.greatest());
              });
    }
    if (greatest.containsValue("")) {
      return TIMELESS;
    }
    return (least.equals(greatest) ? time.windowOf(least) : time.windowBetween(least, greatest))
        .filter(window -> window.hasStart() && window.hasEnd())
        .orElse(Window.ALL);
  }

  /** A filter that keeps at least the files with rows of a window, whatever its zone. */
  Expression around(Window window) {
    if (columns.size() != 1 || !window.hasStart() || !window.hasEnd()) {
      return Expressions.alwaysTrue();
    }
    Types.NestedField column = columns.get(0);
    long perDay =
        switch (column.type().typeId()) {
          case DATE -> 1;
          case TIMESTAMP ->
              ChronoUnit.DAYS.getDuration().dividedBy(ChronoUnit.MICROS.getDuration());
          default -> 0;
        };
    return perDay == 0
        ? Expressions.alwaysTrue()
        : Expressions.and(
            Expressions.greaterThanOrEqual(column.name(), (dayOf(window.start()) - 2) * perDay),
            Expressions.lessThan(column.name(), (dayOf(window.end()) + 2) * perDay));
  }

  /** A filter that keeps at least the rows of some windows, and few others. */
  Expression within(Windows windows) {
    if (time == null
        || columns.size() != 1
        || windows.list().stream().anyMatch(window -> !window.hasStart() || !window.hasEnd())) {
      return Expressions.alwaysTrue();
    }
    // Iceberg walks a filter by recursion.
    List<Window> few =
        windows.list().size() > 100
            ? windows.list().stream().reduce(Window::span).stream().toList()
            : windows.list();
    return few.stream()
        .map(window -> within(window, requireNonNull(time)))
        .reduce(Expressions.alwaysFalse(), Expressions::or);
  }

  private Expression within(Window window, TimeColumn time) {
    String column = columns.get(0).name();
    Instant last = window.end().minusNanos(1);
    if (time.kind() == TimeColumn.Kind.DATE) {
      return Expressions.and(
          Expressions.greaterThanOrEqual(
              column, LocalDate.ofInstant(window.start(), time.zone()).toEpochDay()),
          Expressions.lessThanOrEqual(column, LocalDate.ofInstant(last, time.zone()).toEpochDay()));
    } else if (time.kind() == TimeColumn.Kind.TIMESTAMP) {
      return Expressions.and(
          Expressions.greaterThanOrEqual(column, DateTimeUtil.microsFromInstant(window.start())),
          Expressions.lessThan(column, DateTimeUtil.microsFromInstant(window.end())));
    }
    return around(window);
  }

  private static long dayOf(Instant instant) {
    return LocalDate.ofInstant(instant, ZoneOffset.UTC).toEpochDay();
  }

  private static Optional<Bounds> byStatistics(DataFile file, Types.NestedField column) {
    return bound(file.lowerBounds(), column)
        .flatMap(
            least ->
                bound(file.upperBounds(), column).map(greatest -> new Bounds(least, greatest)));
  }

  private static Optional<String> bound(
      @Nullable Map<Integer, ByteBuffer> bounds, Types.NestedField column) {
    return Optional.ofNullable(bounds)
        .map(all -> all.get(column.fieldId()))
        .map(
            bytes ->
                textOf(Conversions.<Object>fromByteBuffer(column.type(), bytes), column.type()));
  }

  private static Optional<Bounds> byPartition(
      DataFile file, PartitionSpec spec, Types.NestedField column, boolean identity) {
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      ChronoUnit unit = UNITS.get(field.transform().toString());
      if (field.sourceId() == column.fieldId()
          && (identity ? field.transform().isIdentity() : unit != null)) {
        Object value = file.partition().get(i, Object.class);
        if (value == null || unit == null) {
          String text = value == null ? "" : textOf(value, column.type());
          return Optional.of(new Bounds(text, text));
        }
        // Units count from 1970, in UTC.
        LocalDateTime start =
            LocalDate.EPOCH.atStartOfDay().plus(((Number) value).longValue(), unit);
        return Optional.of(
            new Bounds(
                textOf(start, column.type()),
                textOf(start.plus(1, unit).minusSeconds(1), column.type())));
      }
    }
    return Optional.empty();
  }

  private static String textOf(Object value, Type type) {
    return switch (type.typeId()) {
      case DATE -> DateTimeUtil.dateFromDays((Integer) value).toString();
      case TIMESTAMP -> textOf(DateTimeUtil.timestampFromMicros((Long) value), type);
      default -> value.toString();
    };
  }

  private static String textOf(LocalDateTime time, Type type) {
    return type instanceof Types.TimestampType timestamp
        ? time + (timestamp.shouldAdjustToUTC() ? "Z" : "")
        : time.toLocalDate().toString();
  }
}
