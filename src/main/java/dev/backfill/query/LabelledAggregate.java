package dev.backfill.query;

import static dev.backfill.query.Catalyst.plus;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * An aggregate within each label. It is taken apart into keys and aggregate functions, which group
 * the rows, and the columns that are worked out from those.
 */
final class LabelledAggregate {
  private final Labelling labelling;
  private final LabelledExpressions expressions;
  private final CatalystNode step;
  private final List<CatalystNode> keys;
  private final List<CatalystNode> functions = new ArrayList<>();

  LabelledAggregate(Labelling labelling, LabelledExpressions expressions, CatalystNode step) {
    this.labelling = labelling;
    this.expressions = expressions;
    this.step = step;
    // A key without columns, such as :partition, has one value in a label.
    this.keys =
        step.nodes("groupingExpressions").stream()
            .filter(key -> !key.values("references").isEmpty())
            .map(key -> key.is("Attribute") ? key : Catalyst.named(key, "key"))
            .toList();
    step.nodes("aggregateExpressions").forEach(this::collectFunctions);
  }

  LabelledPlan plan() {
    boolean addsUp =
        Stream.concat(keys.stream(), functions.stream()).noneMatch(labelling::varies)
            && functions.stream().map(LabelledAggregate::valueOf).allMatch(PartialSums::canTake);
    return UnpairedRows.of(step.node("child"), labelling)
        .filter(rows -> addsUp)
        .map(this::fromPartialSums)
        .orElseGet(() -> over(labelling.of(step.node("child"))));
  }

  /** A seven-day window then repeats each day's sums seven times, and not its rows. */
  private LabelledPlan fromPartialSums(UnpairedRows rows) {
    PartialSums sums = new PartialSums();
    Map<String, CatalystNode> merged = new HashMap<>();
    functions.forEach(function -> merged.put(function.id(), sums.merged(valueOf(function))));
    CatalystNode partial =
        Catalyst.plan(
            "Aggregate",
            Stream.concat(keys.stream().map(LabelledAggregate::valueOf), rows.carried().stream())
                .toList(),
            Stream.of(keys, rows.carried(), sums.columns()).flatMap(List::stream).toList(),
            rows.plan());
    CatalystNode total =
        Catalyst.plan(
            "Aggregate",
            step.nodes("groupingExpressions").stream()
                .map(key -> fromParts(key, UnaryOperator.identity()))
                .toList(),
            columns(value -> requireNonNull(merged.get(value.id()))),
            partial);
    return new LabelledAggregate(labelling, expressions, total)
        .over(rows.pair(partial, expressions));
  }

  private LabelledPlan over(LabelledPlan rows) {
    LabelledPlan bound =
        expressions.bind(
            Catalyst.plan(
                "Aggregate",
                List.of(),
                Stream.concat(keys.stream(), functions.stream()).toList(),
                rows.plan()),
            rows);
    List<CatalystNode> parts = bound.plan().nodes("aggregateExpressions");
    CatalystNode input = bound.plan().node("child");
    List<CatalystNode> groups =
        parts.subList(0, keys.size()).stream().map(LabelledAggregate::valueOf).toList();
    LabelledPlan grouped =
        LabelledPlan.of(
            Catalyst.plan(
                "Aggregate", plus(groups, rows.label()), plus(parts, rows.label()), input));
    return step.nodes("groupingExpressions").isEmpty()
        ? withEmptyLabels(grouped, parts, input)
        : expressions.select(columns(UnaryOperator.identity()), grouped);
  }

  /** Without GROUP BY, a label that has no rows gets what the functions give for none. */
  private LabelledPlan withEmptyLabels(
      LabelledPlan grouped, List<CatalystNode> calls, CatalystNode input) {
    CatalystNode ofNoRows =
        Catalyst.plan(
            "Aggregate",
            List.of(),
            calls.stream().map(call -> Catalyst.named(valueOf(call), "none")).toList(),
            Catalyst.plan("LocalRelation", input.output()));
    LabelledPlan all = labelling.everyLabel();
    CatalystNode found =
        Catalyst.join(
            all.plan(), grouped.plan(), "LeftOuter", Optional.of(all.hasLabel(grouped.label())));
    List<String> ids = functions.stream().map(CatalystNode::id).toList();
    return expressions.select(
        columns(
            value ->
                Catalyst.expression(
                    "If",
                    Catalyst.expression("IsNull", grouped.label().orNull()),
                    ofNoRows.output().get(ids.indexOf(value.id())),
                    value.orNull())),
        all.under(Catalyst.join(found, ofNoRows, "Cross", Optional.empty())));
  }

  private void collectFunctions(CatalystNode expression) {
    if (!expression.is("AggregateExpression")) {
      expression.children().forEach(this::collectFunctions);
    } else if (columnFor(expression, functions).isEmpty()) {
      functions.add(Catalyst.named(expression, "value"));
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
    return part.is("Alias") ? part.node("child") : part;
  }
}
