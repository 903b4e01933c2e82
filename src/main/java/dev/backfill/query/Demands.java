package dev.backfill.query;

import dev.backfill.query.Demand.Kind;
import dev.backfill.query.Formula.Probe;
import dev.backfill.query.Formula.Role;
import dev.backfill.query.TimeFlow.Selection;
import dev.backfill.query.TimeFlow.WindowCall;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** Works out which times a query asks of its inputs, in the partition that it was analysed for. */
final class Demands {
  private final TimeFlow flow;
  private final OutputShape output;
  private final Probe probe;
  private final Partition partition;
  private final TimeSearch search;
  private final Map<Scan, Optional<Window>> filed = new HashMap<>();

  Demands(TimeFlow flow, OutputShape output) {
    this.flow = flow;
    this.output = output;
    this.probe = flow.probe();
    this.partition = probe.partition();
    this.search = new TimeSearch(partition);
  }

  List<Demand> all() {
    List<Demand> demands = new ArrayList<>();
    flow.selections().forEach(selection -> addSelection(selection, demands));
    flow.windowCalls().forEach(call -> addWindowCall(call, demands));
    Term column = flow.partitionColumn();
    for (Scan scan : column.times()) {
      addIfEarliestOfKey(scan, 0, demands);
      // Where the window is not widened, a row of another partition stops the run by itself.
      if (scan.isWidened()) {
        timesFiledHere(scan)
            .flatMap(asked -> demand(scan, asked, Kind.OFFSET, "its partition column", 0))
            .ifPresent(demands::add);
      }
    }
    if (column.columns().stream()
        .flatMap(origin -> origin.sources().stream())
        .anyMatch(Scan::isWidened)) {
      for (ColumnOrigin origin : column.columns()) {
        origin.soleSources().stream()
            .filter(scan -> !scan.isWidened() && timesOf(scan, origin).isEmpty())
            .flatMap(
                scan ->
                    demand(
                        scan,
                        Window.ALL,
                        Kind.POSSIBLE,
                        "a partition column that is not the input's time",
                        0)
                        .stream())
            .forEach(demands::add);
      }
    }
    return demands;
  }

  /**
   * Whether a row of another partition may be one that this partition alone sees, so that dropping
   * it would lose it: its day comes from an input that is not widened.
   */
  boolean strayRowsAreLost() {
    return flow.partitionColumn().columns().stream()
        .anyMatch(
            column ->
                (!column.sources().isEmpty()
                        && column.sources().stream().noneMatch(Scan::isWidened))
                    || column.soleSources().stream()
                        .anyMatch(scan -> !scan.isWidened() && leavesItsPartition(scan, column)));
  }

  /** A stored column may well agree with the input's time, so that case is only warned of. */
  private boolean leavesItsPartition(Scan source, ColumnOrigin column) {
    List<Scan> times = timesOf(source, column);
    return !times.isEmpty() && times.stream().noneMatch(this::givesThePartition);
  }

  private static List<Scan> timesOf(Scan source, ColumnOrigin column) {
    return column.times().stream().filter(scan -> source.reads(scan.input())).toList();
  }

  private void addSelection(Selection selection, List<Demand> demands) {
    List<Term> conditions = selection.conditions();
    // What a branch's other conditions ask for is judged where they filter.
    List<Term> judged =
        selection.branch() ? List.of(conditions.get(conditions.size() - 1)) : conditions;
    Set<Set<Scan>> pairs = new HashSet<>();
    Set<Scan> confined = new HashSet<>();
    for (Term condition : judged) {
      List<Scan> scans = List.copyOf(condition.times());
      for (int i = 0; i < scans.size(); i++) {
        for (Scan second : scans.subList(i + 1, scans.size())) {
          if (compares(condition, scans.get(i), second)
              && pairs.add(Set.of(scans.get(i), second))) {
            addMatch(conditions, scans.get(i), second, confined, demands);
          }
        }
      }
    }
    for (Scan scan : judged.stream().flatMap(term -> term.times().stream()).distinct().toList()) {
      Optional<TimeCondition> own = about(scan, judged).filter(TimeCondition::usesPartition);
      own.ifPresent(condition -> addIfEarliestOfKey(scan, condition.line(), demands));
      if (own.isPresent() && !confined.contains(scan)) {
        Kind kind = selection.branch() ? Kind.BRANCH : Kind.FILTER;
        timesPassing(conditions, scan)
            .flatMap(asked -> demand(scan, asked, kind, "a condition", own.get().line()))
            .ifPresent(demands::add);
      }
    }
  }

