package dev.backfill.query.proof;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.backfill.query.InputShape;
import dev.backfill.query.TimeShape;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.PlanStep;
import dev.backfill.query.catalyst.Term;
import dev.backfill.rows.SafeCast;
import dev.backfill.time.Grain;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Proves that cutting one input to a partition's window changes none of that partition's rows,
 * whatever the other inputs hold. Where that holds for every input, a query means one thing, and
 * one run of it over many partitions gives each its own rows.
 *
 * <p>Each row of each step is given a time, and the step's <i>keys</i> are the columns that tell
 * it. The proof shows, step by step, that the rows whose time lies in the partition are the same
 * with and without the cut, and that the partition column is a key. That is plain for a step that
 * reads nothing of the input, so there any column may serve as the time.
 */
final class CutProof {
  private final InputShape input;
  private final DayColumn day;

  private final Grain grain;
  private final Predicate<PlanStep> isCut;
  private final boolean assumes;
  private final Map<CatalystNode, TimeKey> assumed = new LinkedHashMap<>();
  private final List<Doubt> doubts = new ArrayList<>();
  private boolean keepsOtherRows;
  private int lastId;

  private CutProof(
      InputShape input,
      DayColumn day,
      Grain grain,
      Predicate<PlanStep> isSelfCut,
      boolean assumes) {
    this.input = input;
    this.day = day;

    this.grain = grain;
    this.isCut = scan -> scan.input().equals(input) && !isSelfCut.test(scan);
    this.assumes = assumes;
  }

  /**
   * @param isSelfCut the scans that the query itself keeps to their window
   * @param assumes whether a day from another column of a row is taken to agree with its time
   */
  static CutProof of(
      InputShape input, DayColumn day, Predicate<PlanStep> isSelfCut, boolean assumes) {
    Grain grain = day.output().grain();
    CutProof proof = new CutProof(input, day, grain, isSelfCut, assumes).prove();
    Grain resolution = input.windowedTime().resolution();
    // An input of months shows the whole month to each of its days.
    return proof.holds() || resolution.nestsIn(grain)
        ? proof
        : new CutProof(input, day, resolution, isSelfCut, assumes).prove();
  }

  boolean holds() {
    return doubts.isEmpty();
  }

  /** What stands in its way, innermost first. */
  List<Doubt> doubts() {
    return doubts;
  }

  /** Whether there can be rows in the result that no row of a windowed input gave. */
  boolean keepsOtherRows() {
    return keepsOtherRows;
  }

  private CutProof prove() {
    PlanStep root = day.plan().root();
    CatalystNode column = root.node().output().get(root.output().indexOf(day.term().column()));
    List<TimeKey> keys = keys(walk(root, List.of())).among(List.of(column));
    if (holds()
        && reads(root)
        && !(fixPartition(keys) && TimeKeys.readsBack(keys.get(0), day.output().format()))) {
      doubts.add(day.doubt());
    }
    return this;
  }

  /** The step's keys by column id. {@code above} holds for each of its rows that has any effect. */
  private Map<String, TimeKey> walk(PlanStep step, List<CatalystNode> above) {
    CatalystNode node = step.node();
    List<CatalystNode> conditions =
        new ArrayList<>(step.isInnerJoin() || node.is("Filter") ? above : List.of());
    step.conditions().forEach(condition -> conditions.add(condition.node()));
    Map<String, TimeKey> keys = new HashMap<>();
    if (step.children().isEmpty()) {
      keys.putAll(source(step));
    } else if (step.children().size() == 1) {
      List<CatalystNode> passedDown = node.is("Filter") ? conditions : List.of();
      keys.putAll(single(step, withSubqueries(step, walk(step.children().get(0), passedDown))));
    } else {
      keys.putAll(node.is("Join") ? join(step, conditions) : setOperation(step));
    }
    keys.keySet().retainAll(node.output().stream().map(CatalystNode::id).toList());
    return keys;
  }

