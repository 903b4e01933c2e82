package dev.backfill.query.proof;

import dev.backfill.config.Reads;
import dev.backfill.query.InputShape;
import dev.backfill.query.TimeShape;
import dev.backfill.time.Reach;
import dev.backfill.time.Window;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes the {@code reads} line that gives a query the rows it asks of one input. */
final class ReadsLine {
  /** The most that a pipeline file can state in any unit. */
  private static final int LARGEST_AMOUNT = 9_999;

  /** For a need that the query does not spell out. */
  private static final Reach EXAMPLE = new Reach(7, ChronoUnit.DAYS);

  private final List<Need> bounded;
  private final boolean before;

  private ReadsLine(List<Need> needs, boolean before) {
    this.bounded = needs.stream().filter(before ? Need::bindsBefore : Need::bindsAfter).toList();
    this.before = before;
  }

  /**
   * Empty where no window would do, or the partition itself. What is stated, and is enough, stays.
   *
   * @param isExact the needs say how far; otherwise the line is an example that meets them
   */
  static Optional<String> covering(InputShape input, List<Need> needs, boolean isExact) {
    Reads stated = input.windowedTime().reach();
    List<String> sides = new ArrayList<>();
    for (boolean before : List.of(true, false)) {
      Reach least = before ? stated.before() : stated.after();

      Reach reach =
          new ReadsLine(needs, before)
              .reach(least.equals(Reach.NONE) && !isExact ? EXAMPLE : least);
      if (reach.equals(Reach.ALL)) {
        return Optional.empty();
      } else if (!reach.equals(Reach.NONE)) {
        sides.add((before ? "before = " : "after = ") + reach);
      }
    }
    return Optional.of("reads.%s { %s }".formatted(input.name(), String.join(", ", sides)))
        .filter(line -> !sides.isEmpty());
  }

  private Reach reach(Reach stated) {
    Predicate<Reach> enough =
        reach -> bounded.stream().noneMatch(need -> spare(need, reach).isNegative());
    if (enough.test(stated)) {
      return stated;
    }
    Optional<Reach> days = least(ChronoUnit.DAYS, enough);
    Optional<Reach> hours = least(ChronoUnit.HOURS, enough).filter(few -> few.amount() < 72);
    // The unit that fits every partition exactly is the query's own.
    return Stream.of(days, days.flatMap(any -> least(ChronoUnit.MONTHS, enough)), hours)
        .flatMap(Optional::stream)
        .filter(this::fitsEach)
        .findFirst()
        .or(() -> days.filter(reach -> bounded.stream().anyMatch(need -> fits(need, reach))))
        .or(() -> hours)
        .or(() -> days)
        .orElse(Reach.ALL);
  }

  private boolean fitsEach(Reach reach) {
    // A need that the partition itself meets has no say in the unit.
    return bounded.stream()
        .allMatch(need -> fits(need, reach) || !spare(need, Reach.NONE).isNegative());
  }

  private boolean fits(Need need, Reach reach) {
    return spare(need, reach).compareTo(Duration.ofHours(1)) < 0;
  }

  /** How much further the window would reach than it must. */
  private Duration spare(Need need, Reach reach) {
    TimeShape time = need.input().windowedTime();
    Window window = time.windowOf(need.partition(), new Reads(reach, reach));
    return before
        ? Duration.between(window.start(), need.asked().start())
        : Duration.between(need.asked().end(), window.end());
  }

  private static Optional<Reach> least(ChronoUnit unit, Predicate<Reach> enough) {
    return IntStream.rangeClosed(1, LARGEST_AMOUNT)
        .mapToObj(amount -> new Reach(amount, unit))
        .filter(enough)
        .findFirst();
  }
}
