package dev.backfill.query.catalyst;

import static java.util.Objects.requireNonNull;

import dev.backfill.query.InputShape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A step of a query's analysed plan, with where each of its columns comes from. Each mention of a
 * CTE has steps of its own, which tells the sides of a self-join apart.
 */
public final class PlanStep {
  private static final Set<String> ROW_BY_ROW =
      Set.of(
          "Project",
          "Filter",
          "Sort",
          "Generate",
          "LateralJoin",
          "SubqueryAlias",
          "View",
          "PipeOperator",
          "WithCTE",
          "CTERelationRef",
          "ResolvedHint",
          "Repartition",
          "RepartitionByExpression",
          "RebalancePartitions");

  private final AnalysedPlan plan;
  private final CatalystNode node;
  private final @Nullable PlanStep parent;
  private final @Nullable InputShape input;
  private final List<PlanStep> children = new ArrayList<>();
  private final Map<CatalystNode, PlanStep> subqueries = new LinkedHashMap<>();
  private final List<CatalystNode> expressions;
  private final Map<String, ColumnOrigin> scope;
  private final List<ColumnOrigin> output = new ArrayList<>();
  private final List<PlanStep> scans = new ArrayList<>();

  /** {@code outer} has the columns that a subquery may refer to. */
  PlanStep(
      AnalysedPlan plan,
      CatalystNode node,
      @Nullable PlanStep parent,
      Map<String, ColumnOrigin> outer) {
    this.plan = plan;
    this.node = node;
    this.parent = parent;
    this.input = AnalysedPlan.inputAt(node, plan.inputs()).orElse(null);
    this.scope = new HashMap<>(outer);
    this.expressions =
        node.nodes("expressions").stream()
            .flatMap(one -> one.operandsWithin(part -> true).stream())
            .toList();
    plan.add(this);
    for (CatalystNode child : input == null ? plan.childrenOf(node) : List.<CatalystNode>of()) {
      children.add(new PlanStep(plan, child, this, outer));
    }
    children.forEach(this::addToScope);
    for (CatalystNode expression : expressions) {
      if (expression.is("SubqueryExpression")) {
        PlanStep body = new PlanStep(plan, expression.node("plan"), this, scope);
        subqueries.put(expression, body);
        if (expression.is("ScalarSubquery")) {
          scope.put(expression.id(), body.output.get(0));
        } else if (!expression.is("Exists")) {
          addToScope(body);
        }
      }
    }
    if (isScan()) {
      scans.add(this);
    }
    below().forEach(step -> scans.addAll(step.scans));
    traceColumns();
  }

  private void addToScope(PlanStep other) {
    other.output.forEach(column -> scope.put(column.attribute().id(), column));
  }

  private void traceColumns() {
    Map<String, Term> made = new HashMap<>();
    expressions.stream()
        .filter(one -> one.is("Alias"))
        .forEach(alias -> made.put(alias.id(), term(alias.child())));
    if (node.is("Generate")) {
      node.nodes("generatorOutput")
          .forEach(column -> made.put(column.id(), term(node.node("generator"))));
    }
    List<List<Term>> branches = branches();
    for (CatalystNode column : node.output()) {
      int position = output.size();
      List<Term> definitions =
          branches.isEmpty()
              ? Stream.ofNullable(made.get(column.id())).toList()
              : branches.stream().map(branch -> branch.get(position)).toList();
      ColumnOrigin passedOn =
          definitions.isEmpty() && !children.isEmpty() ? scope.get(column.id()) : null;
      output.add(passedOn != null ? passedOn : new ColumnOrigin(this, column, definitions));
    }
  }

  /** For a step that takes its columns by position, what each branch puts there. */
  private List<List<Term>> branches() {
    if (node.is("Expand")) {
      return node.nodes("projections").stream()
          .map(row -> row.nodes("toList").stream().map(this::term).toList())
          .toList();
    }
    return node.is("Union", "CTERelationRef", "UnionLoop")
        ? children.stream()
            .map(child -> child.output.stream().map(ColumnOrigin::term).toList())
            .toList()
        : List.of();
  }

  public AnalysedPlan plan() {
    return plan;
  }

  public CatalystNode node() {
    return node;
  }

  public @Nullable PlanStep parent() {
    return parent;
  }

  public List<PlanStep> children() {
    return children;
  }

  /** Each subquery's expression, and its body. */
  public Map<CatalystNode, PlanStep> subqueries() {
    return subqueries;
  }

  /** Its children and the bodies of its subqueries. */
  public List<PlanStep> below() {
    return Stream.concat(children.stream(), subqueries.values().stream()).toList();
  }

  /** Its own expressions, at any depth. */
  public List<CatalystNode> expressions() {
    return expressions;
  }

  /** Its calls of window functions. */
  public List<Term> windowCalls() {
    return expressions.stream().filter(one -> one.is("WindowExpression")).map(this::term).toList();
  }

  public List<ColumnOrigin> output() {
    return output;
  }

  /** Whether it stands for an input that is cut to a window. */
  public boolean isScan() {
    return input != null && input.time() != null;
  }

  /** The input that a scan reads. */
  public InputShape input() {
    return requireNonNull(input);
  }

  /** The scans among itself and all that it reads. */
  public List<PlanStep> scans() {
    return scans;
  }

  /** Whether it is the other step, or reads it. */
  public boolean contains(PlanStep other) {
    return Stream.iterate(other, Objects::nonNull, PlanStep::parent).anyMatch(this::equals);
  }

  public Term term(CatalystNode expression) {
    return new Term(expression, this);
  }

  public @Nullable ColumnOrigin column(String id) {
    return scope.get(id);
  }

  /** The terms of a filter's or a join's condition that are joined by AND. */
  public List<Term> conditions() {
    return node.is("Filter", "Join", "LateralJoin")
        ? node.nodes("condition").stream()
            .flatMap(condition -> term(condition).conjuncts().stream())
            .toList()
        : List.of();
  }

  public boolean isInnerJoin() {
    return node.is("Join") && node.node("joinType").is("InnerLike");
  }

  /** Whether a join gives rows for one side's rows that have no match. */
  public boolean keepsUnmatched(PlanStep side) {
    String type = node.node("joinType").kind();
    return type.equals("FullOuter") || type.startsWith(side == children.get(0) ? "Left" : "Right");
  }

  /** Conditions that each of its rows must pass to have any effect on the result. */
  public List<Term> conditionsOnRows() {
    List<Term> conditions = new ArrayList<>();
    for (PlanStep step = this;
        step.parent != null && step.parent.children.contains(step);
        step = step.parent) {
      PlanStep above = step.parent;
      if (above.node.is("Join") && !above.isInnerJoin()) {
        if (!above.keepsUnmatched(step)) {
          conditions.addAll(above.conditions());
          break;
        } else if (above.node.node("joinType").is("FullOuter")) {
          break;
        }
      } else if (above.isInnerJoin() || above.node.is("Filter")) {
        conditions.addAll(above.conditions());
      } else if (!above.takesRowsOneByOne() && !above.node.is("Union")) {
        break;
      }
    }
    return conditions;
  }

  /** Whether it has one input, of which no row can affect what becomes of another. */
  public boolean takesRowsOneByOne() {
    return ROW_BY_ROW.contains(node.kind()) && children.size() == 1;
  }
}
