package dev.backfill.query.proof;

import static dev.backfill.rows.SafeCast.isTemporal;
import static java.util.Objects.requireNonNullElse;

import dev.backfill.query.TimeShape;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.proof.TimeKey.Form;
import dev.backfill.time.Grain;
import dev.backfill.time.TimeFormat;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link TimeKey} of an expression from those of its columns. An expression without a
 * rule here has none, so the proof errs on the safe side.
 */
final class TimeKeys {
  private static final Set<String> INTEGERS = Set.of("byte", "short", "integer", "long");
  private static final Pattern DIGITS = Pattern.compile("yyyy(MM(dd(HH(mm(ss)?)?)?)?)?");

  /** Patterns that a CAST reads just as the pattern does. */
  private static final Pattern CASTABLE =
      Pattern.compile("yyyy(-MM(-dd(( |'T')HH(:mm(:ss(\\.S+)?)?)?)?)?)?");

  /** Patterns of fixed-width numbers, in which different times never print alike. */
  private static final Pattern PRINTABLE =
      Pattern.compile("(?:(?:yyyy(?!y)|MM(?!M)|dd(?!d)|HH(?!H)|mm(?!m)|ss(?!s)|S)|[-/_.: ]|'T')++");

  private final ZoneId zone;
  private final Map<String, TimeKey> byColumn;
  private final Map<CatalystNode, TimeKey> assumed;

  /** {@code assumed} has whole expressions that are taken to tell the time. */
  TimeKeys(ZoneId zone, Map<String, TimeKey> byColumn, Map<CatalystNode, TimeKey> assumed) {
    this.assumed = assumed;
    this.zone = zone;
    this.byColumn = Map.copyOf(byColumn);
  }

  /** The time columns among an input's columns, by column id. */
  static Map<String, TimeKey> ofInput(
      List<CatalystNode> columns, TimeShape time, Grain unit, String origin) {
    Map<String, TimeKey> keys = new HashMap<>();
    TimeKey whole = new TimeKey(Form.TEMPORAL, "", unit, origin, Set.of());
    for (int i = 0; i < time.columns().size(); i++) {
      for (CatalystNode column : columns) {
        if (!column.text("name").equalsIgnoreCase(time.columns().get(i))) {
          continue;
        }
        if (time.columns().size() > 1) {
          whole.field(TimeKey.FIELDS.get(i)).ifPresent(key -> keys.put(column.id(), key));
        } else if (isTemporal(column.type())) {
          keys.put(column.id(), whole);
        } else if (time.format() != null) {
          keys.put(column.id(), whole.asFormatted(time.format()));
        }
      }
    }
    return keys;
  }

  /**
   * Whether a partition column that holds this key, read in the table's format, gives the time that
   * the key tells.
   */
  static boolean readsBack(TimeKey key, @Nullable String format) {
    return switch (key.form()) {
      case TEMPORAL -> true;
      case FORMATTED ->
          key.pattern().equals(requireNonNullElse(format, TimeFormat.ISO_DATE.pattern()));
      case FIELD -> key.unit() == Grain.YEAR && "yyyy".equals(format);
    };
  }

  /** What the equalities among these conditions make equal between two sides. */
  static List<TimeKey> equated(List<CatalystNode> conditions, TimeKeys left, TimeKeys right) {
    List<TimeKey> equated = new ArrayList<>();
    for (CatalystNode condition : conditions) {
      if (condition.is("EqualTo", "EqualNullSafe")) {
        List<CatalystNode> sides = condition.children();
        for (int i = 0; i < 2; i++) {
          Optional<TimeKey> other = right.of(sides.get(1 - i));
          left.of(sides.get(i))
              .flatMap(key -> other.flatMap(key::or))
              .map(key -> condition.is("EqualTo") ? key.notNull() : key)
              .ifPresent(equated::add);
        }
      }
    }
    return equated;
  }

  List<TimeKey> among(List<CatalystNode> expressions) {
    return expressions.stream().flatMap(expression -> of(expression).stream()).toList();
  }

