package dev.backfill.source.text;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.backfill.source.text.Times.ParsedTime;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Turns one column's cells into values of its type, or throws {@link BadValue}. Nothing is rounded.
 */
final class CellReader {
  private static final Set<String> OTHER_SCALARS =
      Set.of("boolean", "date", "timestamp", "timestamp_ntz");
  private static final Set<String> TRUE = Set.of("true", "t", "yes", "y", "1");
  private static final Set<String> FALSE = Set.of("false", "f", "no", "n", "0");

  /** Reads a string or a JSON node. A struct comes out as an array, and an array as a list. */
  interface Cell {
    @Nullable Object read(@Nullable Object cell);
  }

  private final TextSettings settings;
  private final Supplier<Set<String>> conventions;
  private final Numbers numbers;
  private final @Nullable String nullValue;
  private final @Nullable String timeFormat;

  /**
   * @param timeFormat the {@code time-format}, if this is the time column
   */
  CellReader(
      TextSettings settings, Supplier<Set<String>> conventions, @Nullable String timeFormat) {
    this.settings = settings;
    this.conventions = conventions;
    this.numbers = new Numbers(settings, conventions);
    this.nullValue = settings.option("nullValue");
    this.timeFormat = timeFormat;
  }

  static boolean canRead(DataType type, boolean json) {
    if (type instanceof StructType struct) {
      return json
          && Arrays.stream(struct.fields()).allMatch(field -> canRead(field.dataType(), true));
    }
    if (type instanceof MapType map) {
      return json && isText(map.keyType()) && canRead(map.valueType(), true);
    }
    return type instanceof ArrayType array
        ? json && canRead(array.elementType(), true)
        : isText(type) || type instanceof NumericType || OTHER_SCALARS.contains(kindOf(type));
  }

  static boolean isText(DataType type) {
    return Set.of("string", "char", "varchar").contains(kindOf(type));
  }

  /** A cell's text, with no space around it and ordinary spaces within. */
  static String tidy(Object cell) {
    return textOf(cell).replace('\u00a0', ' ').replace('\u202f', ' ').strip();
  }

  Cell readerOf(DataType type) {
    if (isText(type)) {
      return cell -> cell == null || isNull(cell) ? null : textOf(cell);
    }
    Function<Object, Object> reader = typed(type);
    return cell -> {
      if (cell == null || isNull(cell)) {
        return null;
      }
      if (cell instanceof JsonNode node && !node.isTextual()) {
        return reader.apply(node);
      }
      String text = tidy(cell);
      return text.isEmpty() || text.equalsIgnoreCase("null") || text.equals("\\N")
          ? null
          : reader.apply(text);
    };
  }

  private Function<Object, Object> typed(DataType type) {
    return switch (kindOf(type)) {
      case "boolean" -> this::truth;
      case "byte" -> exact(type, 0, BigDecimal::byteValueExact);
      case "short" -> exact(type, 0, BigDecimal::shortValueExact);
      case "integer" -> exact(type, 0, BigDecimal::intValueExact);
      case "long" -> exact(type, 0, BigDecimal::longValueExact);
      case "decimal" ->
          exact(type, ((DecimalType) type).scale(), value -> fitted(value, (DecimalType) type));
      case "float" -> cell -> (float) floating(cell, type, Float.MAX_VALUE);
      case "double" -> cell -> floating(cell, type, Double.MAX_VALUE);
      case "date" -> times("dateFormat").andThen(this::date);
      case "timestamp" -> times("timestampFormat").andThen(instants());
      case "timestamp_ntz" -> times("timestampFormat").andThen(this::wallClock);
      case "struct" -> struct((StructType) type);
      case "array" -> array((ArrayType) type);
      default -> map((MapType) type);
    };
  }

  private boolean isNull(Object cell) {
    return (cell instanceof JsonNode node && node.isNull())
        || (nullValue != null && nullValue.equals(textOf(cell)));
  }

  private Object truth(Object cell) {
    String word = textOf(cell).toLowerCase(Locale.ROOT);
    if (!TRUE.contains(word) && !FALSE.contains(word)) {
      throw new BadValue("is neither true nor false", declareAs("STRING"));
    }
    return TRUE.contains(word);
  }

  private BigDecimal number(Object cell, int decimals) {
    if (cell instanceof JsonNode node && node.isDouble() && Double.isNaN(node.doubleValue())) {
      throw new BadValue(
          "is not a number",
          "if it stands for no value, set " + settings.key("options.nullValue") + " = NaN");
    }
    // Spark 3.5's Jackson gives an infinite double for a number past that type's range.
    if (cell instanceof JsonNode node && node.isDouble() && Double.isInfinite(node.doubleValue())) {
      throw tooLarge(DataTypes.DoubleType);
    }
    return cell instanceof JsonNode node && node.isNumber()
        ? node.decimalValue()
        : numbers.read(textOf(cell), decimals);
  }

