package dev.backfill.query.proof;

import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.ColumnOrigin;
import dev.backfill.query.catalyst.Term;
import dev.backfill.rows.SafeCast;
import dev.backfill.time.Window;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.spark.sql.types.DataTypes;

/** Which values of a date a window function may see from a row that has a given one. */
final class WindowFrame {
  private final List<Formula> periods;
  private final boolean hasOtherKeys;
  private BiPredicate<Instant, Instant> inFrame = (seen, current) -> true;
  private Need.Kind kind = Need.Kind.PERIOD;

  WindowFrame(Term call, ColumnOrigin date) {
    CatalystNode spec = call.node().node("windowSpec");
    List<CatalystNode> keys = spec.nodes("partitionSpec");
    this.periods = keys.stream().flatMap(key -> Formula.of(call.with(key), date).stream()).toList();
    this.hasOtherKeys = periods.size() < keys.size();

    CatalystNode frame = spec.node("frameSpecification");
    List<CatalystNode> order = spec.nodes("orderSpec");
    Formula key =
        orderOf(call)
            .flatMap(first -> Formula.of(first, date))
            .filter(first -> first.uses(date))
            .orElse(null);
    if (key == null || !frame.is("SpecifiedWindowFrame")) {
      return;
    }
    boolean inRows = frame.node("frameType").is("RowFrame");
    // Another date among the keys may well hold the day.
    boolean mayBeConfined =
        keys.stream()
            .anyMatch(
                one ->
                    SafeCast.isTemporal(one.type()) && Formula.of(call.with(one), date).isEmpty());
    // Without ties, so many rows are at least so many days.
    boolean rowsAreDays = order.size() == 1 && order.get(0).type().equals(DataTypes.DateType);
    int sign = order.get(0).node("direction").is("Descending") ? -1 : 1;
    for (int side : List.of(1, -1)) {
      CatalystNode bound = frame.node(side == 1 ? "lower" : "upper");
      if (bound.is("CurrentRow")) {
        limit(key, value -> value, sign * side);
      } else if (!bound.is("SpecialFrameBoundary")) {
        Object offset =
            Formula.of(call.with(bound)).flatMap(by -> by.at(Instant.EPOCH)).orElse(null);
        if (offset == null || mayBeConfined || (inRows && !rowsAreDays)) {
          kind = Need.Kind.UNKNOWN;
          return;
        }
        kind = inRows ? Need.Kind.AT_LEAST : Need.Kind.DISTANCE;
        TimeValues values = new TimeValues(call.step().plan().partition().start().getZone());
        limit(
            key,
            value -> values.shift(value, order.get(0).type(), offset, bound.type(), sign),
            sign * side);
      }
    }
  }

  /** The first key of its ORDER BY. Later ones only break ties. */
  static Optional<Term> orderOf(Term call) {
    return call.node().node("windowSpec").nodes("orderSpec").stream()
        .findFirst()
        .map(order -> call.with(order.child()));
  }

  /** How firmly it asks for these times. One key's rows may lie closer than the frame allows. */
  Need.Kind kindFor(Window seen) {
    return (seen.hasStart() && seen.hasEnd()) || kind == Need.Kind.UNKNOWN
        ? kind
        : hasOtherKeys ? Need.Kind.UNKNOWN : Need.Kind.AT_LEAST;
  }

  boolean holds(Instant seen, Instant current) {
    return periods.stream().allMatch(key -> key.at(seen).equals(key.at(current)))
        && inFrame.test(seen, current);
  }

  /** Keeps the rows on one side of a bound: those above it for side 1, below it for -1. */
  private void limit(Formula key, UnaryOperator<Object> bound, int side) {
    inFrame =
        inFrame.and(
            (seen, current) ->
                key.at(current)
                    .map(bound)
                    .flatMap(edge -> key.at(seen).map(value -> compare(edge, value)))
                    .filter(comparison -> comparison * side <= 0)
                    .isPresent());
  }

  private static int compare(Object one, Object other) {
    return NumberUtils.isParsable(one.toString()) && NumberUtils.isParsable(other.toString())
        ? TimeValues.number(one).compareTo(TimeValues.number(other))
        : Integer.signum(one.toString().compareTo(other.toString()));
  }
}
