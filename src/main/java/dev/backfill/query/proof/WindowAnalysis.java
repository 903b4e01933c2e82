package dev.backfill.query.proof;

import static java.util.stream.Collectors.toSet;

import dev.backfill.query.InputShape;
import dev.backfill.query.OutputShape;
import dev.backfill.query.RowDay;
import dev.backfill.query.catalyst.AnalysedPlan;
import dev.backfill.query.catalyst.Obstacle;
import dev.backfill.query.catalyst.PlanStep;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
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
 * Decides whether a query may run on inputs that are cut to each partition's window.
 *
 * <p>It may if {@link CutProof} shows that all history would give the same rows, or if it takes its
 * day from {@code :partition} and asks for nothing outside the window. {@link Needs} works out what
 * it asks for, in a few sample partitions. Otherwise its author gets a {@link Question}.
 */
public final class WindowAnalysis {
  /**
   * Where the sample partitions lie, centuries from any date that a query names: the first and the
   * last hour of a week, month and leap year, and a day in the other season.
   */
  private static final List<LocalDateTime> SAMPLE_TIMES =
      List.of(
          LocalDateTime.of(2424, 1, 1, 0, 0),
          LocalDateTime.of(2428, 12, 31, 23, 0),
          LocalDateTime.of(2424, 7, 17, 12, 0));

  /** Months differ in length, so a reach that may be counted in them is tried from each. */
  private static final List<LocalDateTime> OTHER_MONTHS =
      IntStream.range(1, 12).mapToObj(SAMPLE_TIMES.get(0)::plusMonths).toList();

  private static final Duration SHORTEST_MONTH = Duration.ofDays(28);

  private final OutputShape output;
  private final Function<Partition, Optional<AnalysedPlan>> planFor;
  private final List<Needs> samples = new ArrayList<>();
  private final Map<InputShape, CutProof> proofs = new LinkedHashMap<>();
  private final List<Question> questions = new ArrayList<>();
  private final List<RowDay> rowDays = new ArrayList<>();
  private final Set<String> takenOnTrust = new TreeSet<>();
  private boolean losesStrayRows;
  private boolean isEachCutHarmless = true;

  /** {@code planFor} gives the query's plan for a made-up partition, if it has one. */
  public WindowAnalysis(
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
    for (PlanStep scan : plan.root().scans()) {
      proofs.computeIfAbsent(scan.input(), input -> CutProof.of(input, day, any -> false, false));
    }
    if (proofs.isEmpty() || (unproved().isEmpty() && !seesPartition)) {
      return;
    }
    addSamples(SAMPLE_TIMES);
    Obstacle.require(!samples.isEmpty(), "it fails for a made-up partition");
    if (needs().anyMatch(need -> need.reachesBeyond(SHORTEST_MONTH))) {
      addSamples(OTHER_MONTHS);
    }
    if (output.grain() == Grain.HOUR
        && needs().anyMatch(need -> need.reachesBeyond(Duration.ofHours(1)))) {
      addSamples(clockChanges());
    }
    proofs.forEach(this::decide);
  }

  /** What the query's author must answer before it can run. */
  public List<Question> questions() {
    return questions;
  }

  /** What keeps one query from giving many partitions their rows. */
  public Optional<String> unproved() {
    return proofs.values().stream()
        .flatMap(proof -> proof.doubts().stream())
        .map(Doubt::what)
        .findFirst();
  }

  /** Whether a proved query gives rows only in the partitions that its inputs' rows are cut to. */
  public boolean givesOnlyOwnRows() {
    return output.grain() == Grain.NONE
        || (!proofs.isEmpty() && proofs.values().stream().noneMatch(CutProof::keepsOtherRows));
  }

  /** Whether rows of other partitions are to be expected, and lose nothing when dropped. */
  public boolean dropsStrayRows(List<InputShape> inputs) {
    return isEachCutHarmless
        || (!losesStrayRows && inputs.stream().anyMatch(InputShape::isWidened));
  }

  /** Whether the day comes from the partition's parameters, in a query that reads a window. */
  public boolean dayIsPartition() {
    return samples.stream().anyMatch(sample -> sample.day().comesFromPartition());
  }

  public List<RowDay> rowDays() {
    return rowDays;
  }

  /** The inputs whose stated window may give other rows than all history would. */
  public Set<String> takenOnTrust() {
    return takenOnTrust;
  }

  /** The inputs of which any rows beyond the window are proved to change nothing. */
  public Set<String> proved() {
    return proofs.entrySet().stream()
        .filter(one -> one.getValue().holds())
        .map(one -> one.getKey().name())
        .collect(toSet());
  }

  /** Accepts the way that one input is read, or adds a question about it. */
  private void decide(InputShape input, CutProof proof) {
    List<Need> needs = needs().filter(need -> need.input().equals(input)).toList();
    List<Need> unmet = needs.stream().filter(need -> !need.isMet()).toList();
    if (proof.holds()) {
      // A filter that no row of the partition passes is a mistake, even if the cut is harmless.
      unmet.stream()
          .filter(need -> need.kind() == Need.Kind.FILTER && !need.byOtherDate())
          .filter(need -> !need.asked().overlaps(need.partition().window()))
          .findFirst()
          .ifPresent(need -> questions.add(Question.ofOtherPartition(need)));
      return;
    }

    Needs sample = samples.get(0);
    DayColumn day = sample.day();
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
      List<Need> moved = unmet.stream().filter(need -> need.doubt().equals(day.doubt())).toList();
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
      losesStrayRows |=
          !input.isWidened()
              && day.plan().scansOf(input).stream()
                  .anyMatch(scan -> !day.isTimeOf(scan) && !sample.keepsRowsInPartition(scan));
    }
  }

  private void ask(InputShape input, List<Doubt> doubts, List<Need> unmet) {
    Needs sample = samples.get(0);
    boolean reachesFurther = !dayIsPartition() && sample.combinesRowsRepeatedly();
    questions.add(
        Question.of(
            input, output.grain(), doubts, unmet, sample.groupsByTimeAlone(), reachesFurther));
  }

  /**
   * The doubts that remain once the query's own filters are taken into account, and a day from
   * another column is assumed to agree with its row's time.
   */
  private List<Doubt> doubtsAbout(InputShape input) {
    return samples.stream()
        .map(sample -> CutProof.of(input, sample.day(), sample::isSelfCut, true).doubts())
        .filter(doubts -> !doubts.isEmpty())
        .findFirst()
        .orElse(List.of());
  }

  private Stream<Need> needs() {
    return samples.stream().flatMap(sample -> sample.all().stream());
  }

  /** The hours at which a year's clocks change, and the last hours of those days. */
  private List<LocalDateTime> clockChanges() {
    ZoneRules rules = output.zone().getRules();
    return Stream.iterate(
            rules.nextTransition(SAMPLE_TIMES.get(0).toInstant(ZoneOffset.UTC)),
            Objects::nonNull,
            change -> rules.nextTransition(change.getInstant()))
        .limit(2)
        .map(ZoneOffsetTransition::getDateTimeAfter)
        .flatMap(time -> Stream.of(time, time.toLocalDate().atTime(23, 0)))
        .toList();
  }

  private void addSamples(List<LocalDateTime> times) {
    times.stream()
        .map(time -> time.atZone(output.zone()).toInstant())
        .map(time -> Partition.containing(time, output.grain(), output.zone()))
        .distinct()
        .flatMap(partition -> planFor.apply(partition).stream())
        .forEach(plan -> samples.add(new Needs(new DayColumn(plan, output))));
  }
}
