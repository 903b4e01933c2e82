package dev.backfill.query.catalyst;

import dev.backfill.query.InputShape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the values that analysed plans compute, so that what is the same gets the same number,
 * whatever it is called. Two plans with the same {@link Relation#rows} have rows that pair off, and
 * two of their columns with the same number then agree in every pair.
 *
 * <p>A step without a rule depends on all that it is given, and anything unknown equals only
 * itself. So a mistake of omission can only make two plans look different.
 */
public final class ValueNumbers {
  private static final Set<String> ONLY_RENAMES =
      Set.of("SubqueryAlias", "View", "PipeOperator", "ResolvedHint");
  private static final Set<String> PICKS_ROWS =
      Set.of(
          "Filter",
          "Sort",
          "GlobalLimit",
          "LocalLimit",
          "Offset",
          "Repartition",
          "RepartitionByExpression",
          "RebalancePartitions");

  private final List<InputShape> inputs;
  private final Map<List<?>, Value> numbered = new HashMap<>();
  private final List<Set<InputColumn>> reads = new ArrayList<>();
  private final Map<String, Relation> ctes = new HashMap<>();

  /** A column's values, or which rows there are. */
  public record Value(int number) {}

  /** What a step gives. */
  public record Relation(Value rows, List<Value> columns) {}

  /** A column of an input, by its name in lower case. */
  public record InputColumn(String input, String name) {}

  /**
   * What names mean to an expression. {@code depth} counts the subqueries and lambdas around it.
   */
  private record Scope(Map<String, Value> own, Map<String, Value> outer, int depth) {}

  /** The plans must have been made from {@link AnalysedPlan#emptyInputs}. */
  public ValueNumbers(List<InputShape> inputs) {
    this.inputs = inputs;
  }

  /** Throws an {@link Obstacle} for a plan that it cannot follow. */
  public Relation of(CatalystNode plan) {
    return relation(plan, new Scope(Map.of(), Map.of(), 0));
  }

  /** The columns whose values can have any effect on a result. */
  public Set<InputColumn> readBy(Relation result) {
    return reads.get(number(result.rows, result.columns).number);
  }

  private Relation relation(CatalystNode node, Scope around) {
    InputShape input = AnalysedPlan.inputAt(node, inputs).orElse(null);
    if (input != null) {
      return new Relation(
          number("input", input.name()),
          node.output().stream()
              .map(
                  column ->
                      number(
                          new InputColumn(
                              input.name(), column.text("name").toLowerCase(Locale.ROOT))))
              .toList());
    } else if (node.is("WithCTE")) {
      node.nodes("cteDefs").forEach(cte -> ctes.put(cte.text("id"), relation(cte.child(), around)));
      return relation(node.node("plan"), around);
    } else if (node.is("CTERelationRef")) {
      Relation cte = known(ctes.get(node.text("cteId")));
      Obstacle.require(cte.columns.size() == node.output().size(), "a CTE of other columns");
      return cte;
    }
    List<Relation> children =
        node.children().stream().map(child -> relation(child, around)).toList();
    Scope scope = new Scope(new HashMap<>(), around.outer, around.depth);
    for (int side = 0; side < children.size(); side++) {
      List<CatalystNode> columns = node.children().get(side).output();
      for (int i = 0; i < columns.size(); i++) {
        Value column = children.get(side).columns.get(i);
        // The two sides of a self-join hold the same column, but not in the same row.
        scope.own.put(
            columns.get(i).id(), children.size() > 1 ? number("side", side, column) : column);
      }
    }
    return step(node, children, scope);
  }

  private Relation step(CatalystNode node, List<Relation> children, Scope scope) {
    String kind = node.kind();
    List<Value> below = children.stream().map(Relation::rows).toList();
    Value rows;
    IntFunction<Value> made;
    if (ONLY_RENAMES.contains(kind)) {
      return children.get(0);
    } else if (kind.equals("Project")) {
      return new Relation(below.get(0), values(node.nodes("projectList"), scope));
    } else if (PICKS_ROWS.contains(kind) || kind.equals("Join")) {
      rows = number(kind, below, fields(node, scope));
      return new Relation(rows, values(node.output(), scope));
    } else if (kind.equals("Window")) {
      for (CatalystNode call : node.nodes("windowExpressions")) {
        scope.own.put(call.id(), number(kind, below, value(call, scope)));
      }
      return new Relation(below.get(0), values(node.output(), scope));
    } else if (kind.equals("Generate")) {
      rows = number(kind, below, node.flag("outer"), value(node.node("generator"), scope));
      List<CatalystNode> added = node.nodes("generatorOutput");
      for (int i = 0; i < added.size(); i++) {
        scope.own.put(added.get(i).id(), number(rows, i));
      }
      return new Relation(rows, values(node.output(), scope));
    } else if (kind.equals("Aggregate")) {
      rows = number(kind, below, values(node.nodes("groupingExpressions"), scope));
      List<Value> columns = values(node.nodes("aggregateExpressions"), scope);
      made = i -> number(rows, columns.get(i));
    } else if (kind.equals("Union")) {
      Obstacle.require(!node.flag("byName"), "a UNION by name");
      rows = number(kind, below);
      made = i -> number(kind, children.stream().map(child -> child.columns.get(i)).toList());
    } else if (kind.equals("Expand")) {
      List<List<Value>> copies =
          node.nodes("projections").stream()
              .map(copy -> values(copy.nodes("toList"), scope))
              .toList();
      rows = number(kind, below, copies.size());
      made = i -> number(kind, copies.stream().map(copy -> copy.get(i)).toList());
    } else {
      List<CatalystNode> output = node.output();
      for (int i = 0; i < output.size(); i++) {
        scope.own.putIfAbsent(output.get(i).id(), number("own", i, output.get(i).type()));
      }
      rows =
          number(
              node.target().getClass(),
              below,
              children.stream().map(Relation::columns).toList(),
              fields(node, scope));
      made = i -> number(rows, i);
    }
    return new Relation(rows, IntStream.range(0, node.output().size()).mapToObj(made).toList());
  }

  private List<Value> values(List<CatalystNode> expressions, Scope scope) {
    return expressions.stream().map(one -> value(one, scope)).toList();
  }

  private Value value(CatalystNode node, Scope scope) {
    if (node.is("Alias")) {
      return value(node.child(), scope);
    } else if (node.is("OuterReference")) {
      return known(scope.outer.get(node.id()));
    } else if (node.is("AttributeReference", "NamedLambdaVariable")) {
      return known(scope.own.get(node.id()));
    } else if (node.is("InheritAnalysisRules", "With")) {
      // Spark keeps the original arguments only for printing, and not up to date.
      return value(node.spelledOut(), scope);
    } else if (node.is("Literal")) {
      return number(node.target());
    } else if (node.is("GetStructField")) {
      return number("field", node.text("ordinal"), value(node.child(), scope));
    } else if (node.is("LambdaFunction")) {
      Scope inside = new Scope(new HashMap<>(scope.own), scope.outer, scope.depth + 1);
      List<CatalystNode> arguments = node.nodes("arguments");
      for (int i = 0; i < arguments.size(); i++) {
        inside.own.put(arguments.get(i).id(), number("argument", scope.depth, i));
      }
      return number("lambda", arguments.size(), value(node.node("function"), inside));
    } else if (node.is("SubqueryExpression")) {
      Map<String, Value> outer = new HashMap<>(scope.outer);
      scope.own.forEach((id, column) -> outer.put(id, number("outer", scope.depth, column)));
      Relation body = relation(node.node("plan"), new Scope(Map.of(), outer, scope.depth + 1));
      return number(node.kind(), body.rows, node.is("Exists") ? List.of() : body.columns);
    }
    Obstacle.require(
        !node.is("Nondeterministic", "PlanExpression"), "a value that its operands do not decide");
    return number(node.target().getClass(), fields(node, scope));
  }

  /** All that a step or an expression was made with, except its children and its own identity. */
  private List<Object> fields(CatalystNode node, Scope scope) {
    return node.values("productIterator").stream()
        .filter(field -> !new CatalystNode(field).is("LogicalPlan", "JoinHint", "ExprId"))
        .map(field -> field(field, scope))
        .toList();
  }

  private Object field(Object field, Scope scope) {
    CatalystNode node = new CatalystNode(field);
    if (node.is("Expression")) {
      return value(node, scope);
    } else if (node.is("LogicalPlan")) {
      return "child";
    } else if (field instanceof scala.collection.Iterable<?>) {
      return node.values("iterator").stream().map(item -> field(item, scope)).toList();
    } else if (field instanceof scala.Product && field.getClass().getName().startsWith("scala.")) {
      return fields(node, scope);
    }
    // Spark's rows take -0.0 for 0.0, which their text tells apart.
    return node.is("InternalRow") ? List.of(field, field.toString()) : field;
  }

  private static <T> T known(@Nullable T found) {
    if (found == null) {
      throw new Obstacle("a name that leads nowhere");
    }
    return found;
  }

  private Value number(Object... parts) {
    return numbered.computeIfAbsent(
        List.of(parts),
        key -> {
          Set<InputColumn> columns = new HashSet<>();
          collectReads(key, columns);
          reads.add(columns);
          return new Value(reads.size() - 1);
        });
  }

  private void collectReads(Object part, Set<InputColumn> into) {
    if (part instanceof InputColumn column) {
      into.add(column);
    } else if (part instanceof Value value) {
      into.addAll(reads.get(value.number));
    } else if (part instanceof List<?> parts) {
      parts.forEach(one -> collectReads(one, into));
    }
  }
}
