package dev.backfill.query;

import dev.backfill.query.Demand.Kind;
import dev.backfill.query.Demand.Verdict;
import dev.backfill.query.Formula.Probe;
import dev.backfill.time.Partition;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Refuses a query that provably asks for rows outside an input's window, and warns of one that may.
 *
 * <p>The query is analysed for made-up partitions, centuries from any date that it names itself.
 */
final class WindowReach {
  /** The first hour of a week, month and leap year, and the last hour of all three. */
  private static final List<LocalDateTime> EXTREMES =
      List.of(LocalDateTime.of(2424, 1, 1, 0, 0), LocalDateTime.of(2428, 12, 31, 23, 0));

  /** Months differ in length, so a reach that may be counted in them is tried from each. */
  private static final List<LocalDateTime> OTHER_MONTHS =
      IntStream.range(1, 12).mapToObj(EXTREMES.get(0)::plusMonths).toList();

  private static final Duration SHORTEST_MONTH = Duration.ofDays(28);

  private final AnalysedPlan plan;
  private final Function<Partition, Optional<AnalysedPlan>> planFor;
  private final OutputShape output;
  private final Set<String> fixedLiterals;
  private final TimeFlow flow;

  /**
   * @param plan the query's plan for the given partition, which is none of the made-up ones
   * @param planFor its plan for another partition, if it has one
   */
  WindowReach(
      AnalysedPlan plan,
      Partition partition,
      Function<Partition, Optional<AnalysedPlan>> planFor,
      OutputShape output) {
    this.plan = plan;
    this.planFor = planFor;
    this.output = output;
    this.fixedLiterals =
        plan.root().tree().stream()
            .filter(node -> node.is("Literal"))
            .map(CatalystNode::toString)
            .collect(Collectors.toSet());
    this.flow = new TimeFlow(plan, output, new Probe(partition, fixedLiterals));
  }

  /** Whether rows of other partitions are to be expected, and lose nothing when dropped. */
  boolean dropsStrayRows() {
    Set<InputShape> windowed = plan.windowedIn(plan.root());
    return windowed.isEmpty()
        || (windowed.stream().anyMatch(input -> input.windowedTime().widened())
            && !new Demands(flow, output).strayRowsAreLost());
  }

  /**
   * Throws the refusal, or gives the warnings.
   *
   * @param partitionsAreApart it is proved that rows of other partitions could change nothing
   */
  List<String> require(boolean partitionsAreApart, Refusals refusals, Warnings warnings) {
    if (flow.selections().isEmpty()
        && flow.windowCalls().isEmpty()
        && flow.partitionColumn().times().isEmpty()) {
      return List.of();
    }
    List<Demand> demands = new ArrayList<>(demandsAt(EXTREMES));
    if (demands.stream().anyMatch(demand -> demand.reachesBeyond(SHORTEST_MONTH))) {
      demands.addAll(demandsAt(OTHER_MONTHS));
    }
    if (partitionsAreApart) {
      demands.removeIf(
          demand ->
              demand.kind() != Kind.FILTER || demand.asked().overlaps(demand.partition().window()));
    }
    for (Demand demand : demands) {
      if (demand.verdict() == Verdict.UNMET) {
        throw refusals.outsideWindow(
            demand,
            ReadsLine.meeting(
                demands.stream()
                    .filter(other -> other.input().equals(demand.input()) && other.isFirm())
                    .toList()));
      }
    }
    return demands.stream()
        .filter(demand -> demand.verdict() == Verdict.DOUBTFUL)
        .map(warnings::mayNeedOtherRows)
        .distinct()
        .toList();
  }

  private List<Demand> demandsAt(List<LocalDateTime> times) {
    return times.stream()
        .map(
            time ->
                Partition.containing(
                    time.atZone(output.zone()).toInstant(), output.grain(), output.zone()))
        .distinct()
        .flatMap(
            partition ->
                planFor.apply(partition).stream()
                    .map(found -> new TimeFlow(found, output, new Probe(partition, fixedLiterals))))
        .flatMap(probed -> new Demands(probed, output).all().stream())
        .toList();
  }
}
