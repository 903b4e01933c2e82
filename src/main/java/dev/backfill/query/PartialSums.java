package dev.backfill.query;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;

/** Takes aggregate functions apart into partial results, which add up to the same value. */
final class PartialSums {
  /** Up to here Spark averages a decimal in floating point, which may round another way. */
  private static final int DIGITS_AVERAGED_AS_DOUBLE = 11;

  private final List<CatalystNode> columns = new ArrayList<>();

  static boolean canTake(CatalystNode call) {
    CatalystNode function = functionOf(call);
    if (call.flag("isDistinct") || function.text("prettyName").startsWith("try_")) {
      return false;
    } else if (function.is("Average")) {
      DataType type = function.node("child").type();
      return type instanceof DecimalType decimal
          ? decimal.precision() > DIGITS_AVERAGED_AS_DOUBLE
          : type instanceof NumericType;
    }
    return Set.of("Sum", "Count", "Min", "Max").contains(function.kind());
  }

  /**
   * What the first aggregation has to work out, for the calls that were given to {@link #merged}.
   */
  List<CatalystNode> columns() {
    return columns;
  }

  /** The call's value as an aggregate of partial results. */
  CatalystNode merged(CatalystNode call) {
    CatalystNode function = functionOf(call);
    return switch (function.kind()) {
      case "Sum" -> sum(call, function.node("child"), call.type());
      case "Count" -> count(call, function.children());
      case "Average" -> average(call, function);
      default -> total(function.kind(), partial(call, function));
    };
  }

  /** By Spark's own formula, so that it rounds the same. */
  private CatalystNode average(CatalystNode call, CatalystNode function) {
    CatalystNode value = function.node("child");
    DataType type = function.node("sum").type();
    CatalystNode sum =
        sum(
            call,
            type instanceof DecimalType ? value : Catalyst.expression("Cast", value, type),
            type);
    return filledIn(
        function.node("evaluateExpression"), function, sum, count(call, List.of(value)));
  }

  private static CatalystNode filledIn(
      CatalystNode formula, CatalystNode average, CatalystNode sum, CatalystNode count) {
    if (formula.is("Attribute")) {
      return formula.id().equals(average.node("sum").id()) ? sum : count;
    }
    return formula.mapChildren(child -> filledIn(child, average, sum, count));
  }

  private CatalystNode sum(CatalystNode call, CatalystNode value, DataType type) {
    return Catalyst.expression(
        "Cast", total("Sum", partial(call, Catalyst.expression("aggregate.Sum", value))), type);
  }

  private CatalystNode count(CatalystNode call, List<CatalystNode> values) {
    CatalystNode counts = partial(call, Catalyst.expression("aggregate.Count", values));
    return Catalyst.expression("Coalesce", List.of(total("Sum", counts), Catalyst.literal(0L)));
  }

  /** The function under the call's FILTER. */
  private CatalystNode partial(CatalystNode call, CatalystNode function) {
    CatalystNode column =
        Catalyst.named(
            Catalyst.call(
                function,
                "toAggregateExpression",
                false,
                call.nodes("filter").stream().findFirst()),
            "partial");
    columns.add(column);
    return column.node("toAttribute");
  }

  private static CatalystNode total(String function, CatalystNode partial) {
    return Catalyst.expression("aggregate." + function, partial).node("toAggregateExpression");
  }

  /** {@code count_if} is a Count. */
  private static CatalystNode functionOf(CatalystNode call) {
    return call.node("aggregateFunction").replaced();
  }
}
