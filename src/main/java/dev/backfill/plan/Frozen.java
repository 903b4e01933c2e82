package dev.backfill.plan;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Reason;
import dev.backfill.config.Freeze;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.FrozenChange;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import dev.backfill.time.Windows;
import java.time.Duration;
import java.time.Instant;
import java.time.YearMonth;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BinaryOperator;

/** Which partitions of a table are frozen: loaded, and in a period that is closed. */
public final class Frozen {
  private final Ledger ledger;
  private final TableModel table;
  private final Instant time;

  public Frozen(Ledger ledger, TableModel table, Instant now) {
    this.ledger = ledger;
    this.table = table;
    // Neither --as-of nor a clock that goes back reopens what an earlier run has seen closed.
    this.time =
        table.spec().freeze() == null
            ? now
            : ledger.known(table).stream()
                .flatMap(partition -> ledger.lastWrite(table.name(), partition).stream())
                .map(entry -> entry.requireEvidence().asOf())
                .reduce(now, BinaryOperator.maxBy(Comparator.<Instant>naturalOrder()));
  }

  /**
   * Refuses an {@code --as-of} that lies before a period has frozen. The table's present is that of
   * its last write plus the real time since, so that old nights can still be replayed in order.
   */
  public static void requireNotReopened(Ledger ledger, TableModel table, RunClock clock) {
    if (table.spec().freeze() == null) {
      return;
    }
    Frozen asked = new Frozen(ledger, table, clock.now());
    Frozen present =
        new Frozen(
            ledger,
            table,
            ledger.known(table).stream()
                .flatMap(partition -> ledger.lastWrite(table.name(), partition).stream())
                .map(
                    entry ->
                        entry
                            .requireEvidence()
                            .asOf()
                            .plus(Duration.between(entry.startedAt(), clock.time())))
                .reduce(clock.now(), BinaryOperator.maxBy(Comparator.<Instant>naturalOrder())));
    List<Partition> reopened =
        ledger.known(table).stream()
            .filter(partition -> present.holds(partition) && !asked.holds(partition))
            .toList();
    if (!reopened.isEmpty()) {
      throw BackfillException.refused(
          "Cannot write with this --as-of.",
          "%s of %s has frozen since then.".formatted(Partition.fold(reopened), table.name()),
          "leave out --as-of, or give a later date.");
    }
  }

  /** As far as the ledger alone can tell. */
  public boolean holds(Partition partition) {
    return holds(partition, ledger.withheld(table.name(), partition).isPresent());
  }

  /** Without a record, it counts as loaded if another job has put rows there. */
  public boolean holds(Partition partition, boolean hasRows) {
    Freeze freeze = table.spec().freeze();
    return freeze != null
        && freeze.covers(partition, time)
        && ledger.evidence(table.name(), partition).map(loaded -> !loaded.open()).orElse(hasRows);
  }

  /**
   * The rows in a partition that the backfill has claimed may be those of its unrecorded commit.
   */
  NavigableSet<Partition> among(
      Collection<Partition> partitions, Observations observed, String backfillId) {
    NavigableSet<Partition> frozen = new TreeSet<>();
    partitions.stream().filter(this::holds).forEach(frozen::add);
    frozen.addAll(
        observed.holdingRows(
            table.name(),
            partitions.stream()
                .filter(
                    partition ->
                        !frozen.contains(partition)
                            && holds(partition, true)
                            && ledger
                                .claimant(table.name(), partition)
                                .filter(
                                    own -> own.id().equals(backfillId) && !own.request().stage())
                                .isEmpty())
                .toList()));
    return frozen;
  }

  /** Those for which a night has computed other rows than they hold, with today's logic. */
  NavigableMap<Partition, Evidence> withheld() {
    NavigableMap<Partition, Evidence> withheld = new TreeMap<>();
    ledger
        .known(table)
        .forEach(
            partition ->
                ledger
                    .withheld(table.name(), partition)
                    .filter(rows -> holds(partition) && rows.logic().equals(table.logic()))
                    .ifPresent(rows -> withheld.put(partition, rows)));
    return withheld;
  }

  /** Of those, the ones that would come out the same if they were computed again. */
  public Set<Partition> stillWithheld(Observations observed) {
    Map<Partition, Evidence> withheld = withheld();

    if (!withheld.isEmpty()) {
      withheld.keySet().removeAll(observed.changedBy(table.inputs(), table, withheld));
    }
    return withheld.keySet();
  }

  /**
   * Frozen partitions that are computed again, by month and with the causes.
   *
   * @param planned by table, the partitions that are computed first
   */
  List<FrozenChange> changes(
      NavigableMap<Partition, Reason> work,
      Observations observed,
      Map<String, NavigableSet<Partition>> planned) {
    Map<Partition, Set<String>> causes = new TreeMap<>();
    work.forEach(
        (partition, reason) ->
            causes.put(partition, new TreeSet<>(ownCause(partition, reason).stream().toList())));
    for (InputModel input : table.inputs()) {
      Map<Partition, Evidence> recorded = new TreeMap<>();
      work.keySet()
          .forEach(
              partition ->
                  ledger
                      .evidence(table.name(), partition)
                      .filter(evidence -> evidence.inputs().containsKey(input.name()))
                      .ifPresent(evidence -> recorded.put(partition, evidence)));
      Set<Partition> changed =
          recorded.isEmpty() ? Set.of() : observed.changedBy(List.of(input), table, recorded);
      Windows coming = Windows.covering(planned.getOrDefault(input.name(), new TreeSet<>()));
      causes.forEach(
          (partition, found) -> {
            if (changed.contains(partition) || coming.overlaps(input.windowOf(partition))) {
              found.add(causeIn(input));
            }
          });
    }
    Map<String, List<Partition>> months = new LinkedHashMap<>();
    work.keySet()
        .forEach(
            partition ->
                months
                    .computeIfAbsent(periodOf(partition), month -> new ArrayList<>())
                    .add(partition));
    List<FrozenChange> changes = new ArrayList<>();
    months.forEach(
        (month, some) -> {
          List<String> why =
              some.stream()
                  .flatMap(partition -> requireNonNull(causes.get(partition)).stream())
                  .distinct()
                  .sorted()
                  .toList();
          changes.add(
              new FrozenChange(
                  table.name(),
                  month,
                  some.get(0).id(),
                  some.get(some.size() - 1).id(),
                  why.isEmpty() ? List.of("a repeated computation") : why));
        });
    return changes;
  }

  private Optional<String> ownCause(Partition partition, Reason reason) {
    Evidence loaded = ledger.evidence(table.name(), partition).orElse(null);
    if (loaded == null || reason == Reason.TARGET_CHANGED) {
      return Optional.of("rows that another job wrote");
    }
    return loaded.hasRowsOfOtherLogic(table.logic())
        ? Optional.of("a change of logic")
        : Optional.of("--force").filter(flag -> reason == Reason.FORCED);
  }

  private static String causeIn(InputModel input) {
    return input.role() != InputModel.Role.SOURCE
        ? "a change of the table " + input.name()
        : input.isWindowed()
            ? "late rows in " + input.name()
            : "a change of the dimension " + input.name();
  }

  private static String periodOf(Partition partition) {
    return partition.grain().compareTo(Grain.MONTH) <= 0
        ? YearMonth.from(partition.start()).toString()
        : "the %s from %s".formatted(partition.grain().label(), partition);
  }
}
