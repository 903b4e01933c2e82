package dev.backfill.console;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Reason;
import dev.backfill.history.Overview;
import dev.backfill.report.CalendarSign;
import dev.backfill.report.Words;
import dev.backfill.time.Partition;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where each partition stands: as recorded at once, and with its inputs checked when Spark has
 * answered.
 */
record Standings(Overview overview, Answers.Answer<Overview> check) {

  static final String MEANWHILE =
      "Checking the inputs for changes. Until then, this is what is on record.";

  /** How many partitions have one sign. */
  record Count(String kind, char sign, String words) {}

  static Standings of(Watcher.Known known, Answers answers, Startup startup) {
    Answers.Answer<Overview> check =
        answers.to(
            List.of("status"),
            known.version(),
            Overview.class,
            known.pipeline(),
            () -> known.service().status(startup.reader(), List.of()));
    return new Standings(requireNonNullElse(check.value(), known.records().overview()), check);
  }

  Optional<Overview.Coverage> table(String name) {
    return overview.tables().stream().filter(table -> table.table().equals(name)).findFirst();
  }

  static List<Count> counts(Overview.Coverage table) {
    Map<CalendarSign, Long> counts = new EnumMap<>(CalendarSign.class);
    table.cells().forEach(cell -> counts.merge(CalendarSign.of(cell), 1L, Long::sum));
    Partition last =
        table.cells().isEmpty() ? null : table.cells().get(table.cells().size() - 1).partition();
    long behind =
        table.gaps().getOrDefault(Reason.MISSING, List.of()).stream()
            .filter(partition -> last != null && partition.compareTo(last) > 0)
            .count();
    return Stream.concat(
            counts.entrySet().stream()
                .map(
                    count ->
                        new Count(
                            kindOf(count.getKey()),
                            count.getKey().sign(),
                            Words.number(count.getValue()) + " " + count.getKey().meaning())),
            behind == 0
                ? Stream.empty()
                : Stream.of(
                    new Count(
                        "missing",
                        CalendarSign.MISSING.sign(),
                        table.grain().count(behind) + " not loaded since")))
        .toList();
  }

  /** A class of the style sheet. */
  static String kindOf(CalendarSign sign) {
    return sign.meaning().replaceFirst(":.*", "");
  }
}
