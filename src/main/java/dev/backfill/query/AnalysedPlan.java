package dev.backfill.query;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A query's analysed plan over the probes, with the look-ups that its readers share. */
final class AnalysedPlan {
  private final CatalystNode root;
  private final EmptyInputs probes;
  private final Map<String, CatalystNode> ctes = new HashMap<>();
  private final Map<String, Set<InputShape>> inputsOfCtes = new HashMap<>();

  AnalysedPlan(CatalystNode root, EmptyInputs probes) {
    this.root = root;
    this.probes = probes;
    root.tree().stream()
        .filter(node -> node.is("CTERelationDef"))
        .forEach(cte -> ctes.put(cte.text("id"), cte.node("child")));
  }

  CatalystNode root() {
    return root;
  }

  /** The input that this node stands for, if it is one and is cut to a window. */
  Optional<InputShape> windowedAt(CatalystNode node) {
    return Optional.ofNullable(probes.at(node)).filter(input -> input.time() != null);
  }

  /** The body of the CTE that this node refers to. */
  CatalystNode definitionOf(CatalystNode reference) {
    return requireNonNull(ctes.get(reference.text("cteId")), "a CTE without a definition");
  }

  /** The windowed inputs that a node reads, also through subqueries and CTEs. */
  Set<InputShape> windowedIn(CatalystNode node) {
    Set<InputShape> inputs = new LinkedHashSet<>();
    for (CatalystNode part : node.tree(inner -> !inner.is("CTERelationDef"))) {
      windowedAt(part).ifPresent(inputs::add);
      if (part.is("CTERelationRef")) {
        String id = part.text("cteId");
        // The empty entry ends the descent into a CTE that refers to itself.
        if (inputsOfCtes.putIfAbsent(id, Set.of()) == null) {
          inputsOfCtes.put(id, windowedIn(definitionOf(part)));
        }
        inputs.addAll(requireNonNull(inputsOfCtes.get(id)));
      }
    }
    return inputs;
  }

  /**
   * A join's own conditions and, for an inner join, those of the filters and inner joins right
   * above it.
   */
  static List<CatalystNode> conditionsOf(CatalystNode join, List<CatalystNode> above) {
    List<CatalystNode> conditions = new ArrayList<>(isInner(join) ? above : List.of());
    join.nodes("condition").forEach(condition -> conditions.addAll(condition.conjuncts()));
    return conditions;
  }

  /** The conditions that hold for every row of this node's children that reaches the result. */
  static List<CatalystNode> conditionsBelow(CatalystNode node, List<CatalystNode> above) {
    if (node.is("Filter")) {
      return Stream.concat(above.stream(), node.node("condition").conjuncts().stream()).toList();
    }
    return node.is("Join") && isInner(node) ? conditionsOf(node, above) : List.of();
  }

  static boolean isInner(CatalystNode join) {
    return join.node("joinType").is("InnerLike");
  }
}
