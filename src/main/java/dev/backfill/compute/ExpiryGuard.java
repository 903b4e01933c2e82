package dev.backfill.compute;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.backfill.bind.BoundTables;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.TableModel;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;

/** Keeps stored rows from being replaced by what is left of a source that has expired. */
final class ExpiryGuard {

  private final Ledger ledger;
  private final BoundTables tables;
  private final TableModel table;
  private final BiPredicate<String, Partition> emptiedByThisRun;

  ExpiryGuard(
      Ledger ledger,
      BoundTables tables,
      TableModel table,
      BiPredicate<String, Partition> emptiedByThisRun) {
    this.ledger = ledger;
    this.tables = tables;
    this.table = table;
    this.emptiedByThisRun = emptiedByThisRun;
  }

  /** Why the partition's stored rows must stay, if they must. */
  Optional<String> objection(Partition partition, InputReadings readings, long storedRows) {
    Map<String, InputMark> recorded =
        ledger
            .lastSuccess(table.name(), partition)
            .map(entry -> entry.requireEvidence().inputs())
            .orElse(Map.of());
    List<InputModel> inputs =
        table.inputs().stream().filter(input -> input.role() != InputModel.Role.SELF).toList();
    List<InputModel> windowed =
        inputs.stream().filter(input -> input.isWindowed() || table.isWhole()).toList();
    Optional<String> cause =
        inputs.stream()
            .flatMap(
                input ->
                    (recorded.containsKey(input.name())
                            ? loss(
                                input,
                                requireNonNull(recorded.get(input.name())),
                                partition,
                                readings)
                            : lack(input, partition, readings))
                        .stream())
            .findFirst();
    if (!windowed.isEmpty()
        && windowed.stream().noneMatch(input -> recorded.containsKey(input.name()))
        && windowed.stream()
            .allMatch(input -> isUnexplainedGap(input, input.windowOf(partition), readings))) {
      cause =
          Optional.of(
              "there are no rows for it in "
                  + windowed.stream().map(InputModel::name).collect(joining(" or ")));
    }
    return cause.map(
        text ->
            String.format(
                Locale.ROOT,
                "Its %,d stored row%s would be replaced, but %s: the source has probably expired. Restore the source, or pass --allow-empty.",
                storedRows,
                storedRows == 1 ? "" : "s",
                text));
  }

  /** With no record to go by, a source is suspect if it is empty, or starts after the window. */
  private Optional<String> lack(InputModel input, Partition partition, InputReadings readings) {
    Window window = input.windowOf(partition);
    if (input.role() != InputModel.Role.SOURCE || readings.hasRows(input, window)) {
      return Optional.empty();
    }
    return readings
            .firstDay(input)
            .filter(day -> day.atStartOfDay(table.zone()).toInstant().isBefore(window.end()))
            .isPresent()
        ? Optional.empty()
        : Optional.of(
            input.name() + (input.isWindowed() ? " has no rows that old" : " has no rows"));
  }

  private Optional<String> loss(
      InputModel input, InputMark mark, Partition partition, InputReadings readings) {
    if (!input.isWindowed()) {
      Digest digest = mark.digest();
      return digest != null && digest.rows() > 0 && isUnexplainedGap(input, Window.ALL, readings)
          ? Optional.of(input.name() + " had rows and now has none")
          : mark.daysWithRows()
              .filter(day -> readings.firstDay(input).filter(day::isBefore).isPresent())
              .findFirst()
              .map(day -> "%s had rows for %s and now has none".formatted(input.name(), day));
    }
    Windows window = Windows.of(List.of(input.windowOf(partition)));
    return mark.daysWithRows()
        .filter(
            day ->
                window
                    .intersect(
                        Windows.covering(
                            List.of(new Partition(Grain.DAY, day.atStartOfDay(table.zone())))))
                    .list()
                    .stream()
                    .anyMatch(part -> isUnexplainedGap(input, part, readings)))
        .findFirst()
        .map(day -> "%s had rows for %s and now has none".formatted(input.name(), day));
  }

  /** Whether the window has no rows, and not because an upstream query came out empty. */
  private boolean isUnexplainedGap(InputModel input, Window window, InputReadings readings) {
    if (readings.hasRows(input, window)) {
      return false;
    }
    if (input.role() == InputModel.Role.SOURCE) {
      return true;
    }
    TableModel model = tables.get(input.name()).model();
    List<Partition> read =
        (input.isWindowed() || model.isWhole()
                ? model.partitionsIn(window)
                : ledger.known(model).stream())
            .toList();
    return read.isEmpty()
        || !read.stream()
            .allMatch(
                upstream ->
                    emptiedByThisRun.test(input.name(), upstream)
                        || ledger
                            .settled(input.name(), upstream)
                            .map(Entry::evidence)
                            .filter(evidence -> evidence.digest().rows() == 0)
                            .isPresent());
  }
}
