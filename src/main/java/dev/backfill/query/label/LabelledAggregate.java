package dev.backfill.query.label;

import static dev.backfill.query.catalyst.Catalyst.aggregate;
import static dev.backfill.query.catalyst.Catalyst.expression;
import static dev.backfill.query.catalyst.Catalyst.literal;
import static dev.backfill.query.catalyst.Catalyst.named;
import static dev.backfill.query.catalyst.Catalyst.plus;
import static java.util.Objects.requireNonNull;

import dev.backfill.query.catalyst.Catalyst;
import dev.backfill.query.catalyst.CatalystNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;

/**
 * An aggregate within each label. It is taken apart into keys and aggregate functions, which group
 * the rows, and the columns that are worked out from those.
 */
final class LabelledAggregate {
  /** Up to here Spark averages a decimal in floating point, which may round another way. */
  private static final int DIGITS_AVERAGED_AS_DOUBLE = 11;

  private final Labelling labelling;

  private final CatalystNode step;
  private final List<CatalystNode> keys;
  private final List<CatalystNode> functions = new ArrayList<>();

  /** What the first aggregation works out, if the rows are summed before they are labelled. */
  private final List<CatalystNode> partials = new ArrayList<>();

  LabelledAggregate(Labelling labelling, CatalystNode step) {
    this.labelling = labelling;

    this.step = step;
    // A key without columns, such as :partition, has one value in a label.
    this.keys =
        step.nodes("groupingExpressions").stream()
            .filter(key -> !key.values("references").isEmpty())
            .map(key -> key.is("Attribute") ? key : named(key, "key"))
            .toList();
    step.nodes("aggregateExpressions").forEach(this::collectFunctions);
  }

  LabelledPlan plan() {
    boolean addsUp =
        Stream.concat(keys.stream(), functions.stream()).noneMatch(labelling::varies)
            && functions.stream()
                .map(LabelledAggregate::valueOf)
                .allMatch(LabelledAggregate::addsUp);
    return UnpairedRows.of(step.child(), labelling)
        .filter(rows -> addsUp)
        .map(this::fromPartialSums)
        .orElseGet(() -> over(labelling.of(step.child())));
  }

  /**
   * Aggregates the rows before they are labelled, and those results again within each label. A
   * seven-day window then repeats each day's sums seven times, and not its rows.
   */
  private LabelledPlan fromPartialSums(UnpairedRows rows) {

    Map<String, CatalystNode> merged = new HashMap<>();
    functions.forEach(function -> merged.put(function.id(), fromPartials(valueOf(function))));
    CatalystNode partial =
        aggregate(
            Stream.concat(keys.stream().map(LabelledAggregate::valueOf), rows.carried().stream())
                .toList(),
            Stream.of(keys, rows.carried(), partials).flatMap(List::stream).toList(),
            rows.plan());
    CatalystNode total =
        aggregate(
            step.nodes("groupingExpressions").stream()
                .map(key -> fromParts(key, UnaryOperator.identity()))
                .toList(),
            columns(value -> requireNonNull(merged.get(value.id()))),
            partial);
    return new LabelledAggregate(labelling, total).over(rows.pair(partial, labelling));
  }

  private LabelledPlan over(LabelledPlan rows) {
    LabelledPlan bound =
        labelling.bind(
            aggregate(
                List.of(), Stream.concat(keys.stream(), functions.stream()).toList(), rows.plan()),
            rows);
    List<CatalystNode> parts = bound.plan().nodes("aggregateExpressions");
    CatalystNode input = bound.plan().child();
    List<CatalystNode> groups =
        parts.subList(0, keys.size()).stream().map(LabelledAggregate::valueOf).toList();
    LabelledPlan grouped =
        LabelledPlan.of(aggregate(plus(groups, rows.label()), plus(parts, rows.label()), input));
    return step.nodes("groupingExpressions").isEmpty()
        ? withEmptyLabels(grouped, parts, input)
        : labelling.select(columns(UnaryOperator.identity()), grouped);
  }

