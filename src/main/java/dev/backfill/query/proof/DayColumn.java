package dev.backfill.query.proof;

import dev.backfill.query.InputShape;
import dev.backfill.query.OutputShape;
import dev.backfill.query.RowDay;
import dev.backfill.query.catalyst.AnalysedPlan;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.ColumnOrigin;
import dev.backfill.query.catalyst.PlanStep;
import dev.backfill.query.catalyst.Term;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Where a query's partition column comes from. */
final class DayColumn {
  private final AnalysedPlan plan;
  private final OutputShape output;
  private final Term day;

  /** The values of which it is a cast, a truncation or a pick such as {@code min()}. */
  private final List<Term> seeds = new ArrayList<>();

  DayColumn(AnalysedPlan plan, OutputShape output) {
    this.plan = plan;
    this.output = output;
    this.day = plan.column(output.partitionColumn()).term();
    trace(day, new HashSet<>());
  }

  /** Points at the expression that defines it. */
  Doubt doubt() {
    Term definition = day;
    for (ColumnOrigin column = day.column();
        column != null && !column.definitions().isEmpty();
        column = definition.column()) {
      definition = column.definitions().get(0);
    }
    return new Doubt(
        day.uses().picked() ? Doubt.Kind.PICK : Doubt.Kind.DAY,
        "the partition column",
        definition.line());
  }

  AnalysedPlan plan() {
    return plan;
  }

  OutputShape output() {
    return output;
  }

  Term term() {
    return day;
  }

  /** Whether it is made from the partition's parameters alone. */
  boolean comesFromPartition() {
    return day.uses().partition() && day.uses().columns().stream().allMatch(ColumnOrigin::isSeries);
  }

  /** Whether it takes anything from that step's rows. */
  boolean drawsOn(PlanStep step) {
    return day.uses().columns().stream().anyMatch(column -> step.contains(column.step()));
  }

  /** Whether it is that scan's time, at most cast, truncated or picked from several rows. */
  boolean isTimeOf(PlanStep scan) {
    return seeds.stream()
        .filter(seed -> drawsOn(seed, scan))
        .allMatch(seed -> seed.column() != null && seed.column().isTime());
  }

  /**
   * Its seeds that come from one row of this step alone and are not that row's time, each with what
   * it would tell if it agreed with that time.
   */
  Map<CatalystNode, TimeKey> assumedKeysOf(PlanStep source) {
    Map<CatalystNode, TimeKey> keys = new LinkedHashMap<>();
    for (Term seed : seeds) {
      ColumnOrigin column = seed.column();
      if (drawsOn(seed, source)
          && (column == null || !column.isTime())
          && Formula.overColumnsOf(source, seed).isPresent()) {
        boolean isDay = seed.node().type().equals(day.node().type());
        TimeKey.ofType(seed.node().type(), isDay ? output.format() : null)
            .ifPresent(key -> keys.put(seed.node(), key));
      }
    }
    return keys;
  }

  /**
   * Whether a row whose partition column disagrees with its time would reach the result, where a
   * run stops at it.
   */
  boolean showsStrayRows() {
    List<PlanStep> scans = plan.root().scans();
    if (scans.size() != 1) {
      return false;
    }
    boolean combined = false;
    for (PlanStep step = scans.get(0).parent(); step != null; step = step.parent()) {
      boolean combines = Set.of("Aggregate", "Window", "Distinct").contains(step.node().kind());
      boolean dropsRows = !step.conditions().isEmpty() || step.node().is("Join", "Generate");
      if (dropsRows
          ? combined
              || step.conditions().stream()
                  .flatMap(one -> one.comparisons().stream())
                  .anyMatch(one -> one.operands().partition())
          : !combines && !step.takesRowsOneByOne() && !step.node().is("Expand")) {
        return false;
      }
      combined |= combines;
    }
    return true;
  }

  /** The day of each row of an input that the query takes; empty if that takes other rows too. */
  Optional<List<RowDay>> ofRowsIn(InputShape input) {
    List<PlanStep> scans = plan.scansOf(input);
    List<RowDay> days = new ArrayList<>();
    for (PlanStep scan : scans.stream().filter(scan -> !assumedKeysOf(scan).isEmpty()).toList()) {
      CatalystNode value = Formula.overColumnsOf(scan, day).orElse(null);
      if (value == null) {
        return Optional.empty();
      }
      // Another scan of the input may take rows that this one's conditions leave out.
      List<Term> conditions = scans.size() == 1 ? scan.conditionsOnRows() : List.of();
      days.add(
          new RowDay(
              input.name(),
              conditions.stream()
                  .flatMap(one -> Formula.overColumnsOf(scan, one).stream())
                  .toList(),
              value));
    }
    return Optional.of(days);
  }

  private static boolean drawsOn(Term value, PlanStep source) {
    return value.uses().columns().stream().anyMatch(column -> column.step() == source);
  }

  private void trace(Term value, Set<ColumnOrigin> seen) {
    ColumnOrigin column = value.column();
    CatalystNode node = value.node().replaced();
    if (column != null && !column.definitions().isEmpty() && !column.isSeries()) {
      if (seen.add(column)) {
        column.definitions().forEach(definition -> trace(definition, seen));
      }
    } else if (Term.picksOneValue(node)) {
      trace(value.with(node.node("aggregateFunction").children().get(0)), seen);
    } else if (node.is("Coalesce")
        && value.uses().columns().stream().allMatch(ColumnOrigin::isTime)) {
      value.with(node).children().forEach(child -> trace(child, seen));
    } else {
      TimeKeys.truncated(node)
          .ifPresentOrElse(operand -> trace(value.with(operand), seen), () -> seeds.add(value));
    }
  }
}