  /** The keys of a step that makes rows: a scan, a table that is read whole, or a date spine. */
  private Map<String, TimeKey> source(PlanStep step) {
    Map<String, TimeKey> keys = new HashMap<>();
    Map<CatalystNode, TimeKey> others =
        assumes || !reads(step) ? day.assumedKeysOf(step) : Map.of();
    // Two columns may both be keys only if they are known to agree, and a run checks that.
    if (step.isScan()
        && (reads(step)
            || others.keySet().stream().limit(1).noneMatch(value -> value.is("Attribute")))) {
      TimeShape time = step.input().windowedTime();
      // The first day of a week is a day like any other.
      boolean asDays =
          grain == day.output().grain()
              && !time.resolution().nestsIn(grain)
              && time.resolution() != Grain.DAY;
      keys.putAll(
          TimeKeys.ofInput(
              step.node().output(),
              time,
              asDays && reads(step) ? Grain.DAY : time.resolution(),
              String.valueOf(++lastId)));
    }
    others.entrySet().stream()
        .limit(1)
        .forEach(
            other -> {
              if (other.getKey().is("Attribute")) {
                keys.put(other.getKey().id(), other.getValue());
              } else if (reads(step)) {
                assumed.put(other.getKey(), other.getValue());
              }
            });
    if (keys.isEmpty() || !reads(step) || !assumes) {
      return keys;
    }
    // The other side of a self-join has the same column.
    for (PlanStep other : day.plan().scansOf(input)) {
      List<String> ids = other.output().stream().map(column -> column.attribute().id()).toList();
      day.assumedKeysOf(other)
          .forEach(
              (value, key) -> {
                if (value.is("Attribute") && ids.contains(value.id())) {
                  keys.putIfAbsent(
                      step.output().get(ids.indexOf(value.id())).attribute().id(), key);
                }
              });
    }
    return keys;
  }

  /** The keys of a step with one child, from that child's keys. */
  private Map<String, TimeKey> single(PlanStep step, Map<String, TimeKey> below) {
    CatalystNode node = step.node();
    TimeKeys keys = keys(below);
    switch (node.kind()) {
      case "Project" -> {
        return named(node.nodes("projectList"), keys);
      }
      case "Aggregate" -> {
        List<CatalystNode> groups = node.nodes("groupingExpressions");
        require(step, fixPartition(keys.among(groups)), () -> Doubt.ofAggregate(step));
        return named(node.nodes("aggregateExpressions"), keys);
      }
      // Grouping sets repeat each row once a set, with NULL for the columns that it leaves out.
      case "Expand" -> {
        return stack(
            node,
            node.nodes("projections").stream()
                .map(row -> row.nodes("toList").stream().map(keys::of).toList())
                .toList());
      }
      case "CTERelationRef" -> {
        return stack(
            node, List.of(step.children().get(0).node().output().stream().map(keys::of).toList()));
      }
      case "Window" ->
          require(
              step,
              fixPartition(keys.among(node.nodes("partitionSpec"))),
              () -> Doubt.ofWindow(step));
      case "Distinct", "Deduplicate" ->
          require(
              step,
              fixPartition(keys.among(node.is("Distinct") ? node.output() : node.nodes("keys"))),
              () -> Doubt.ofDistinct(node));
      case "LocalLimit" -> {}
      case "GlobalLimit", "Offset" -> require(step, false, () -> Doubt.ofLimit(node));
      default -> {
        require(step, step.takesRowsOneByOne(), () -> unknown(node));
        Map<String, TimeKey> spine =
            node.is("Generate") && step.scans().isEmpty() ? source(step) : Map.of();
        return !spine.isEmpty() ? spine : step.takesRowsOneByOne() ? below : Map.of();
      }
    }
    return below;
  }

  /** A subquery on the input must look only at rows of the outer row's partition. */
  private Map<String, TimeKey> withSubqueries(PlanStep step, Map<String, TimeKey> own) {
    List<CatalystNode> subqueries =
        step.subqueries().keySet().stream().filter(one -> reads(bodyOf(step, one))).toList();
    if (subqueries.isEmpty()) {
      return own;
    }
    PlanStep outer = step.children().get(0);
    for (Map<String, TimeKey> keys : choices(outer, own, Map.of())) {
      if (subqueries.stream().allMatch(one -> isTied(step, one, keys(keys)))) {
        keepsOtherRows |= outer.scans().isEmpty();
        return keys;
      }
    }
    CatalystNode loose =
        subqueries.stream().filter(one -> !isTied(step, one, keys(own))).findFirst().orElseThrow();
    boolean isTotal = loose.is("ScalarSubquery") && loose.nodes("outerAttrs").isEmpty();
    doubts.add(
        new Doubt(
            isTotal ? Doubt.Kind.TOTAL : Doubt.Kind.MATCH,
            "the subquery",
            step.term(loose).line()));
    // Its sum is taken for each outer row anyway; anything else inside it is one more doubt.
    int inner = doubts.size();
    subqueries.forEach(one -> walk(bodyOf(step, one), List.of()));
    doubts.subList(inner, doubts.size()).removeIf(doubt -> doubt.kind() == Doubt.Kind.TOTAL);
    return own;
  }

