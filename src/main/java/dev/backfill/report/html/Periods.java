package dev.backfill.report.html;

import dev.backfill.api.Impact;
import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.TableImpact.Part;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.time.temporal.IsoFields;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Partitions added up into longer periods, until there are few enough to take in. */
record Periods(Grain grain, List<Part> parts) {
  /**
   * The finest of {@code choices} that gives at most {@code most} periods, and otherwise the
   * coarsest.
   */
  static Periods atMost(int most, Grain own, List<Part> partitions, Set<Grain> choices) {
    Periods periods = by(own, own, partitions);
    for (Grain coarser : Grain.values()) {
      if (periods.parts.size() > most
          && coarser.compareTo(own) > 0
          && coarser != Grain.NONE
          && choices.contains(coarser)) {
        periods = by(coarser, own, partitions);
      }
    }
    return periods;
  }

  private static Periods by(Grain grain, Grain own, List<Part> partitions) {
    Map<String, Impact> sums = new LinkedHashMap<>();
    partitions.forEach(
        part ->
            sums.merge(
                name(grain, Ranges.partition(own, part.label())), part.impact(), Impact::plus));
    return new Periods(
        grain,
        sums.entrySet().stream().map(sum -> new Part(sum.getKey(), sum.getValue())).toList());
  }

  /**
   * The name of the period in which a partition starts, as people say it: "Feb 2024", "Q1 2024".
   */
  static String name(Grain grain, Partition partition) {
    LocalDate day = partition.start().toLocalDate();
    return switch (grain) {
      case HOUR, NONE -> partition.id();
      case DAY -> day.toString();
      case WEEK -> day.with(DayOfWeek.MONDAY).toString();
      case MONTH -> day.format(DateTimeFormatter.ofPattern("MMM uuuu", Locale.US));
      case QUARTER -> "Q" + day.get(IsoFields.QUARTER_OF_YEAR) + " " + day.getYear();
      case YEAR -> String.valueOf(day.getYear());
    };
  }
}
