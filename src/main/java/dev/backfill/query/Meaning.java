package dev.backfill.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Settles what a query means. An input with a time can be read over all history or one partition at
 * a time, and a query runs unasked only where that makes no difference, or where it takes its day
 * from {@code :partition} and does nothing that reaches past it.
 */
final class Meaning {
  /**
   * Centuries from any date that a query names: the first and the last hour of a week, month and
   * leap year, and a day in the other season.
   */
  private static final List<LocalDateTime> EXTREMES =
      List.of(
          LocalDateTime.of(2424, 1, 1, 0, 0),
          LocalDateTime.of(2428, 12, 31, 23, 0),
          LocalDateTime.of(2424, 7, 17, 12, 0));

  /** Months differ in length, so a reach that may be counted in them is tried from each. */
  private static final List<LocalDateTime> OTHER_MONTHS =
      IntStream.range(1, 12).mapToObj(EXTREMES.get(0)::plusMonths).toList();

  private static final Duration SHORTEST_MONTH = Duration.ofDays(28);

  private final OutputShape output;
  private final Function<Partition, Optional<AnalysedPlan>> planFor;
  private final Map<AnalysedPlan, Needs> probes = new LinkedHashMap<>();
  private final Map<InputShape, CutProof> proofs = new LinkedHashMap<>();
  private final List<Question> questions = new ArrayList<>();
  private final List<RowDay> rowDays = new ArrayList<>();
  private final Set<String> takenOnTrust = new TreeSet<>();
  private boolean losesStrayRows;
  private boolean isEachCutHarmless = true;

  /** {@code planFor} gives the query's plan for a made-up partition, if it has one. */
  Meaning(
      AnalysedPlan plan,
      Function<Partition, Optional<AnalysedPlan>> planFor,
      boolean seesPartition,
      OutputShape output) {
    this.output = output;
    this.planFor = planFor;
    if (output.grain() == Grain.NONE) {
      return;
    }
    DayColumn day = new DayColumn(plan, output);
    plan.root()
        .scans()
        .forEach(
            scan ->
                proofs.computeIfAbsent(
                    scan.input(), input -> CutProof.of(input, day, output, any -> false, false)));
    if (proofs.isEmpty() || (unproved().isEmpty() && !seesPartition)) {
      return;
    }
    probe(EXTREMES);
    Obstacle.require(!probes.isEmpty(), "it fails for a made-up partition");
    if (needs().anyMatch(need -> need.reachesBeyond(SHORTEST_MONTH))) {
      probe(OTHER_MONTHS);
    }
    if (output.grain() == Grain.HOUR
        && needs().anyMatch(need -> need.reachesBeyond(Duration.ofHours(1)))) {
      probe(oddHours());
    }
    proofs.forEach(this::settle);
  }

  /** What its author has to say before it can run. */
  List<Question> questions() {
    return questions;
  }

  /** What keeps one query from giving many partitions their rows. */
  Optional<String> unproved() {
    return proofs.values().stream()
        .flatMap(proof -> proof.doubts().stream())
        .map(Doubt::what)
        .findFirst();
  }

  /** Whether a proved query gives rows only in the partitions that its inputs' rows are cut to. */
  boolean givesOnlyOwnRows() {
    return output.grain() == Grain.NONE
        || (!proofs.isEmpty() && proofs.values().stream().noneMatch(CutProof::keepsOtherRows));
  }

  /** Whether rows of other partitions are to be expected, and lose nothing when dropped. */
  boolean dropsStrayRows(List<InputShape> inputs) {
    return isEachCutHarmless
        || (!losesStrayRows && inputs.stream().anyMatch(InputShape::isWidened));
  }

  /** Whether the day comes from the partition's parameters, in a query that reads a window. */
  boolean dayIsPartition() {
    return probes.keySet().stream()
        .anyMatch(plan -> new DayColumn(plan, output).comesFromPartition());
  }

  List<RowDay> rowDays() {
    return rowDays;
  }

  /** The inputs whose stated window may give other rows than all history would. */
  Set<String> takenOnTrust() {
    return takenOnTrust;
  }

  /** The inputs of which any rows beyond the window are proved to change nothing. */
  Set<String> proved() {
    return proofs.entrySet().stream()
        .filter(one -> one.getValue().holds())
        .map(one -> one.getKey().name())
        .collect(toSet());
  }

