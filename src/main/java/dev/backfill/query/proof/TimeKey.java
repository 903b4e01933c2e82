package dev.backfill.query.proof;

import dev.backfill.rows.SafeCast;
import dev.backfill.time.Grain;
import dev.backfill.time.TimeFormat;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.jspecify.annotations.Nullable;

/**
 * What a value tells of the time of the input row that it came from.
 *
 * @param pattern the Spark datetime pattern of a {@code FORMATTED} value, else empty
 * @param unit the value and the row's time lie in the same such unit; for a {@code FIELD}, which
 *     field it is
 * @param origin which row's time that is: fields make a date only if they come from the same row
 * @param nullWith the sides of outer joins whose absence makes it NULL; n and -n are the sides of
 *     one join
 */
record TimeKey(Form form, String pattern, Grain unit, String origin, Set<Integer> nullWith) {
  /** The fields of a time, coarsest first. */
  static final List<Grain> FIELDS = List.of(Grain.YEAR, Grain.MONTH, Grain.DAY, Grain.HOUR);

  enum Form {
    /** A DATE or either kind of TIMESTAMP. */
    TEMPORAL,
    /** Text or an integer in a pattern. */
    FORMATTED,
    /** A year, month, day or hour as a number. */
    FIELD
  }

  /** Whether rows that agree on all of these keys lie in the same unit of the grain. */
  static boolean determine(Collection<TimeKey> keys, Grain grain) {
    List<TimeKey> present = keys.stream().filter(key -> key.nullWith.isEmpty()).toList();
    return present.stream()
        .anyMatch(
            key ->
                key.unit.nestsIn(grain)
                    && (key.form != Form.FIELD || key.hasCoarserFieldsIn(present)));
  }

  /** What a value of this type tells if it is taken for a row's time. */
  static Optional<TimeKey> ofType(DataType type, @Nullable String format) {
    TimeKey key =
        new TimeKey(
            Form.TEMPORAL,
            "",
            type.equals(DataTypes.DateType) ? Grain.DAY : Grain.HOUR,
            "assumed",
            Set.of());
    if (SafeCast.isTemporal(type)) {
      return Optional.of(key);
    }
    TimeFormat pattern = format == null ? TimeFormat.ISO_DATE : new TimeFormat(format);
    return type instanceof StringType || format != null
        ? key.asFormatted(pattern.pattern()).truncatedTo(pattern.resolution())
        : Optional.empty();
  }

  TimeKey asTemporal() {
    return new TimeKey(Form.TEMPORAL, "", unit, origin, nullWith);
  }

  TimeKey asFormatted(String newPattern) {
    return new TimeKey(Form.FORMATTED, newPattern, unit, origin, nullWith);
  }

  Optional<TimeKey> field(Grain field) {
    return unit.nestsIn(field)
        ? Optional.of(new TimeKey(Form.FIELD, "", field, origin, nullWith))
        : Optional.empty();
  }

  /**
   * Empty where neither unit nests in the other: the first day of a week may lie in another month.
   */
  Optional<TimeKey> truncatedTo(Grain other) {
    if (other.nestsIn(unit)) {
      return Optional.of(this);
    }
    return unit.nestsIn(other)
        ? Optional.of(new TimeKey(form, pattern, other, origin, nullWith))
        : Optional.empty();
  }

  TimeKey notNull() {
    return new TimeKey(form, pattern, unit, origin, Set.of());
  }

  TimeKey nullWithout(int side) {
    Set<Integer> sides = new HashSet<>(nullWith);
    sides.add(side);
    return new TimeKey(form, pattern, unit, origin, sides);
  }

  /**
   * What a value tells that is this or the other, or is equal to both. Empty unless they are
   * written alike.
   */
  Optional<TimeKey> or(TimeKey other) {
    Set<Integer> sides = new HashSet<>(nullWith);
    sides.addAll(other.nullWith);
    return merge(other, sides);
  }

  /** What {@code coalesce(this, other)} tells. */
  Optional<TimeKey> orElse(TimeKey other) {
    Set<Integer> shared = new HashSet<>(nullWith);
    shared.retainAll(other.nullWith);
    List<Integer> mine = nullWith.stream().filter(side -> !shared.contains(side)).toList();
    List<Integer> theirs = other.nullWith.stream().filter(side -> !shared.contains(side)).toList();
    // A join's row never lacks both of its sides.
    boolean opposite = mine.size() == 1 && theirs.equals(List.of(-mine.get(0)));
    return merge(other, opposite || theirs.isEmpty() ? shared : nullWith);
  }

  private Optional<TimeKey> merge(TimeKey other, Set<Integer> sides) {
    if (form != other.form
        || !pattern.equals(other.pattern)
        || (form == Form.FIELD && unit != other.unit)) {
      return Optional.empty();
    }
    return new TimeKey(form, pattern, unit, "(" + origin + " " + other.origin + ")", sides)
        .truncatedTo(other.unit);
  }

  private boolean hasCoarserFieldsIn(List<TimeKey> keys) {
    return FIELDS.subList(0, FIELDS.indexOf(unit)).stream()
        .allMatch(
            field ->
                keys.stream()
                    .anyMatch(
                        key ->
                            key.form == Form.FIELD
                                && key.unit == field
                                && key.origin.equals(origin)));
  }
}
