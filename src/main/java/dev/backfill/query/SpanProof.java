package dev.backfill.query;

import static dev.backfill.query.Obstacle.require;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Proves that no partition's rows can affect another's, so that one query over many partitions
 * gives each its own answer.
 *
 * <p>A node is <i>whole</i> if no windowed input lies below it. Any other must be <i>sliced</i>:
 * its rows over a span are the rows of each partition alone, put together. The walk returns a
 * sliced node's keys, by column id, and stops at the first node that it cannot show to be sliced.
 */
final class SpanProof {
  /** Nodes that treat each row on its own and leave its columns as they are. */
  private static final Set<String> ROW_BY_ROW =
      Set.of(
          "Filter",
          "Sort",
          "Generate",
          "LateralJoin",
          "SubqueryAlias",
          "View",
          "ResolvedHint",
          "Repartition",
          "RepartitionByExpression",
          "RebalancePartitions");

  private final AnalysedPlan plan;
  private final OutputShape output;
  private int lastId;

  private SpanProof(AnalysedPlan plan, OutputShape output) {
    this.plan = plan;
    this.output = output;
  }

  /** What stands in the proof's way; empty if it holds. */
  static Optional<String> obstacle(AnalysedPlan plan, OutputShape output) {
    try {
      new SpanProof(plan, output).prove();
      return Optional.empty();
    } catch (Obstacle obstacle) {
      return Optional.of(obstacle.phrase());
    }
  }

  private void prove() {
    require(!isWhole(plan.root()), "no input with a time column");
    List<CatalystNode> column =
        plan.root().output().stream()
            .filter(named -> named.text("name").equalsIgnoreCase(output.partitionColumn()))
            .toList();
    List<TimeKey> keys = keys(slice(plan.root(), List.of())).among(column);
    require(
        tell(keys) && TimeKeys.readsBack(keys.get(0), output.format()),
        "a partition column that is not the time column or a truncation of it");
  }

  private Map<String, TimeKey> slice(CatalystNode node, List<CatalystNode> above) {
    Optional<InputShape> input = plan.windowedAt(node);
    if (input.isPresent()) {
      return input(node, input.get());
    }
    for (CatalystNode expression : node.expressions()) {
      if (expression.is("PlanExpression") && !isWhole(expression)) {
        throw new Obstacle(
            "a subquery that reads " + plan.windowedIn(expression).iterator().next().name());
      }
    }
    Map<String, TimeKey> keys =
        new HashMap<>(
            switch (node.kind()) {
              case "WithCTE" -> slice(node.node("plan"), List.of());
              case "CTERelationRef" -> stack(node, List.of(columnsOf(plan.definitionOf(node))));
              case "Project" -> named(node.nodes("projectList"), below(node));
              case "Aggregate" -> aggregate(node);
              case "Expand" -> expand(node);
              case "Window" -> window(node);
              case "Distinct" -> distinct(node);
              case "Join" -> join(node, above);
              case "Union" -> setOperation(node, "a UNION");
              case "Intersect" -> setOperation(node, "an INTERSECT");
              case "Except" -> setOperation(node, "an EXCEPT");
              case "GlobalLimit", "LocalLimit" -> throw new Obstacle("a LIMIT");
              case "Offset" -> throw new Obstacle("an OFFSET");
              case "UnionLoop" -> throw new Obstacle("a recursive CTE");
              default -> {
                require(
                    ROW_BY_ROW.contains(node.kind()),
                    "a step that the proof does not know (" + node.kind() + ")");
                yield slice(node.children().get(0), AnalysedPlan.conditionsBelow(node, above));
              }
            });
    keys.keySet().retainAll(node.output().stream().map(CatalystNode::id).toList());
    return keys;
  }

  private Map<String, TimeKey> input(CatalystNode node, InputShape input) {
    TimeShape time = input.windowedTime();
    require(
        time.resolution().nestsIn(output.grain()),
        "the %ss of %s, which do not fit into %ss"
            .formatted(time.resolution().label(), input.name(), output.grain().label()));
    require(!time.widened(), "the widened window of " + input.name());
    return TimeKeys.ofInput(node.output(), time, String.valueOf(++lastId));
  }

  private Map<String, TimeKey> aggregate(CatalystNode node) {
    TimeKeys keys = below(node);
    List<CatalystNode> groups = node.nodes("groupingExpressions");
    require(
        tell(keys.among(groups)),
        groups.isEmpty()
            ? "an aggregate without GROUP BY"
            : node.node("child").is("Expand")
                ? "a grouping set without the time column"
                : "a GROUP BY without the time column");
    return named(node.nodes("aggregateExpressions"), keys);
  }