  private boolean isTied(PlanStep step, CatalystNode subquery, TimeKeys outer) {
    PlanStep body = bodyOf(step, subquery);
    // Under NOT or OR, the NULLs of other partitions could turn a false into a NULL.
    List<CatalystNode> sought =
        step.conditions().stream()
            .map(Term::node)
            .filter(one -> one.is("InSubquery") && one.node("query").id().equals(subquery.id()))
            .flatMap(in -> in.nodes("values").stream())
            .toList();
    if (isCorrelated(body, outer)) {
      return true;
    }
    TimeKeys inner = sought.isEmpty() ? null : trial(body, List.of()).orElse(null);
    List<TimeKey> matched = new ArrayList<>();
    for (int i = 0; inner != null && i < sought.size(); i++) {
      Optional<TimeKey> listed = inner.of(body.node().output().get(i));
      outer.of(sought.get(i)).flatMap(key -> listed.flatMap(key::or)).ifPresent(matched::add);
    }
    return fixPartition(matched);
  }

  /** Whether every row of the input passes a filter that equates its time with the outer row's. */
  private boolean isCorrelated(PlanStep step, TimeKeys outer) {
    if (!reads(step)) {
      return true;
    } else if (step.isScan() || step.subqueries().values().stream().anyMatch(this::reads)) {
      return false;
    }
    List<CatalystNode> conditions = step.conditions().stream().map(Term::node).toList();
    return (step.node().is("Filter")
            && trial(step.children().get(0), conditions)
                .filter(inner -> fixPartition(TimeKeys.equated(conditions, outer, inner)))
                .isPresent())
        || step.children().stream().allMatch(child -> isCorrelated(child, outer));
  }

  /** A step's keys if the proof holds up to there. It leaves no doubt behind. */
  private Optional<TimeKeys> trial(PlanStep step, List<CatalystNode> above) {
    int before = doubts.size();
    TimeKeys keys = keys(walk(step, above));
    boolean holds = doubts.size() == before;
    doubts.subList(before, doubts.size()).clear();
    return Optional.of(keys).filter(found -> holds);
  }

  private Map<String, TimeKey> join(PlanStep step, List<CatalystNode> conditions) {
    PlanStep left = step.children().get(0);
    PlanStep right = step.children().get(1);
    List<CatalystNode> below = step.isInnerJoin() ? conditions : List.of();
    Map<String, TimeKey> leftKeys = walk(left, below);
    Map<String, TimeKey> rightKeys = walk(right, below);
    require(
        step,
        step.subqueries().values().stream().noneMatch(this::reads),
        () -> Doubt.ofMatch(step));

    // The side that gives the day, or else the one that is cut, must be able to do without the
    // other.
    PlanStep main =
        reads(left) != reads(right)
            ? reads(left) ? left : right
            : step.isInnerJoin()
                ? day.drawsOn(right) && !day.drawsOn(left) ? right : left
                : step.keepsUnmatched(left) ? left : right;
    PlanStep other = main == left ? right : left;
    boolean looksUp =
        !reads(other)
            && !step.keepsUnmatched(other)
            && !(reads(main) && day.drawsOn(other) && !day.drawsOn(main));
    // The dates of a dimension are tried only where it cannot simply be looked up.
    for (Map<String, TimeKey> one :
        looksUp && other.scans().isEmpty()
            ? List.<Map<String, TimeKey>>of()
            : choices(left, leftKeys, equalTo(conditions, keys(rightKeys)))) {
      for (Map<String, TimeKey> two :
          choices(right, rightKeys, equalTo(conditions, keys(leftKeys)))) {
        if (fixPartition(TimeKeys.equated(conditions, keys(one), keys(two)))) {
          keepsOtherRows |= reads(step) && step.keepsUnmatched(other) && other.scans().isEmpty();
          return joined(step, one, two);
        }
      }
    }
    if (looksUp) {
      return main == left ? leftKeys : rightKeys;
    }
    require(step, false, () -> Doubt.ofMatch(step));
    // With the keys of both sides, what follows is judged on its own.
    return reads(step) ? joined(step, leftKeys, rightKeys) : Map.of();
  }