  /**
   * Two rows whose times are compared. One of them lies in the partition and seeks the other; where
   * the query does not say which, it is enough that either way works.
   *
   * @param confined receives a scan if the other is in the partition and finds all its matches
   */
  private void addMatch(
      List<Term> conditions, Scan first, Scan second, Set<Scan> confined, List<Demand> demands) {
    List<Scan> both = List.of(first, second);
    List<Scan> pinned = both.stream().filter(scan -> isPinned(conditions, scan)).toList();
    List<Optional<Demand>> ways = new ArrayList<>();
    for (Scan seeker : pinned.isEmpty() ? both : pinned) {
      Scan sought = seeker == first ? second : first;
      Optional<Demand> way =
          timesPassing(conditions, seeker)
              .flatMap(times -> overlap(times, partition.window()))
              .flatMap(times -> match(conditions, sought, seeker, times, kindOf(sought, seeker)));
      ways.add(way);
      way.ifPresent(demand -> addIfEarliestOfKey(sought, demand.line(), demands));
      if (!pinned.isEmpty() && way.filter(Demand::liesInWindow).isPresent()) {
        confined.add(sought);
      }
    }
    if (ways.stream().allMatch(Optional::isPresent)) {
      ways.stream()
          .flatMap(Optional::stream)
          .min(Comparator.comparing(Demand::verdict).thenComparing(way -> !way.looksBack()))
          .ifPresent(demands::add);
    }
    // Rows that a filter takes from other partitions may be meant to find their matches too.
    for (Scan seeker : pinned.isEmpty() ? both : List.<Scan>of()) {
      InputShape input = seeker.input();
      timesPassing(conditions, seeker)
          .filter(times -> times.hasStart() && times.hasEnd())
          .filter(
              times -> input == null || input.windowedTime().resolution().nestsIn(output.grain()))
          .flatMap(
              times ->
                  match(conditions, seeker == first ? second : first, seeker, times, Kind.POSSIBLE))
          .ifPresent(demands::add);
    }
  }

  private Optional<Demand> match(
      List<Term> conditions, Scan sought, Scan seeker, Window seekerTimes, Kind kind) {
    return TimeCondition.of(conditions, Map.of(sought, Role.SOUGHT, seeker, Role.SEEKER), probe)
        .flatMap(
            condition ->
                soughtFrom(seekerTimes, condition.test())
                    .flatMap(
                        asked ->
                            demand(
                                sought, asked, kind, "a comparison of times", condition.line())));
  }

  private static Kind kindOf(Scan sought, Scan seeker) {
    InputShape wanted = sought.input();
    InputShape other = seeker.input();
    return wanted != null
            && other != null
            && !wanted.equals(other)
            && !sought.isWidened()
            && (wanted.windowStated() || other.windowStated())
        ? Kind.DECLARED_MATCH
        : Kind.MATCH;
  }