  private Function<Object, Object> exact(
      DataType type, int decimals, Function<BigDecimal, Object> narrow) {
    return cell -> {
      BigDecimal value = number(cell, decimals);
      if (value.scale() > decimals && value.stripTrailingZeros().scale() > decimals) {
        throw new BadValue(
            "has more decimals than " + type.sql() + " holds",
            declareAs("a DECIMAL with more")
                + "; if the point marks thousands, set "
                + settings.key("decimal-separator")
                + " = \",\"");
      }
      try {
        return narrow.apply(value);
      } catch (ArithmeticException e) {
        throw tooLarge(type);
      }
    };
  }

  private BigDecimal fitted(BigDecimal value, DecimalType type) {
    if (value.signum() != 0
        && (long) value.precision() - value.scale() > type.precision() - type.scale()) {
      throw tooLarge(type);
    }
    return value.setScale(type.scale(), RoundingMode.UNNECESSARY);
  }

  private double floating(Object cell, DataType type, double largest) {
    return switch (textOf(cell).toLowerCase(Locale.ROOT)) {
      case "nan" -> Double.NaN;
      case "inf", "infinity" -> Double.POSITIVE_INFINITY;
      case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
      default -> {
        double value = number(cell, Integer.MAX_VALUE).doubleValue();
        if (Math.abs(value) > largest) {
          throw tooLarge(type);
        }
        yield value;
      }
    };
  }

  private Function<Object, ParsedTime> times(String option) {
    Times times =
        timeFormat != null
            ? new Times(settings, conventions, "time-format", timeFormat)
            : new Times(settings, conventions, "options." + option, settings.option(option));
    return cell -> times.read(textOf(cell));
  }

  private Object date(ParsedTime time) {
    if (!time.local().toLocalTime().equals(LocalTime.MIDNIGHT)) {
      throw new BadValue("has a time of day, which a DATE would lose", declareAs("TIMESTAMP"));
    }
    return time.local().toLocalDate();
  }

  private Function<ParsedTime, Object> instants() {
    ZoneId zone = settings.zoneOfTimes();
    return time ->
        time.local()
            .atZone(requireNonNullElse(time.zone(), zone))
            .toInstant()
            .truncatedTo(ChronoUnit.MICROS);
  }

  private Object wallClock(ParsedTime time) {
    if (time.zone() != null) {
      throw new BadValue("has an offset, which a TIMESTAMP_NTZ would lose", declareAs("TIMESTAMP"));
    }
    return time.local().truncatedTo(ChronoUnit.MICROS);
  }

  private Function<Object, Object> struct(StructType type) {
    ColumnNames keys = new ColumnNames(type);
    List<Cell> fields =
        Arrays.stream(type.fields()).map(field -> readerOf(field.dataType())).toList();
    return cell -> {
      @Nullable Object[] values = keys.pick(node(cell, JsonNode::isObject, "an object"));
      for (int i = 0; i < values.length; i++) {
        values[i] = fields.get(i).read(values[i]);
      }
      return values;
    };
  }

  private Function<Object, Object> array(ArrayType type) {
    Cell element = readerOf(type.elementType());
    return cell -> {
      List<@Nullable Object> values = new ArrayList<>();
      node(cell, JsonNode::isArray, "an array").forEach(item -> values.add(element.read(item)));
      return values;
    };
  }

  private Function<Object, Object> map(MapType type) {
    Cell value = readerOf(type.valueType());
    return cell -> {
      JsonNode object = node(cell, JsonNode::isObject, "an object");
      Map<String, @Nullable Object> values = new LinkedHashMap<>();
      object.fieldNames().forEachRemaining(key -> values.put(key, value.read(object.get(key))));
      return values;
    };
  }

  private JsonNode node(Object cell, Predicate<JsonNode> test, String kind) {
    if (cell instanceof JsonNode node && test.test(node)) {
      return node;
    }
    throw new BadValue("is not " + kind, declareAs("STRING"));
  }

  private BadValue tooLarge(DataType type) {
    return new BadValue("is too large for " + type.sql(), declareAs("a wider type"));
  }

  private String declareAs(String type) {
    return "correct it, or declare the column as " + type + " in " + settings.key("schema");
  }

  static String textOf(Object cell) {
    return cell instanceof JsonNode node && node.isValueNode() ? node.asText() : cell.toString();
  }

  private static String kindOf(DataType type) {
    return type.typeName().replaceAll("[( ].*", "");
  }
}
