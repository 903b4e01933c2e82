package dev.backfill.query;

import static java.util.stream.Collectors.toSet;

import dev.backfill.query.catalyst.AnalysedPlan;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.ColumnOrigin;
import dev.backfill.query.catalyst.Obstacle;
import dev.backfill.query.catalyst.PlanStep;
import dev.backfill.query.catalyst.Term;
import dev.backfill.query.catalyst.ValueNumbers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * The part of an input that can have any effect on a query's rows.
 *
 * @param columns in lower case
 * @param join present for a dimension of which only the rows with certain keys count
 */
public record InputUse(Set<String> columns, @Nullable Join join) {
  private static final Pattern EXACTLY_COMPARED =
      Pattern.compile("byte|short|integer|long|string|date|timestamp|boolean|decimal.*");

  /** A row of the dimension counts only if a row of {@code facts}, in its window, has its keys. */
  public record Join(String facts, List<Key> keys) {}

  /** Two columns that are compared for equality, and the type in which that happens. */
  public record Key(String column, String factsColumn, DataType type) {}

  /** By input. One that is left out must be taken to count whole. */
  static Map<String, InputUse> in(CatalystNode root, AnalysedPlan plan, List<InputShape> inputs) {
    Set<ValueNumbers.InputColumn> read;
    try {
      ValueNumbers numbers = new ValueNumbers(inputs);
      read = numbers.readBy(numbers.of(root));
    } catch (Obstacle | LinkageError e) {
      return Map.of();
    }
    Map<String, InputUse> uses = new HashMap<>();
    for (InputShape input : inputs) {
      List<PlanStep> places =
          plan.steps().stream()
              .filter(step -> AnalysedPlan.inputAt(step.node(), List.of(input)).isPresent())
              .toList();
      uses.put(
          input.name(),
          new InputUse(
              read.stream()
                  .filter(one -> one.input().equals(input.name()))
                  .map(ValueNumbers.InputColumn::name)
                  .collect(toSet()),
              input.time() == null && places.size() == 1 ? joinOf(places.get(0)) : null));
    }
    return uses;
  }

  private static @Nullable Join joinOf(PlanStep dimension) {
    Map<PlanStep, List<Key>> byFacts = new LinkedHashMap<>();
    for (Term condition : dimension.conditionsOnRows()) {
      for (int side = 0; side < 2 && condition.node().is("EqualTo"); side++) {
        Term own = condition.children().get(side);
        ColumnOrigin key = stored(own);
        ColumnOrigin other = stored(condition.children().get(1 - side));
        DataType type = own.node().type();
        if (key != null
            && other != null
            && key.step() == dimension
            && other.step().isScan()
            && EXACTLY_COMPARED.matcher(type.typeName()).matches()) {
          byFacts
              .computeIfAbsent(other.step(), facts -> new ArrayList<>())
              .add(new Key(key.name(), other.name(), type));
        }
      }
    }
    return byFacts.entrySet().stream()
        .findFirst()
        .map(one -> new Join(one.getKey().input().name(), one.getValue()))
        .orElse(null);
  }

  /** The column that an operand is, under any aliases and perhaps cast for the comparison. */
  private static @Nullable ColumnOrigin stored(Term operand) {
    Term term = operand.node().is("Cast") ? operand.children().get(0) : operand;
    ColumnOrigin column = term.node().is("ScalarSubquery") ? null : term.column();
    while (column != null && !column.definitions().isEmpty()) {
      boolean isAlias =
          column.definitions().size() == 1
              && column.step().node().is("Project", "Aggregate", "CTERelationRef");
      Term definition = column.definitions().get(0);
      column = isAlias && definition.node().is("AttributeReference") ? definition.column() : null;
    }
    return column;
  }
}