  /**
   * Grouping sets repeat each row once a set, with NULL for the columns that the set leaves out.
   */
  private Map<String, TimeKey> expand(CatalystNode node) {
    TimeKeys keys = below(node);
    return stack(
        node,
        node.nodes("projections").stream()
            .map(projection -> projection.nodes("toList").stream().map(keys::of).toList())
            .toList());
  }

  private Map<String, TimeKey> window(CatalystNode node) {
    Map<String, TimeKey> keys = slice(node.node("child"), List.of());
    require(
        tell(keys(keys).among(node.nodes("partitionSpec"))),
        "a window function without the time column in PARTITION BY");
    return keys;
  }

  private Map<String, TimeKey> distinct(CatalystNode node) {
    Map<String, TimeKey> keys = slice(node.node("child"), List.of());
    require(tell(keys.values()), "a DISTINCT without the time column");
    return keys;
  }

  private Map<String, TimeKey> join(CatalystNode node, List<CatalystNode> above) {
    CatalystNode left = node.node("left");
    CatalystNode right = node.node("right");
    String type = node.node("joinType").kind();
    List<CatalystNode> below = AnalysedPlan.conditionsBelow(node, above);
    if (isWhole(left) || isWhole(right)) {
      Set<String> keepingOnlySliced =
          isWhole(right) ? Set.of("LeftOuter", "LeftSemi", "LeftAnti") : Set.of("RightOuter");
      require(
          AnalysedPlan.isInner(node) || keepingOnlySliced.contains(type),
          "a join that keeps the rows of an input without a time column");
      return slice(isWhole(right) ? left : right, below);
    }
    Map<String, TimeKey> leftKeys = slice(left, below);
    Map<String, TimeKey> rightKeys = slice(right, below);
    require(
        tell(
            TimeKeys.equated(
                AnalysedPlan.conditionsOf(node, above), keys(leftKeys), keys(rightKeys))),
        "a join without equal time columns");
    int id = ++lastId;
    Map<String, TimeKey> keys = new HashMap<>();
    leftKeys.forEach(
        (column, key) ->
            keys.put(
                column,
                type.equals("RightOuter") || type.equals("FullOuter") ? key.nullWithout(id) : key));
    rightKeys.forEach(
        (column, key) ->
            keys.putIfAbsent(
                column,
                AnalysedPlan.isInner(node) || type.equals("RightOuter")
                    ? key
                    : key.nullWithout(-id)));
    return keys;
  }

  private Map<String, TimeKey> setOperation(CatalystNode node, String name) {
    require(
        node.children().stream().noneMatch(this::isWhole),
        name + " with a branch that has no time column");
    Map<String, TimeKey> keys = stack(node, node.children().stream().map(this::columnsOf).toList());
    require(
        tell(keys.values()),
        name + " without the time column in the same position of every branch");
    return keys;
  }

  /** The keys of a node whose rows come from any of these branches, column by column. */
  private static Map<String, TimeKey> stack(
      CatalystNode node, List<List<Optional<TimeKey>>> branches) {
    Map<String, TimeKey> keys = new HashMap<>();
    Set<String> others = new HashSet<>();
    List<CatalystNode> columns = node.output();
    for (int i = 0; i < columns.size(); i++) {
      Optional<TimeKey> key = branches.get(0).get(i);
      for (List<Optional<TimeKey>> branch : branches.subList(1, branches.size())) {
        Optional<TimeKey> next = branch.get(i);
        key =
            key.flatMap(sofar -> next.flatMap(sofar::or))
                .filter(merged -> merged.nullWith().isEmpty());
      }
      // A column selected twice in the first branch has one id, whatever the other branches put
      // there.
      String id = columns.get(i).id();
      key.ifPresent(found -> keys.putIfAbsent(id, found));
      if (key.isEmpty() || !key.get().equals(keys.get(id))) {
        others.add(id);
      }
    }
    keys.keySet().removeAll(others);
    return keys;
  }

  private List<Optional<TimeKey>> columnsOf(CatalystNode node) {
    return node.output().stream().map(keys(slice(node, List.of()))::of).toList();
  }

  private static Map<String, TimeKey> named(List<CatalystNode> expressions, TimeKeys keys) {
    Map<String, TimeKey> named = new HashMap<>();
    expressions.forEach(
        expression -> keys.of(expression).ifPresent(key -> named.put(expression.id(), key)));
    return named;
  }

  private TimeKeys below(CatalystNode node) {
    return keys(slice(node.node("child"), List.of()));
  }

  private TimeKeys keys(Map<String, TimeKey> byColumn) {
    return new TimeKeys(output.zone(), byColumn);
  }

  private boolean isWhole(CatalystNode node) {
    return plan.windowedIn(node).isEmpty();
  }

  private boolean tell(Collection<TimeKey> keys) {
    return TimeKey.tell(keys, output.grain());
  }
}