  private Map<String, TimeKey> joined(
      PlanStep join, Map<String, TimeKey> left, Map<String, TimeKey> right) {
    int id = ++lastId;
    Map<String, TimeKey> keys = new HashMap<>();
    boolean leftMayLack = join.keepsUnmatched(join.children().get(1));
    boolean rightMayLack = join.keepsUnmatched(join.children().get(0));
    right.forEach((column, key) -> keys.put(column, rightMayLack ? key.nullWithout(-id) : key));
    left.forEach((column, key) -> keys.put(column, leftMayLack ? key.nullWithout(id) : key));
    return keys;
  }

  /** The plain columns that a condition equates with a key, each with that key. */
  private static Map<String, TimeKey> equalTo(List<CatalystNode> conditions, TimeKeys keys) {
    Map<String, TimeKey> equal = new HashMap<>();
    for (CatalystNode condition : conditions.stream().filter(one -> one.is("EqualTo")).toList()) {
      List<CatalystNode> sides = condition.children();
      IntStream.range(0, 2)
          .filter(i -> sides.get(i).is("Attribute"))
          .forEach(
              i -> keys.of(sides.get(1 - i)).ifPresent(key -> equal.put(sides.get(i).id(), key)));
    }
    return equal;
  }

  /** A step's own keys and, if it reads nothing of the input, each of its dates alone. */
  private List<Map<String, TimeKey>> choices(
      PlanStep step, Map<String, TimeKey> own, Map<String, TimeKey> equal) {
    List<Map<String, TimeKey>> choices = new ArrayList<>(List.of(own));
    for (CatalystNode column : reads(step) ? List.<CatalystNode>of() : step.node().output()) {
      (SafeCast.isTemporal(column.type())
              ? TimeKey.ofType(column.type(), null)
              : Optional.ofNullable(equal.get(column.id())))
          .ifPresent(key -> choices.add(Map.of(column.id(), key)));
    }
    return choices;
  }

  private Map<String, TimeKey> setOperation(PlanStep step) {
    CatalystNode node = step.node();
    Map<PlanStep, List<Optional<TimeKey>>> branches = new LinkedHashMap<>();
    for (PlanStep child : step.children()) {
      TimeKeys below = keys(walk(child, List.of()));
      branches.put(child, child.node().output().stream().map(below::of).toList());
    }
    if (!node.is("Union") && !node.is("SetOperation")) {
      require(step, false, () -> unknown(node));
      return Map.of();
    }
    keepsOtherRows |=
        reads(step) && step.children().stream().anyMatch(child -> child.scans().isEmpty());
    Map<String, TimeKey> keys = stack(node, List.copyOf(branches.values()));
    if (!fixPartition(keys.values()) && reads(step)) {
      // Whatever the other branches put in the place of one key is their rows' time.
      branches.keySet().removeIf(child -> !reads(child));
      Map<String, TimeKey> ofCut = stack(node, List.copyOf(branches.values()));
      keys =
          node.output().stream()
              .map(CatalystNode::id)
              .filter(id -> ofCut.containsKey(id) && fixPartition(List.of(ofCut.get(id))))
              .limit(1)
              .collect(toMap(id -> id, id -> requireNonNull(ofCut.get(id))));
    }
    // A UNION ALL compares no rows, so what follows it is to blame.
    require(step, node.is("Union") || fixPartition(keys.values()), () -> Doubt.ofMatch(step));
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

  private static Map<String, TimeKey> named(List<CatalystNode> expressions, TimeKeys keys) {
    Map<String, TimeKey> named = new HashMap<>();
    expressions.forEach(
        expression -> keys.of(expression).ifPresent(key -> named.put(expression.id(), key)));
    return named;
  }

  private void require(PlanStep step, boolean holds, Supplier<Doubt> doubt) {
    if (!holds && reads(step)) {
      doubts.add(doubt.get());
    }
  }

  private static Doubt unknown(CatalystNode node) {
    return new Doubt(
        Doubt.Kind.OTHER,
        node.is("UnionLoop") ? "the recursive CTE" : "the step " + node.kind(),
        node.line());
  }

  private static PlanStep bodyOf(PlanStep step, CatalystNode subquery) {
    return requireNonNull(step.subqueries().get(subquery));
  }

  /** Whether the step reads any rows that the cut could take away. */
  private boolean reads(PlanStep step) {
    return step.scans().stream().anyMatch(isCut);
  }

  private TimeKeys keys(Map<String, TimeKey> byColumn) {
    return new TimeKeys(day.output().zone(), byColumn, assumed);
  }

  /** Whether rows that agree on these keys lie in the same partition. */
  private boolean fixPartition(Collection<TimeKey> keys) {
    return TimeKey.determine(keys, grain);
  }
}