  /** Without GROUP BY, a label that has no rows gets what the functions give for none. */
  private LabelledPlan withEmptyLabels(
      LabelledPlan grouped, List<CatalystNode> calls, CatalystNode input) {
    CatalystNode ofNoRows =
        aggregate(
            List.of(),
            calls.stream().map(call -> named(valueOf(call), "none")).toList(),
            Catalyst.plan("LocalRelation", input.output()));
    LabelledPlan all = labelling.everyLabel();
    CatalystNode found =
        Catalyst.join(
            all.plan(), grouped.plan(), "LeftOuter", Optional.of(all.hasLabel(grouped.label())));
    List<String> ids = functions.stream().map(CatalystNode::id).toList();
    return labelling.select(
        columns(
            value ->
                expression(
                    "If",
                    expression("IsNull", grouped.label().orNull()),
                    ofNoRows.output().get(ids.indexOf(value.id())),
                    value.orNull())),
        all.under(Catalyst.join(found, ofNoRows, "Cross", Optional.empty())));
  }

  private void collectFunctions(CatalystNode expression) {
    if (!expression.is("AggregateExpression")) {
      expression.children().forEach(this::collectFunctions);
    } else if (columnFor(expression, functions).isEmpty()) {
      functions.add(named(expression, "value"));
    }
  }

  private List<CatalystNode> columns(UnaryOperator<CatalystNode> ofFunction) {
    return step.nodes("aggregateExpressions").stream()
        .map(column -> fromParts(column, ofFunction))
        .toList();
  }

  private CatalystNode fromParts(CatalystNode expression, UnaryOperator<CatalystNode> ofFunction) {
    return columnFor(expression, functions)
        .map(ofFunction)
        .or(() -> columnFor(expression, keys))
        .orElseGet(() -> expression.mapChildren(child -> fromParts(child, ofFunction)));
  }

  /** A plain column stays itself, as its name may have reached a subquery. */
  private static Optional<CatalystNode> columnFor(
      CatalystNode expression, List<CatalystNode> parts) {
    return parts.stream()
        .filter(part -> part.is("Alias"))
        .filter(part -> valueOf(part).expression().semanticEquals(expression.expression()))
        .map(part -> part.node("toAttribute"))
        .findFirst();
  }

  private static CatalystNode valueOf(CatalystNode part) {
    return part.is("Alias") ? part.child() : part;
  }

  /** Whether partial results of this call add up to exactly its value. */
  private static boolean addsUp(CatalystNode call) {
    CatalystNode function = functionOf(call);
    if (call.flag("isDistinct") || function.text("prettyName").startsWith("try_")) {
      return false;
    } else if (function.is("Average")) {
      DataType type = function.child().type();
      return type instanceof DecimalType decimal
          ? decimal.precision() > DIGITS_AVERAGED_AS_DOUBLE
          : type instanceof NumericType;
    }
    return Set.of("Sum", "Count", "Min", "Max").contains(function.kind());
  }

  /** The call's value as an aggregate of partial results. */
  private CatalystNode fromPartials(CatalystNode call) {
    CatalystNode function = functionOf(call);
    return switch (function.kind()) {
      case "Sum" -> sum(call, function.child(), call.type());
      case "Count" -> count(call, function.children());
      case "Average" -> average(call, function);
      default -> total(function.kind(), partial(call, function));
    };
  }

  /** By Spark's own formula, so that it rounds the same. */
  private CatalystNode average(CatalystNode call, CatalystNode function) {
    CatalystNode value = function.child();
    DataType type = function.node("sum").type();
    CatalystNode sum =
        sum(call, type instanceof DecimalType ? value : expression("Cast", value, type), type);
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
    return expression(
        "Cast", total("Sum", partial(call, expression("aggregate.Sum", value))), type);
  }

  private CatalystNode count(CatalystNode call, List<CatalystNode> values) {
    CatalystNode counts = partial(call, expression("aggregate.Count", values));
    return expression("Coalesce", List.of(total("Sum", counts), literal(0L)));
  }

  /** The function under the call's FILTER. */
  private CatalystNode partial(CatalystNode call, CatalystNode function) {
    CatalystNode column =
        named(
            Catalyst.call(
                function,
                "toAggregateExpression",
                false,
                call.nodes("filter").stream().findFirst()),
            "partial");
    partials.add(column);
    return column.node("toAttribute");
  }

  private static CatalystNode total(String function, CatalystNode partial) {
    return expression("aggregate." + function, partial).node("toAggregateExpression");
  }

  /** {@code count_if} is a Count. */
  private static CatalystNode functionOf(CatalystNode call) {
    return call.node("aggregateFunction").replaced();
  }
}
