package dev.backfill.query;

import static java.util.Objects.requireNonNull;

import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A query's analysed plan over empty inputs, for one partition. */
final class AnalysedPlan {
  /** CTEs that each read the last one twice double the steps each time. */
  private static final int MOST_STEPS = 50_000;

  private final EmptyInputs probes;
  private final Partition partition;
  private final Predicate<CatalystNode> isParameter;
  private final Map<String, CatalystNode> ctes = new HashMap<>();
  private final List<PlanStep> steps = new ArrayList<>();
  private final PlanStep root;

  /** {@code isParameter} tells the literals that came from the partition. */
  AnalysedPlan(
      CatalystNode plan,
      EmptyInputs probes,
      Partition partition,
      Predicate<CatalystNode> isParameter) {
    this.probes = probes;
    this.partition = partition;
    this.isParameter = isParameter;
    plan.tree().stream()
        .filter(node -> node.is("CTERelationDef"))
        .forEach(cte -> ctes.put(cte.text("id"), cte.node("child")));
    this.root = new PlanStep(this, plan, null, Map.of());
  }

  PlanStep root() {
    return root;
  }

  /** Parents first. */
  List<PlanStep> steps() {
    return steps;
  }

  Partition partition() {
    return partition;
  }

  boolean isParameter(CatalystNode literal) {
    return isParameter.test(literal);
  }

  /** The result's column of that name. */
  ColumnOrigin column(String name) {
    List<CatalystNode> columns = root.node().output();
    return IntStream.range(0, columns.size())
        .filter(i -> columns.get(i).text("name").equalsIgnoreCase(name))
        .mapToObj(root.output()::get)
        .findFirst()
        .orElseThrow();
  }

  @Nullable InputShape inputAt(CatalystNode node) {
    return probes.at(node);
  }

  /** With a CTE's body below each of its mentions, and not where it is defined. */
  List<CatalystNode> childrenOf(CatalystNode node) {
    if (node.is("CTERelationRef")) {
      return List.of(requireNonNull(ctes.get(node.text("cteId")), "a CTE without a definition"));
    }
    return node.is("WithCTE") ? List.of(node.node("plan")) : node.children();
  }

  void add(PlanStep step) {
    Obstacle.require(steps.size() < MOST_STEPS, "a plan of more than 50,000 steps");
    steps.add(step);
  }
}