  private void settle(InputShape input, CutProof proof) {
    List<Need> needs = needs().filter(need -> need.input().equals(input)).toList();
    List<Need> unmet = needs.stream().filter(need -> !need.isMet()).toList();
    if (proof.holds()) {
      // A filter that no row of the partition passes is a mistake, though both readings agree on
      // it.
      unmet.stream()
          .filter(
              need ->
                  need.kind() == Need.Kind.FILTER
                      && !need.byOtherDate()
                      && !need.asked().overlaps(need.partition().window()))
          .findFirst()
          .ifPresent(need -> questions.add(Question.ofOtherPartition(need)));
      return;
    }

    AnalysedPlan plan = probes.keySet().iterator().next();
    DayColumn day = new DayColumn(plan, output);
    boolean isChecked = false;
    if (input.windowStated()) {
      if (needs.stream().anyMatch(Need::isTooShort)) {
        ask(input, day.comesFromPartition() ? List.of() : doubtsAbout(input), unmet);
      }
      if (!day.comesFromPartition()) {
        takenOnTrust.add(input.name());
      }
    } else if (day.comesFromPartition()) {
      if (!unmet.isEmpty()) {
        ask(input, List.of(), unmet);
      }
    } else {
      List<Doubt> doubts = doubtsAbout(input);
      List<Need> moved =
          unmet.stream()
              .filter(need -> need.doubt().equals(DayColumn.doubtAbout(day.term())))
              .toList();
      Optional<List<RowDay>> days =
          day.showsStrayRows() ? Optional.of(List.of()) : day.ofRowsIn(input);
      if (!doubts.isEmpty() || !moved.isEmpty() || days.isEmpty()) {
        ask(
            input,
            days.isEmpty() && doubts.isEmpty() ? proof.doubts() : doubts,
            doubts.isEmpty() ? moved : unmet);
      }
      days.ifPresent(rowDays::addAll);
      isChecked = days.filter(found -> !found.isEmpty()).isPresent();
    }
    if (!isChecked) {
      isEachCutHarmless = false;
      Needs found = requireNonNull(probes.get(plan));
      losesStrayRows |=
          !input.isWidened()
              && plan.root().scans().stream()
                  .anyMatch(
                      scan ->
                          scan.input().equals(input)
                              && !day.isTimeOf(scan)
                              && !found.filesInPlace(scan));
    }
  }

  private void ask(InputShape input, List<Doubt> doubts, List<Need> unmet) {
    Needs found = probes.values().iterator().next();
    List<Need> open = new ArrayList<>(unmet);
    if (!dayIsPartition() && !unmet.isEmpty() && found.combinesRowsRepeatedly()) {
      open.add(
          new Need(
              input,
              unmet.get(0).partition(),
              Window.ALL,
              Need.Kind.UNKNOWN,
              unmet.get(0).doubt(),
              false,
              false));
    }
    questions.add(Question.of(input, output.grain(), doubts, open, found.groupsByTimeAlone()));
  }

  /** What is left in the proof's way, given the query's own filters and the stray-row error. */
  private List<Doubt> doubtsAbout(InputShape input) {
    return probes.entrySet().stream()
        .map(
            probe ->
                CutProof.of(
                        input,
                        new DayColumn(probe.getKey(), output),
                        output,
                        probe.getValue()::isHeld,
                        true)
                    .doubts())
        .filter(doubts -> !doubts.isEmpty())
        .findFirst()
        .orElse(List.of());
  }

  private Stream<Need> needs() {
    return probes.values().stream().flatMap(needs -> needs.all().stream());
  }

  /** The hours at which a year's clocks change, and the last hours of those days. */
  private List<LocalDateTime> oddHours() {
    ZoneRules rules = output.zone().getRules();
    return Stream.iterate(
            rules.nextTransition(EXTREMES.get(0).toInstant(ZoneOffset.UTC)),
            Objects::nonNull,
            change -> rules.nextTransition(change.getInstant()))
        .limit(2)
        .map(ZoneOffsetTransition::getDateTimeAfter)
        .flatMap(time -> Stream.of(time, time.toLocalDate().atTime(23, 0)))
        .toList();
  }

  private void probe(List<LocalDateTime> times) {
    times.stream()
        .map(
            time ->
                Partition.containing(
                    time.atZone(output.zone()).toInstant(), output.grain(), output.zone()))
        .distinct()
        .flatMap(partition -> planFor.apply(partition).stream())
        .forEach(plan -> probes.put(plan, new Needs(plan, output)));
  }
}
