package dev.backfill.query.proof;

import dev.backfill.query.catalyst.AnalysedPlan;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.ColumnOrigin;
import dev.backfill.query.catalyst.PlanStep;
import dev.backfill.query.catalyst.Term;
import dev.backfill.query.proof.Need.Kind;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Works out which times a query asks of its inputs, in the partition that it was analysed for. Any
 * use of time that it cannot work out is a need of {@link Need.Kind#UNKNOWN} reach.
 */
final class Needs {

  private final DayColumn day;
  private final AnalysedPlan plan;
  private final Partition partition;

  private final TimeSearch search;
  private final List<Term> filters = new ArrayList<>();
  private final List<Need> needs = new ArrayList<>();
  private final Map<PlanStep, Boolean> selfCut = new HashMap<>();
  private final Map<ColumnOrigin, Optional<Window>> timesInPartition = new HashMap<>();

  /** Pairs of steps whose rows a filter matches by their times. */
  private final Set<Set<PlanStep>> matchedOnTime = new HashSet<>();

  /** Dates that are matched with the partition's rows, and so stay inside their window. */
  private final Set<ColumnOrigin> confined = new HashSet<>();

  /** The columns of other inputs that are compared with the partition. */
  private final Map<ColumnOrigin, Term> comparedWithPartition = new LinkedHashMap<>();

  Needs(DayColumn day) {
    this.day = day;
    this.plan = day.plan();
    this.partition = plan.partition();

    this.search = new TimeSearch(partition);

    List<RowMatch> matches =
        plan.steps().stream().flatMap(step -> RowMatch.in(step).stream()).toList();
    plan.steps().forEach(step -> filters.addAll(step.conditions()));
    matches.forEach(match -> filters.addAll(match.equalities()));
    filters.removeIf(filter -> !isAboutTime(filter));

    filters.forEach(filter -> addMatches(filter, filters, Kind.FILTER));
    filters.forEach(filter -> addComparisons(filter, filters, Kind.FILTER));
    for (PlanStep step : plan.steps()) {
      for (Term branch : branchesIn(step)) {
        List<Term> conditions = Stream.concat(filters.stream(), Stream.of(branch)).toList();
        addMatches(branch, conditions, Kind.BRANCH);
        addComparisons(branch, conditions, Kind.BRANCH);
      }
      step.windowCalls().forEach(this::addWindow);
    }
    matches.forEach(this::addRowMatch);
    plan.steps().forEach(this::addAges);
    addUnfiltered();
    addResult();
  }

  DayColumn day() {
    return day;
  }

  List<Need> all() {
    return needs;
  }

  /** Whether the query itself keeps the scan's rows to their window, so that the cut takes none. */
  boolean isSelfCut(PlanStep scan) {
    return selfCut.computeIfAbsent(
        scan,
        key -> {
          ColumnOrigin time = ColumnOrigin.timeOf(scan);
          List<Term> plain =
              scan.conditionsOnRows().stream()
                  .filter(term -> isPlainComparison(term, time))
                  .toList();
          return !plain.isEmpty()
              && passing(plain, time).filter(windowOf(scan)::covers).isPresent();
        });
  }

  /** Whether rows meet others in several places, so that a row from outside brings in more. */
  boolean combinesRowsRepeatedly() {
    long places = 0;
    for (PlanStep step : plan.steps()) {
      long sides = step.below().stream().filter(one -> !one.scans().isEmpty()).count();
      places += step.node().is("Window") && !step.scans().isEmpty() ? 1 : Math.max(0, sides - 1);
    }
    return places > 1;
  }

  /** Whether some step makes one row of all that an input has for a day. */
  boolean groupsByTimeAlone() {
    return plan.steps().stream()
        .filter(step -> step.node().is("Aggregate"))
        .map(step -> step.node().nodes("groupingExpressions").stream().map(step::term).toList())
        .anyMatch(
            keys ->
                keys.size() == 1 && keys.get(0).uses().dates() > 0 && !keys.get(0).uses().picked());
  }

  /** Whether the partition column tells the time of this scan's rows, and moves it nowhere. */
  boolean keepsRowsInPartition(PlanStep scan) {
    return timesInPartition(ColumnOrigin.timeOf(scan)).filter(windowOf(scan)::covers).isPresent();
  }

  /** Whether a few sample partitions show how it acts in all: it has no CASE, and is no IN list. */
  private static boolean isPlainComparison(Term term, ColumnOrigin time) {
    return term.node().is("BinaryComparison")
        && term.operands().partition()
        && Formula.of(term, time)
            .filter(formula -> formula.isExact() && !formula.chooses())
            .isPresent();
  }

  private static boolean isAboutTime(Term condition) {
    return condition.comparisons().stream()
        .map(Term::operands)
        .anyMatch(uses -> uses.partition() || uses.dates() > 0);
  }

  /** The conditions that choose a value, and keep every row. */
  private static List<Term> branchesIn(PlanStep step) {
    Stream<CatalystNode> values =
        step.conditions().isEmpty()
            ? step.node().nodes("expressions").stream()
            : step.conditions().stream().flatMap(Needs::operandsOf);
    List<Term> branches = new ArrayList<>();
    for (List<CatalystNode> open = values.toList(); !open.isEmpty(); ) {
      List<Term> found =
          open.stream()
              .flatMap(value -> value.operandsWithin(part -> !part.isCondition()).stream())
              .filter(CatalystNode::isCondition)
              .map(step::term)
              .toList();
      found.stream().filter(Needs::isAboutTime).forEach(branches::add);
      open = found.stream().flatMap(Needs::operandsOf).toList();
    }
    return branches;
  }

  private static Stream<CatalystNode> operandsOf(Term condition) {
    return condition.comparisons().stream().flatMap(one -> one.node().children().stream());
  }

  /** Where a condition compares a column with the partition, or with a time that was picked. */
  private void addComparisons(Term condition, List<Term> conditions, Kind kind) {
    for (Term comparison : condition.comparisons()) {
      Term.Uses uses = comparison.operands();
      if (addIfPicked(uses, comparison.line()) || !uses.partition()) {
        continue;
      }
      for (ColumnOrigin column : uses.columns()) {
        boolean standsAlone = Formula.of(comparison, column).isPresent();
        if (!column.step().isScan()) {
          comparedWithPartition.putIfAbsent(column, comparison);
        } else if (standsAlone && !confined.contains(column)) {
          passing(conditions, column)
              .ifPresent(asked -> add(column, asked, kind, doubtAbout(column, comparison)));
        } else if (!standsAlone && (!column.isTime() || partnersOf(column, comparison).isEmpty())) {
          add(column, Window.ALL, Kind.UNKNOWN, doubtAbout(column, comparison));
        }
      }
    }
  }

  /**
   * Where a date from {@code min()} or the like is compared: the earliest date in one window is not
   * the earliest of all. Returns whether that is so here.
   */
  private boolean addIfPicked(Term.Uses uses, int line) {
    boolean matters = uses.picked() && (uses.partition() || uses.dates() > 1);
    if (matters) {
      for (ColumnOrigin date : datesIn(uses)) {
        Doubt doubt = new Doubt(Doubt.Kind.PICK, "the earliest or latest " + date.name(), line);
        add(date, Window.ALL, Kind.UNKNOWN, doubt);
      }
    }
    return matters;
  }

  /** Where a condition compares the dates of two rows. */
  private void addMatches(Term condition, List<Term> conditions, Kind kind) {
    for (Term comparison : condition.comparisons()) {
      List<ColumnOrigin> dates =
          comparison.operands().picked() ? List.of() : datesIn(comparison.operands());
      Doubt doubt =
          new Doubt(Doubt.Kind.MATCH, "the comparison of two rows' dates", comparison.line());
      for (ColumnOrigin date : dates.size() > 1 ? dates : List.<ColumnOrigin>of()) {
        List<ColumnOrigin> partners = partnersOf(date, comparison);
        for (ColumnOrigin other : partners) {
          if (dates.indexOf(date) < dates.indexOf(other)
              && !isSameColumn(date, other, comparison)) {
            addMatch(conditions, date, other, doubt, kind);
          }
        }
        if (partners.isEmpty()
            && Formula.of(comparison, date).isEmpty()
            && dates.stream()
                .anyMatch(other -> other.step().isScan() && other.step() != date.step())) {
          add(date, Window.ALL, Kind.UNKNOWN, doubt);
        }
      }
    }
  }

  /** The dates of other rows with which alone the comparison ties this one. */
  private static List<ColumnOrigin> partnersOf(ColumnOrigin date, Term comparison) {
    return datesIn(comparison.operands()).stream()
        .filter(other -> other.step() != date.step())
        .filter(
            other ->
                Formula.of(comparison, date, other)
                    .filter(formula -> formula.uses(date) && formula.uses(other))
                    .isPresent())
        .toList();
  }

  /** Whether a self-join equates a date column with itself, which is then an ordinary join key. */
  private static boolean isSameColumn(ColumnOrigin one, ColumnOrigin other, Term comparison) {
    return !one.isTime()
        && one.step().isScan()
        && other.step().isScan()
        && one.step().input().equals(other.step().input())
        && one.name().equals(other.name())
        && comparison.node().is("EqualTo", "EqualNullSafe")
        && comparison.children().stream().allMatch(side -> side.column() != null);
  }

  /**
   * One of the two rows is tied to the partition, and seeks the other. Where the query does not say
   * which, it is enough that either way works.
   */
  private void addMatch(
      List<Term> conditions, ColumnOrigin first, ColumnOrigin second, Doubt doubt, Kind kind) {
    boolean isPinned = pinned(first).isPresent() || pinned(second).isPresent();
    if (!isPinned && !(first.step().isScan() && second.step().isScan())) {
      return;
    }
    List<Need> ways = new ArrayList<>();
    for (ColumnOrigin seeker : List.of(first, second)) {
      ColumnOrigin sought = seeker == first ? second : first;
      Window from = isPinned ? pinned(seeker).orElse(null) : partition.window();
      TimeCondition match =
          TimeCondition.of(conditions, sought, seeker)
              .filter(TimeCondition::usesOther)
              .orElse(null);
      if (from == null || match == null || !sought.step().isScan()) {
        continue;
      }
      // With the day from some third row, neither of the two need lie in the partition.
      Kind certainty =
          !isPinned && !day.term().uses().partition()
              ? Kind.UNKNOWN
              : partition.window().covers(from) && (seeker.isTime() || isPinned)
                  ? Kind.DISTANCE
                  : Kind.PERIOD;
      Window asked = search.from(from, match.test()).orElse(null);
      if (asked != null) {
        Need need = need(sought, asked, certainty, doubt);
        ways.add(need);
        if (kind == Kind.FILTER && isPinned && need.isMet()) {
          confined.add(sought);
        }
      }
    }
    if (kind == Kind.FILTER
        && Stream.of(first, second).allMatch(date -> date.isTime() || !date.step().isScan())) {
      matchedOnTime.add(Set.of(first.step(), second.step()));
    }
    if (isPinned) {
      needs.addAll(ways);
    } else {
      ways.stream()
          .min(Comparator.comparing((Need way) -> !way.isMet()).thenComparing(Need::isTooShort))
          .ifPresent(needs::add);
    }
  }

  /** Where a window function looks at rows outside the window. */
  private void addWindow(Term call) {
    Doubt doubt = Doubt.ofWindow(call);
    Term.Uses order = WindowFrame.orderOf(call).map(Term::uses).orElse(Term.Uses.NONE);
    List<Term> passed =
        filters.stream().filter(filter -> call.step().contains(filter.step())).toList();
    for (PlanStep scan : call.step().scans()) {
      ColumnOrigin time = ColumnOrigin.timeOf(scan);
      if (seenBy(call, time, passed).filter(windowOf(scan)::covers).isPresent()) {
        continue;
      }
      List<ColumnOrigin> dates = new ArrayList<>(datesIn(order));
      call.node().node("windowSpec").nodes("partitionSpec").stream()
          .flatMap(key -> datesIn(call.with(key).uses()).stream())
          .filter(date -> date == time && !dates.contains(date))
          .forEach(dates::add);
      for (ColumnOrigin date : dates) {
        // Over a calendar, the input's rows are those that were joined to it.
        boolean isCalendar = !date.step().isScan() && pinnedOrCompared(date);
        Window asked =
            date.step() == scan || isCalendar ? seenBy(call, date, passed).orElse(null) : null;
        if (asked != null) {
          Kind kind =
              isCalendar && !windowOf(scan).covers(asked)
                  ? Kind.UNKNOWN
                  : new WindowFrame(call, date).kindFor(asked);
          boolean byOtherDate = !date.isTime() && !isCalendar;
          needs.add(
              new Need(
                  scan.input(), partition, asked, kind, doubt, byOtherDate, !filtersOnPartition()));
        }
      }
      if (order.partition() && dates.isEmpty()) {
        add(time, Window.ALL, Kind.UNKNOWN, doubt);
      }
    }
  }

  private boolean filtersOnPartition() {
    return filters.stream()
        .flatMap(filter -> filter.comparisons().stream())
        .anyMatch(comparison -> comparison.operands().partition());
  }

  private boolean pinnedOrCompared(ColumnOrigin date) {
    return pinned(date).isPresent()
        || date.uses().partition()
        || comparedWithPartition.containsKey(date);
  }

  private Optional<Window> seenBy(Term call, ColumnOrigin date, List<Term> passed) {
    return search
        .from(partition.window(), new WindowFrame(call, date)::holds)
        .flatMap(seen -> passing(passed, date).flatMap(seen::intersect));
  }

  /** Rows that are matched on something other than time may lie any distance apart. */
  private void addRowMatch(RowMatch match) {
    for (boolean isLeft : List.of(true, false)) {
      Set<PlanStep> own = isLeft ? match.left() : match.right();
      Set<PlanStep> others = isLeft ? match.right() : match.left();
      List<PlanStep> scans = own.stream().filter(PlanStep::isScan).toList();
      boolean onTime =
          others.stream()
              .filter(PlanStep::isScan)
              .anyMatch(other -> scans.stream().anyMatch(scan -> isMatched(scan, other)));
      for (PlanStep scan : scans) {
        ColumnOrigin time = ColumnOrigin.timeOf(scan);
        if (!onTime
            && !confined.contains(time)
            && others.stream()
                .anyMatch(other -> other.isScan() && !other.input().equals(scan.input()))) {
          addUnknown(scan, match.doubt(), isLeft || match.isOfTotals());
        }
        comparedWithPartition.forEach(
            (column, comparison) -> {
              if (others.contains(column.step())
                  && !column.isSeries()
                  && !onTime
                  && !(pinned(column).isPresent() && isMatched(scan, column.step()))) {
                // "Valid on that day" picks a version; "signed up on that day" picks a cohort.
                addUnknown(scan, doubtAbout(column, comparison), !comparison.node().is("EqualTo"));
              }
            });
      }
    }
  }

  private boolean isMatched(PlanStep one, PlanStep other) {
    return one != other && matchedOnTime.contains(Set.of(one, other));
  }

  /**
   * Where a value is a row's age, such as {@code datediff(:partition, day)}. That makes sense only
   * if the query means to see other partitions' rows.
   */
  private void addAges(PlanStep step) {
    for (CatalystNode value :
        step.conditions().isEmpty() ? step.node().nodes("expressions") : List.<CatalystNode>of()) {
      for (CatalystNode part : value.operandsWithin(one -> !one.isCondition())) {
        List<Term.Uses> operands =
            part.isCondition()
                ? List.of()
                : step.term(part).children().stream().map(Term::uses).toList();
        if (operands.stream().anyMatch(uses -> uses.partition() && uses.columns().isEmpty())) {
          operands.stream()
              .filter(uses -> !uses.picked())
              .flatMap(uses -> uses.columns().stream())
              .filter(column -> column.isTime() && !isFiltered(column))
              .forEach(time -> addUnknown(time.step(), ageOf(time, step.term(part)), false));
        }
      }
    }
  }

  /**
   * Whoever filters on the partition, and states no window, expects to be given all history. So
   * rows that no such filter meets, or that are combined across days before it does, are meant to
   * come from any time.
   */
  private void addUnfiltered() {
    List<PlanStep> scans = plan.root().scans();
    if (scans.stream()
        .noneMatch(scan -> !scan.input().windowStated() && isFiltered(ColumnOrigin.timeOf(scan)))) {
      return;
    }
    for (PlanStep scan : scans) {
      ColumnOrigin time = ColumnOrigin.timeOf(scan);
      Doubt doubt =
          new Doubt(
              Doubt.Kind.TOTAL, "the part with no filter on " + time.name(), scan.node().line());
      PlanStep step = scan;
      while (step != null && !tiesToPartition(step, time)) {
        Optional<Doubt> across = Doubt.ofCombining(step, time);
        doubt = across.orElse(doubt);
        step = across.isPresent() ? null : step.parent();
      }
      if (step == null) {
        addUnknown(scan, doubt, false);
      }
    }
  }

  /** Whether the step compares the time with the partition, or with the time of another row. */
  private boolean tiesToPartition(PlanStep step, ColumnOrigin time) {
    return filters.stream()
        .filter(filter -> filter.step() == step)
        .flatMap(filter -> filter.comparisons().stream())
        .anyMatch(
            one ->
                one.operands().columns().contains(time)
                    && (one.operands().partition() || !partnersOf(time, one).isEmpty()));
  }

  private boolean isFiltered(ColumnOrigin time) {
    return !passing(filters, time).equals(Optional.of(Window.ALL));
  }

  /** A partition column that moves the time, and an age such as "days since the last order". */
  private void addResult() {
    for (ColumnOrigin date : datesIn(day.term().uses())) {
      if (date.isTime()) {
        timesInPartition(date).ifPresent(asked -> add(date, asked, Kind.DISTANCE, day.doubt()));
      }
    }
    for (ColumnOrigin column : plan.root().output()) {
      if (column.uses().partition()) {
        addIfPicked(
            column.uses(),
            column.definitions().stream().mapToInt(Term::line).findFirst().orElse(0));
      }
    }
  }

  /** The times to which the query ties a date in this partition, if it does. */
  private Optional<Window> pinned(ColumnOrigin date) {
    return timesInPartition(date)
        .or(() -> passing(filters, date))
        .filter(times -> times.hasStart() && times.hasEnd());
  }

  /** The values of a date for which the partition column names this partition. */
  private Optional<Window> timesInPartition(ColumnOrigin date) {
    return timesInPartition.computeIfAbsent(
        date,
        key ->
            Formula.of(day.term(), date)
                .filter(formula -> formula.uses(date))
                .flatMap(this::namingPartition));
  }

  private Optional<Window> namingPartition(Formula formula) {
    Object start =
        TimeValues.of(partition.start(), day.term().node().type(), day.output().format());
    Optional<String> here = Optional.of(start.toString());
    return search.where(time -> formula.at(time).map(Object::toString).equals(here));
  }

  /** The values of a date that pass the conditions which compare it with the partition. */
  private Optional<Window> passing(List<Term> conditions, ColumnOrigin date) {
    return TimeCondition.of(conditions, date)
        .filter(TimeCondition::usesPartition)
        .map(condition -> search.where(time -> condition.test().test(time, time)))
        .orElse(Optional.of(Window.ALL))
        .flatMap(extentOf(date)::intersect);
  }

  /** From the first to the last time of a date spine; all time for any other date. */
  private Window extentOf(ColumnOrigin date) {
    if (!date.isSeries() || !date.definitions().get(0).children().get(0).node().is("Sequence")) {
      return Window.ALL;
    }
    TimeValues values = new TimeValues(day.output().zone());
    List<Instant> ends = new ArrayList<>();
    for (Term end : date.definitions().get(0).children().get(0).children().subList(0, 2)) {
      Formula.of(end)
          .filter(Formula::usesPartition)
          .flatMap(formula -> formula.at(Instant.EPOCH))
          .ifPresent(value -> ends.add(values.read(value, end.node().type()).toInstant()));
    }
    Collections.sort(ends);
    if (ends.size() < 2) {
      return Window.ALL;
    }
    // As with BETWEEN, a spine up to :window_end is not meant to take in the next partition.
    return new Window(
        ends.get(0),
        ends.get(1).equals(partition.window().end()) && !ends.get(0).equals(ends.get(1))
            ? ends.get(1)
            : ends.get(1).plusSeconds(1));
  }

  private void add(ColumnOrigin date, Window asked, Kind kind, Doubt doubt) {
    if (date.step().isScan() && !isSelfCut(date.step())) {
      needs.add(need(date, asked, kind, doubt));
    }
  }

  private void addUnknown(PlanStep scan, Doubt doubt, boolean aloneIsLikelier) {
    if (!isSelfCut(scan)) {
      needs.add(
          new Need(
              scan.input(), partition, Window.ALL, Kind.UNKNOWN, doubt, false, aloneIsLikelier));
    }
  }

  private Need need(ColumnOrigin date, Window asked, Kind kind, Doubt doubt) {
    return new Need(date.step().input(), partition, asked, kind, doubt, !date.isTime(), false);
  }

  private Window windowOf(PlanStep scan) {
    return scan.input().windowedTime().windowOf(partition);
  }

  private static List<ColumnOrigin> datesIn(Term.Uses uses) {
    return uses.columns().stream().filter(ColumnOrigin::isDate).toList();
  }

  private static Doubt doubtAbout(ColumnOrigin column, Term comparison) {
    return new Doubt(Doubt.Kind.DATE, "the condition on " + column.name(), comparison.line());
  }

  private static Doubt ageOf(ColumnOrigin time, Term age) {
    return new Doubt(Doubt.Kind.DATE, "the age of " + time.name(), age.line());
  }
}
