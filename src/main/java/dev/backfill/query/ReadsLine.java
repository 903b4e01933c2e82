package dev.backfill.query;

import dev.backfill.config.Reads;
import dev.backfill.time.Reach;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Writes the {@code reads} line that gives a query the rows it asks of one input. */
final class ReadsLine {
  /** The most that a pipeline file can state in any unit. */
  private static final int LARGEST_AMOUNT = 9_999;

  private final List<Demand> demands;
  private final boolean before;

  private ReadsLine(List<Demand> demands, boolean before) {
    this.demands = demands;
    this.before = before;
  }

  /** The demands are all on one input. What is stated already, and is enough, stays. */
  static String meeting(List<Demand> demands) {
    InputShape input = demands.get(0).input();
    Reads stated = input.windowedTime().reach();
    List<String> sides = new ArrayList<>();
    for (boolean before : List.of(true, false)) {
      Reach reach = new ReadsLine(demands, before).reach(before ? stated.before() : stated.after());
      if (!reach.equals(Reach.NONE)) {
        sides.add((before ? "before = " : "after = ") + reach);
      }
    }
    return "reads.%s { %s }".formatted(input.name(), String.join(", ", sides));
  }

  private Reach reach(Reach stated) {
    if (demands.stream().anyMatch(before ? Demand::needsAllBefore : Demand::needsAllAfter)) {
      return Reach.ALL;
    }
    List<Demand> bounded =
        demands.stream()
            .filter(demand -> before ? demand.asked().hasStart() : demand.asked().hasEnd())
            .toList();
    Predicate<Reach> enough =
        reach -> bounded.stream().noneMatch(demand -> spare(demand, reach).isNegative());
    if (enough.test(stated)) {
      return stated;
    }
    Optional<Reach> days = least(ChronoUnit.DAYS, enough);
    // Months are right only if they fit exactly; hours only if whole days would be too much.
    return least(ChronoUnit.MONTHS, enough)
        .filter(months -> fitsEach(bounded, months))
        .filter(months -> days.isEmpty() || !fitsEach(bounded, days.get()))
        .or(() -> days.filter(reach -> bounded.stream().anyMatch(demand -> fits(demand, reach))))
        .or(() -> least(ChronoUnit.HOURS, enough).filter(hours -> hours.amount() < 72))
        .or(() -> days)
        .orElse(Reach.ALL);
  }

  private boolean fitsEach(List<Demand> bounded, Reach reach) {
    return bounded.stream().allMatch(demand -> fitsOrIsShort(demand, reach));
  }

  /** A demand that the partition itself meets has no say in the unit. */
  private boolean fitsOrIsShort(Demand demand, Reach reach) {
    return fits(demand, reach) || !spare(demand, Reach.NONE).isNegative();
  }

  private boolean fits(Demand demand, Reach reach) {
    return spare(demand, reach).compareTo(Duration.ofHours(1)) < 0;
  }

  /** How much further the window would reach than it must. */
  private Duration spare(Demand demand, Reach reach) {
    TimeShape time = demand.input().windowedTime();
    Instant edge =
        before
            ? time.windowOf(demand.partition(), new Reads(reach, Reach.NONE)).start()
            : time.windowOf(demand.partition(), new Reads(Reach.NONE, reach)).end();
    return before
        ? Duration.between(edge, demand.asked().start())
        : Duration.between(demand.asked().end(), edge);
  }

  private static Optional<Reach> least(ChronoUnit unit, Predicate<Reach> enough) {
    return IntStream.rangeClosed(1, LARGEST_AMOUNT)
        .mapToObj(amount -> new Reach(amount, unit))
        .filter(enough)
        .findFirst();
  }
}
