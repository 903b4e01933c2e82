package dev.backfill.run;

import static java.util.stream.Collectors.toSet;

import dev.backfill.api.Outcome;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Holes;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the upstream partition that a partition must wait for: failed, pending, or a hole. */
final class Blockers {
  private final List<TableModel> tables;
  private final Tally tally;
  private final Holes holes;
  private final List<InputModel> needed;
  private final Map<String, NavigableSet<Partition>> failed = new HashMap<>();
  private final Map<String, NavigableSet<Partition>> claimed = new HashMap<>();
  private final Map<InputModel, NavigableSet<Partition>> missing = new HashMap<>();

  /** What a partition waits for. */
  record Blocker(String message, boolean isFailure) {}

  Blockers(
      Ledger ledger,
      List<TableModel> tables,
      Holes holes,
      Plan plan,
      Tally tally,
      TablePlan work,
      List<InputModel> checkInputs) {
    this.tables = tables;
    this.tally = tally;
    this.holes = holes;
    // What a check reads counts too, unless that table is built later.
    Set<String> earlier =
        tables.stream()
            .map(TableModel::name)
            .takeWhile(name -> !name.equals(work.table()))
            .collect(toSet());
    this.needed =
        Stream.concat(
                TableModel.named(tables, work.table()).tableInputs().stream(),
                checkInputs.stream().filter(input -> earlier.contains(input.name())))
            .toList();
    // An undo must be able to finish, so it waits only for its own work.
    boolean isUndo = ledger.backfill(plan.id()).map(BackfillRecord::undoes).isPresent();
    for (InputModel input : isUndo ? List.<InputModel>of() : needed) {
      String name = input.name();
      NavigableSet<Partition> others = ledger.known(TableModel.named(tables, name));
      Set<Partition> coming =
          holes.coming(
              name,
              plan.tables().stream()
                  .filter(planned -> planned.table().equals(name))
                  .flatMap(planned -> planned.selected().stream())
                  .toList(),
              plan.id());
      coming.removeIf(
          partition ->
              tally
                  .of(name, partition)
                  .filter(result -> result.outcome() == Outcome.SKIPPED)
                  .isPresent());
      others.removeIf(coming::contains);
      failed.put(
          name, those(others, partition -> ledger.isSettledAs(name, partition, Entry.Kind.FAILED)));
      claimed.put(
          name,
          those(
              others,
              partition ->
                  ledger
                      .claimant(name, partition)
                      .filter(backfill -> !backfill.id().equals(plan.id()))
                      .isPresent()));
      missing.put(input, holes.in(input, work.partitions(), coming));
    }
  }

  private static NavigableSet<Partition> those(
      Set<Partition> partitions, Predicate<Partition> wanted) {
    return partitions.stream().filter(wanted).collect(Collectors.toCollection(TreeSet::new));
  }

  /** {@code sameBatch} are the table's own partitions that are computed just before it. */
  Optional<Blocker> of(Partition partition, Set<Partition> sameBatch) {
    return needed.stream()
        .flatMap(
            input ->
                of(
                    input,
                    input.windowOf(partition),
                    input.role() == InputModel.Role.SELF ? sameBatch : Set.of())
                    .stream())
        .findFirst();
  }

  private Optional<Blocker> of(InputModel input, Window window, Set<Partition> sameBatch) {
    String name = input.name();
    return waitFor(tally.broken(name), name, window, "which this run could not finish.", false)
        .or(
            () ->
                waitFor(failed.get(name), name, window, "which has failed. Run that first.", true))
        .or(
            () ->
                waitFor(
                    claimed.get(name),
                    name,
                    window,
                    "which an unfinished backfill has claimed; see status.",
                    false))
        .or(
            () ->
                Optional.of(within(missing.get(input), name, window))
                    .filter(some -> !some.isEmpty())
                    .map(some -> new Blocker("It waits for " + holes.describe(name, some), true)))
        .or(
            () ->
                waitFor(
                    those(
                        within(tally.waiting(name).navigableKeySet(), name, window),
                        one -> !sameBatch.contains(one)),
                    name,
                    window,
                    "which is pending.",
                    false));
  }

  private Optional<Blocker> waitFor(
      @Nullable NavigableSet<Partition> partitions,
      String table,
      Window window,
      String why,
      boolean isFailure) {
    return within(partitions, table, window).descendingSet().stream()
        .findFirst()
        .map(
            upstream ->
                new Blocker(
                    "It waits for %s of %s, %s".formatted(upstream, table, why), isFailure));
  }

  /**
   * Whether it reads a partition that failed in this run, as opposed to one that is only pending.
   */
  boolean isBehindFailure(Partition partition) {
    return needed.stream()
        .anyMatch(
            input ->
                !within(tally.broken(input.name()), input.name(), input.windowOf(partition))
                    .isEmpty());
  }

  private NavigableSet<Partition> within(
      @Nullable NavigableSet<Partition> partitions, String table, Window window) {
    TableModel model = TableModel.named(tables, table);
    return partitions == null || !window.overlaps(Window.ALL)
        ? new TreeSet<>()
        : partitions.subSet(
            model.partitionAt(window.start()),
            true,
            model.partitionAt(window.end().minusNanos(1)),
            true);
  }
}