  /** The operand of which a value is a cast or a truncation, if it is one. */
  static Optional<CatalystNode> truncated(CatalystNode node) {
    return switch (node.kind()) {
      case "Cast" ->
          Optional.of(node.child())
              .filter(
                  child ->
                      isTemporal(child.type())
                          || (isTemporal(node.type())
                              && child.type() instanceof StringType
                              && child.is("Attribute")));
      case "TruncDate" -> Optional.of(node.node("date"));
      case "TruncTimestamp" -> Optional.of(node.node("timestamp"));
      case "DateFormatClass" -> Optional.of(node.node("left"));
      default -> Optional.empty();
    };
  }

  Optional<TimeKey> of(CatalystNode expression) {
    CatalystNode node = expression.replaced();
    return derived(node).or(() -> assumedFor(node));
  }

  private Optional<TimeKey> assumedFor(CatalystNode node) {
    return assumed.entrySet().stream()
        .filter(one -> one.getKey().replaced().expression().semanticEquals(node.expression()))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  private Optional<TimeKey> derived(CatalystNode node) {
    return switch (node.kind()) {
      case "AttributeReference", "OuterReference" -> Optional.ofNullable(byColumn.get(node.id()));
      case "Alias" -> of(node.child());
      case "Cast" ->
          node.text("evalMode").equals("TRY") ? Optional.empty() : cast(node.child(), node.type());
      case "TruncDate" -> truncate(node.node("date"), node.node("format"), Grain.WEEK);
      case "TruncTimestamp" -> truncate(node.node("timestamp"), node.node("format"), Grain.HOUR);
      case "DateFormatClass" ->
          constant(node.node("right")).flatMap(pattern -> print(node.node("left"), pattern));
      case "GetTimestamp" -> parse(node);
      case "Substring" -> prefix(node);
      case "Year" -> field(node, Grain.YEAR);
      case "Month" -> field(node, Grain.MONTH);
      case "DayOfMonth" -> field(node, Grain.DAY);
      case "Hour" -> field(node, Grain.HOUR);
      case "MakeDate" -> assemble(node.children());
      case "MakeTimestamp" ->
          node.children().size() == 6 ? assemble(node.children()) : Optional.empty();
      case "Coalesce" ->
          node.children().stream()
              .map(this::of)
              .reduce((a, b) -> a.flatMap(key -> b.flatMap(key::orElse)))
              .flatMap(key -> key);
      default -> Optional.empty();
    };
  }

  private Optional<TimeKey> cast(CatalystNode value, DataType to) {
    DataType from = value.type();
    if (from.equals(to)) {
      return of(value);
    }
    if (isTemporal(from)) {
      if (to instanceof StringType) {
        return print(value, from.equals(DataTypes.DateType) ? "yyyy-MM-dd" : "yyyy-MM-dd HH:mm:ss");
      }
      return isTemporal(to) ? wallClock(value).flatMap(key -> asType(key, to)) : Optional.empty();
    }
    return of(value)
        .flatMap(
            key -> {
              if (isTemporal(to)) {
                return from instanceof StringType && CASTABLE.matcher(key.pattern()).matches()
                    ? asType(key, to)
                    : Optional.empty();
              }
              boolean staysNumber =
                  INTEGERS.contains(to.typeName())
                      && (key.form() == Form.FIELD || DIGITS.matcher(key.pattern()).matches());
              return to instanceof StringType || staysNumber ? Optional.of(key) : Optional.empty();
            });
  }

  private static Optional<TimeKey> asType(TimeKey key, DataType type) {
    return key.asTemporal().truncatedTo(type.equals(DataTypes.DateType) ? Grain.DAY : Grain.HOUR);
  }

  /**
   * A time without its offset. Where clocks go back, two hours then look alike, and only the day is
   * left.
   */
  private Optional<TimeKey> wallClock(CatalystNode value) {
    boolean losesOffset =
        value.type().equals(DataTypes.TimestampType)
            && zone.getRules().nextTransition(Instant.EPOCH) != null;
    return temporal(value).flatMap(key -> key.truncatedTo(losesOffset ? Grain.DAY : Grain.HOUR));
  }

  private Optional<TimeKey> temporal(CatalystNode value) {
    return of(value).filter(key -> key.form() == Form.TEMPORAL);
  }

  /** Below its finest level, a truncation gives NULL. */
  private Optional<TimeKey> truncate(CatalystNode value, CatalystNode level, Grain finest) {
    Grain unit =
        switch (constant(level).orElse("").toUpperCase(Locale.ROOT)) {
          case "YEAR", "YYYY", "YY" -> Grain.YEAR;
          case "QUARTER" -> Grain.QUARTER;
          case "MONTH", "MM", "MON" -> Grain.MONTH;
          case "WEEK" -> Grain.WEEK;
          case "DAY", "DD" -> Grain.DAY;
          case "HOUR", "MINUTE", "SECOND", "MILLISECOND" -> Grain.HOUR;
          default -> null;
        };
    return unit == null || unit.compareTo(finest) < 0
        ? Optional.empty()
        : temporal(value).flatMap(key -> key.truncatedTo(unit));
  }

  private Optional<TimeKey> print(CatalystNode value, String pattern) {
    Grain unit = new TimeFormat(pattern).resolution();
    boolean complete =
        Stream.of("yyyy", "MM", "dd", "HH")
            .limit(TimeKey.FIELDS.indexOf(unit) + 1L)
            .allMatch(pattern::contains);
    return complete && PRINTABLE.matcher(pattern).matches()
        ? wallClock(value).flatMap(key -> key.asFormatted(pattern).truncatedTo(unit))
        : Optional.empty();
  }

  private Optional<TimeKey> parse(CatalystNode node) {
    CatalystNode value = node.node("left");
    if (!node.flag("failOnError")
        || !node.type().equals(DataTypes.TimestampType)
        || value.type().equals(DataTypes.TimestampNTZType)) {
      return Optional.empty();
    }
    // Given a date or a timestamp, Spark ignores the pattern.
    Optional<String> pattern = constant(node.node("right"));
    return isTemporal(value.type())
        ? pattern.flatMap(ignored -> temporal(value))
        : of(value)
            .filter(
                key -> key.form() == Form.FORMATTED && pattern.equals(Optional.of(key.pattern())))
            .map(TimeKey::asTemporal);
  }

  private Optional<TimeKey> prefix(CatalystNode node) {
    Optional<String> length = constant(node.node("len")).filter(text -> text.matches("\\d{1,3}"));
    if (length.isEmpty() || !constant(node.node("pos")).orElse("").matches("[01]")) {
      return Optional.empty();
    }
    return of(node.node("str"))
        .filter(key -> new TimeFormat(key.pattern()).sortsAsTime())
        .flatMap(
            key -> {
              String letters = key.pattern().replace("'", "");
              TimeFormat kept =
                  new TimeFormat(
                      letters
                          .substring(0, Math.min(letters.length(), Integer.parseInt(length.get())))
                          .replace("T", "'T'"));
              return kept.sortsAsTime()
                  ? key.asFormatted(kept.pattern()).truncatedTo(kept.resolution())
                  : Optional.empty();
            });
  }

  private Optional<TimeKey> field(CatalystNode node, Grain field) {
    return wallClock(node.child()).flatMap(key -> key.field(field));
  }

  /**
   * The leading fields of one row's time, followed by the first month, day, hour, minute and
   * second.
   */
  private Optional<TimeKey> assemble(List<CatalystNode> arguments) {
    TimeKey finest = null;
    int fields = 0;
    for (int i = 0; i < arguments.size(); i++) {
      TimeKey key = of(arguments.get(i)).orElse(null);
      if (key != null
          && fields == i
          && key.form() == Form.FIELD
          && TimeKey.FIELDS.indexOf(key.unit()) == i
          && (finest == null
              || (finest.origin().equals(key.origin())
                  && finest.nullWith().equals(key.nullWith())))) {
        finest = key;
        fields++;
      } else if (!constant(arguments.get(i)).equals(Optional.of(i < 3 ? "1" : "0"))) {
        return Optional.empty();
      }
    }
    return Optional.ofNullable(finest).map(TimeKey::asTemporal);
  }

  private static Optional<String> constant(CatalystNode node) {
    if (node.is("Cast")
        && node.type() instanceof NumericType
        && node.child().type() instanceof NumericType) {
      return constant(node.child());
    }
    return node.is("Literal")
        ? node.values("value").stream().findFirst().map(Object::toString)
        : Optional.empty();
  }
}