  private void addWindowCall(WindowCall window, List<Demand> demands) {
    Term call = window.call();
    Optional<Term> order = WindowFrame.orderOf(call);
    if (order.isEmpty()) {
      return;
    }
    String what = "a window function that is ordered by time";
    int line = call.node().line();
    if (Formula.of(order.get(), Map.of(), probe).filter(Formula::usesPartition).isPresent()) {
      window
          .inputs()
          .forEach(
              input ->
                  demands.add(new Demand(input, partition, Window.ALL, Kind.POSSIBLE, what, line)));
    }
    for (Scan scan : order.get().times()) {
      WindowFrame frame = new WindowFrame(call, scan, probe);
      BiPredicate<Instant, Instant> passed =
          about(scan, window.conditions()).map(TimeCondition::test).orElse((time, same) -> true);
      Optional<Window> asked = soughtFrom(partition.window(), passed.and(frame::holds));
      if (scan.input() == null) {
        // Over a date spine, the rows of the inputs are those that were joined to it.
        asked
            .flatMap(times -> overlap(times, flow.extentOf(scan)))
            .ifPresent(
                times ->
                    window
                        .inputs()
                        .forEach(
                            input ->
                                demands.add(
                                    new Demand(
                                        input, partition, times, Kind.POSSIBLE, what, line))));
      }
      asked
          .flatMap(
              times ->
                  frame.hasOffset()
                      ? demand(scan, times, Kind.OFFSET, "a RANGE frame", line)
                      : demand(scan, times, Kind.POSSIBLE, what, line))
          .ifPresent(demands::add);
    }
  }

  private void addIfEarliestOfKey(Scan scan, int line, List<Demand> demands) {
    if (scan.isEarliestOfKey()) {
      Window history = new Window(Window.DAWN, partition.window().end());
      demand(scan, history, Kind.POSSIBLE, "the min() of a time by key", line)
          .ifPresent(demands::add);
    }
  }

  private boolean compares(Term condition, Scan first, Scan second) {
    return TimeCondition.of(
            List.of(condition), Map.of(first, Role.SOUGHT, second, Role.SEEKER), probe)
        .filter(TimeCondition::usesSeeker)
        .isPresent();
  }

  /** Whether the scan's rows count only if they lie in the partition. */
  private boolean isPinned(List<Term> conditions, Scan scan) {
    return givesThePartition(scan)
        || timesPassing(conditions, scan).filter(this::isInPartition).isPresent();
  }

  private boolean givesThePartition(Scan scan) {
    return timesFiledHere(scan).filter(this::isInPartition).isPresent();
  }

  /** The times of the scan's rows for which the partition column names this partition. */
  private Optional<Window> timesFiledHere(Scan scan) {
    Term column = flow.partitionColumn();
    return filed.computeIfAbsent(
        scan,
        key ->
            Formula.of(column, Map.of(scan, Role.SOUGHT), probe)
                .filter(formula -> formula.uses(Role.SOUGHT))
                .flatMap(
                    formula -> {
                      String here =
                          TimeValues.of(partition.start(), column.node().type(), output.format())
                              .toString();
                      return search.where(
                          time -> formula.at(time).map(Object::toString).equals(Optional.of(here)));
                    })
                .flatMap(times -> overlap(times, flow.extentOf(scan))));
  }

  private Optional<Window> timesPassing(List<Term> conditions, Scan scan) {
    return about(scan, conditions)
        .filter(TimeCondition::usesPartition)
        .map(condition -> search.where(time -> condition.test().test(time, time)))
        .orElse(Optional.of(Window.ALL))
        .flatMap(times -> overlap(times, flow.extentOf(scan)));
  }

  private Optional<TimeCondition> about(Scan scan, List<Term> conditions) {
    return TimeCondition.of(conditions, Map.of(scan, Role.SOUGHT), probe);
  }

  /** The times that the first and the last of the seeking rows look for. */
  private Optional<Window> soughtFrom(Window seekers, BiPredicate<Instant, Instant> test) {
    return Stream.of(seekers.start(), seekers.end().minusSeconds(1))
        .flatMap(seeker -> search.where(time -> test.test(time, seeker)).stream())
        .reduce(Window::span);
  }

  private Optional<Demand> demand(Scan scan, Window asked, Kind kind, String what, int line) {
    return Optional.ofNullable(scan.input())
        .map(input -> new Demand(input, partition, asked, kind, what, line));
  }

  private boolean isInPartition(Window times) {
    return times.span(partition.window()).equals(partition.window());
  }

  private static Optional<Window> overlap(Window first, Window second) {
    return first.overlaps(second)
        ? Optional.of(
            new Window(
                first.start().isAfter(second.start()) ? first.start() : second.start(),
                first.end().isBefore(second.end()) ? first.end() : second.end()))
        : Optional.empty();
  }
}
