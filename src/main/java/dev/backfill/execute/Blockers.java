package dev.backfill.execute;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Plan;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the upstream partition, failed or pending, that a partition must wait for. */
final class Blockers {
  private final BoundTables tables;
  private final Tally tally;
  private final List<InputModel> needed;
  private final Map<String, NavigableSet<Partition>> failedBefore = new HashMap<>();
  private final Map<String, NavigableSet<Partition>> claimedByOthers = new HashMap<>();

  private final Map<String, NavigableSet<Partition>> emptiedByUndo = new HashMap<>();

  /** What a partition waits for. */
  record Blocker(String message, boolean isFailure) {}

  Blockers(Ledger ledger, BoundTables tables, Plan plan, Tally tally, BoundTable table) {
    this.tables = tables;
    this.tally = tally;
    // What a check reads counts too, unless that table is built later.
    Set<String> earlier =
        tables.all().stream()
            .map(BoundTable::name)
            .takeWhile(name -> !name.equals(table.name()))
            .collect(toSet());
    this.needed =
        Stream.concat(
                table.model().tableInputs().stream(),
                table.checkInputs().stream().filter(input -> earlier.contains(input.name())))
            .toList();
    for (InputModel input : needed) {
      String name = input.name();
      NavigableSet<Partition> outsidePlan = ledger.known(tables.get(name).model());
      plan.tables().stream()
          .filter(planned -> planned.table().equals(name))
          .forEach(planned -> planned.selected().forEach(outsidePlan::remove));
      outsidePlan.removeIf(partition -> ledger.staged(name, partition, plan.id()).isPresent());
      failedBefore.put(
          name,
          outsidePlan.stream()
              .filter(partition -> ledger.isSettledAs(name, partition, Entry.Kind.FAILED))
              .collect(Collectors.toCollection(TreeSet::new)));
      // An undo must be able to finish, and in an environment production's rows show through.
      boolean leavesHoles =
          ledger.header(plan.id()).map(Header::undoes).isEmpty()
              && tables.get(name).spec().production() == null;
      emptiedByUndo.put(
          name,
          outsidePlan.stream()
              .filter(partition -> leavesHoles && ledger.isUndoneToNothing(name, partition))
              .collect(Collectors.toCollection(TreeSet::new)));
      claimedByOthers.put(
          name,
          outsidePlan.stream()
              .filter(
                  partition ->
                      ledger
                          .claimant(name, partition)
                          .filter(header -> !header.id().equals(plan.id()))
                          .isPresent())
              .collect(Collectors.toCollection(TreeSet::new)));
    }
  }

  Optional<Blocker> of(Partition partition) {
    return needed.stream()
        .flatMap(
            input -> {
              String name = input.name();
              Window window = input.windowOf(partition);
              return Stream.of(
                      lastIn(tally.broken(name), name, window)
                          .map(
                              upstream ->
                                  new Blocker(
                                      "It waits for %s of %s, which this run could not finish."
                                          .formatted(upstream, name),
                                      false)),
                      lastIn(requireNonNull(failedBefore.get(name)), name, window)
                          .map(
                              upstream ->
                                  new Blocker(
                                      "It waits for %s of %s, which has failed. Run that first."
                                          .formatted(upstream, name),
                                      true)),
                      lastIn(requireNonNull(emptiedByUndo.get(name)), name, window)
                          .map(
                              upstream ->
                                  new Blocker(
                                      "It waits for %s of %s, whose load was undone. Load it again with: run --table %s %s"
                                          .formatted(
                                              upstream,
                                              name,
                                              name,
                                              upstream.isWhole()
                                                  ? "--full"
                                                  : "--dates "
                                                      + upstream.id().replaceFirst(":.*", "")),
                                      true)),
                      lastIn(requireNonNull(claimedByOthers.get(name)), name, window)
                          .map(
                              upstream ->
                                  new Blocker(
                                      "It waits for %s of %s, which an unfinished backfill has claimed; see status."
                                          .formatted(upstream, name),
                                      false)),
                      lastIn(tally.waiting(name).navigableKeySet(), name, window)
                          .map(
                              upstream ->
                                  new Blocker(
                                      "It waits for %s of %s, which is pending."
                                          .formatted(upstream, name),
                                      false)))
                  .flatMap(Optional::stream);
            })
        .findFirst();
  }

  /**
   * Whether it reads a partition that failed in this run, as opposed to one that is only pending.
   */
  boolean isBehindFailure(Partition partition) {
    return needed.stream()
        .anyMatch(
            input ->
                lastIn(tally.broken(input.name()), input.name(), input.windowOf(partition))
                    .isPresent());
  }

  private Optional<Partition> lastIn(
      NavigableSet<Partition> partitions, String name, Window window) {
    return Optional.ofNullable(
            partitions.floor(tables.get(name).model().partitionAt(window.end().minusNanos(1))))
        .filter(upstream -> upstream.window().overlaps(window));
  }
}
